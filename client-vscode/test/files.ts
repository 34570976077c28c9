import * as fs from "node:fs";
import * as path from "node:path";

/** Makes the folders too. Text that starts with `#!` becomes a program. */
export function write(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

export function read(...parts: string[]): string {
  return fs.readFileSync(path.join(...parts), "utf8");
}

/** Stand-ins for interpreters. Each leaves `NAME.ran` beside itself when it is started. */
export const USABLE_PYTHON = '#!/bin/sh\n: >"$0.ran"\necho Python 3.12.1\n';
export const OLD_PYTHON = '#!/bin/sh\n: >"$0.ran"\necho Python 3.9.18 is too old >&2\nexit 1\n';
