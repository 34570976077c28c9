import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { chooseInterpreter, type Sources } from "../../src/interpreter";
import { OLD_PYTHON, USABLE_PYTHON, write } from "../files";

let root: string;
const at = (name: string) => path.join(root, name);
const started = () =>
  fs.readdirSync(root, { recursive: true, encoding: "utf8" }).filter((f) => f.endsWith(".ran"));

beforeEach(() => {
  root = fs.mkdtempSync(path.join(tmpdir(), "hflint-"));
  write(root, {
    "system/python3": USABLE_PYTHON,
    "conda/python": USABLE_PYTHON,
    "old/python3": OLD_PYTHON,
    "project/.venv/python": USABLE_PYTHON,
  });
});

afterEach(() => {
  fs.rmSync(root, { recursive: true });
});

function choose(sources: Partial<Sources>) {
  const none = { configured: undefined, selected: [], known: [], searchPath: [] };
  const workspace = { workspaceFolders: [at("project")], trusted: true };
  return chooseInterpreter({ ...none, ...workspace, ...sources }, at("launch.py"));
}

test("the setting wins, then the selection, then PATH, then other known interpreters", async () => {
  write(root, { "mine/python": USABLE_PYTHON });
  const steps: [Partial<Sources>, string][] = [
    [{ known: [at("conda/python")] }, "conda/python"],
    [{ searchPath: [at("system")] }, "system/python3"],
    [{ selected: [at("project/.venv/python")] }, "project/.venv/python"],
    [{ configured: at("mine/python") }, "mine/python"],
  ];
  const sources = {};
  for (const [more, winner] of steps) {
    assert.equal((await choose(Object.assign(sources, more))).chosen?.python, at(winner));
  }
});

test("a selected Python that is too old gives way to another", async () => {
  const choice = await choose({ selected: [at("old/python3")], searchPath: [at("system")] });
  assert.deepEqual(choice, {
    chosen: { python: at("system/python3"), usable: true, detail: "Python 3.12.1" },
    rejected: [{ python: at("old/python3"), usable: false, detail: "Python 3.9.18 is too old" }],
  });
});

test("a newer Python beside an old python3 is found, and other programs are not run", async () => {
  write(root, { "old/python3.13": USABLE_PYTHON, "old/python3-config": USABLE_PYTHON });
  assert.equal((await choose({ searchPath: [at("old")] })).chosen?.python, at("old/python3.13"));
  assert.deepEqual(started().sort(), ["old/python3.13.ran", "old/python3.ran"]);
});

test("with none usable, each is tried once and has a reason", async () => {
  write(root, { silent: "#!/bin/sh\n" });
  const { chosen, rejected } = await choose({
    configured: at("missing"),
    selected: [at("old/python3"), at("conda"), at("silent"), "null\0byte"],
    searchPath: [at("old"), at("missing")],
  });
  assert.equal(chosen, undefined);
  assert.match(
    rejected.map(({ detail }) => detail).join("\n"),
    /^.*ENOENT\n.*too old\n.*EACCES\nit is not Python\n.*null bytes.*$/,
  );
});

test("an untrusted workspace has no program started that it selects or holds", async () => {
  write(root, { "project/..bin/python": USABLE_PYTHON });
  fs.mkdirSync(at("links"));
  fs.symlinkSync(at("project/.venv/python"), at("links/python"));
  fs.symlinkSync(at("conda/python"), at("project/python"));
  fs.symlinkSync(at("project"), at("alias"));
  const held = ["project", "project/.venv", "project/..bin", "links", "alias/.venv"].map(at);
  const { chosen } = await choose({
    trusted: false,
    selected: [at("conda/python")],
    searchPath: [...held, path.relative(".", at("conda")), at("system")],
  });
  assert.equal(chosen?.python, at("system/python3"));
  assert.equal((await choose({ trusted: false, known: [at("conda/python")] })).chosen, undefined);
  assert.deepEqual(started(), ["system/python3.ran"]);
});

test("the user's own setting holds in an untrusted workspace, if it is a full path", async () => {
  assert.equal((await choose({ trusted: false, configured: "conda/python" })).chosen, undefined);
  const { chosen } = await choose({ trusted: false, configured: at("conda/python") });
  assert.equal(chosen?.python, at("conda/python"));
});
