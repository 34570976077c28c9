import assert from "node:assert/strict";
import { test } from "node:test";
import { Crashes } from "../../src/crashes";

const restarts = (crashes: Crashes, minutes: number[]) =>
  minutes.map((minute) => crashes.record(minute * 60_000));

test("the fourth crash in an hour is the last", () => {
  assert.deepEqual(restarts(new Crashes(), [0, 1, 30, 59]), [true, true, true, false]);
});

test("rare crashes do not add up", () => {
  assert.ok(restarts(new Crashes(), [0, 25, 50, 75, 100, 125]).every(Boolean));
});

test("a restart by hand starts the count again", () => {
  const crashes = new Crashes();
  restarts(crashes, [0, 0, 0, 0]);
  crashes.forget();
  assert.deepEqual(restarts(crashes, [1, 1, 1, 1]), [true, true, true, false]);
});
