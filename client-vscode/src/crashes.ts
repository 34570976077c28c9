export const MOST_RESTARTS = 3;
const FORGOTTEN_AFTER_MS = 60 * 60 * 1000;

/** Bounds the restarts in any hour, so that rare crashes in a long session do not add up. */
export class Crashes {
  private times: number[] = [];

  /** Records a crash, and says whether to restart. */
  record(now: number): boolean {
    this.times = [...this.times.filter((time) => now - time < FORGOTTEN_AFTER_MS), now];
    return this.times.length <= MOST_RESTARTS;
  }

  forget(): void {
    this.times = [];
  }
}
