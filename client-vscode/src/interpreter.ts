/** Chooses the Python that runs the server. It need not be the one whose libraries are read. */

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";

const CHECK_TIMEOUT_MS = 20_000;
const PYTHON_NAME = /^(python(3(\.\d+)?)?|py)(\.exe)?$/i;

export interface Sources {
  /** `hflint.serverPython`, which a workspace cannot set. */
  configured: string | undefined;
  /** The Python extension's selection for each folder. */
  selected: string[];
  /** The other interpreters that the Python extension has found. */
  known: string[];
  /** The folders of `PATH`. */
  searchPath: string[];
  workspaceFolders: string[];
  trusted: boolean;
}

export interface Verdict {
  python: string;
  usable: boolean;
  /** The version, or what is wrong. */
  detail: string;
}

export interface Choice {
  chosen: Verdict | undefined;
  rejected: Verdict[];
}

export interface Invocation {
  command: string;
  args: string[];
  options: { cwd: string };
}

export async function chooseInterpreter(sources: Sources, launcher: string): Promise<Choice> {
  const rejected: Verdict[] = [];
  for (const python of candidates(sources)) {
    const verdict = await check(python, launcher);
    if (verdict.usable) return { chosen: verdict, rejected };
    rejected.push(verdict);
  }
  return { chosen: undefined, rejected };
}

/**
 * `-I -S` keeps out the interpreter's packages and `.pth` files. The working folder is ours, since
 * version managers let a file there pick the interpreter.
 */
export function invocation(python: string, launcher: string): Invocation {
  const options = { cwd: path.dirname(launcher) };
  return { command: python, args: ["-I", "-S", launcher], options };
}

function candidates(sources: Sources): Set<string> {
  const configured = sources.configured ? [sources.configured] : [];
  const onPath = sources.searchPath.filter((folder) => path.isAbsolute(folder)).flatMap(pythonsIn);
  if (sources.trusted) {
    return new Set([...configured, ...sources.selected, ...onPath, ...sources.known]);
  }
  // A workspace's settings steer the Python extension, and its environment may be active.
  const isOutside = (python: string) =>
    !sources.workspaceFolders.some((folder) => holds(folder, python));
  const named = configured.filter((python) => path.isAbsolute(python));
  return new Set([...named, ...onPath.filter(isOutside)]);
}

function pythonsIn(folder: string): string[] {
  try {
    const names = fs.readdirSync(folder).filter((name) => PYTHON_NAME.test(name));
    return names.sort().map((name) => path.join(folder, name));
  } catch {
    return [];
  }
}

/** A link counts both where it lies and where it leads. */
function holds(folder: string, file: string): boolean {
  return [real(path.dirname(file)), real(file)].some((place) => {
    const route = path.relative(real(folder), place);
    return route.split(path.sep)[0] !== ".." && !path.isAbsolute(route);
  });
}

function real(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch {
    return file;
  }
}

async function check(python: string, launcher: string): Promise<Verdict> {
  const { command, args, options } = invocation(python, launcher);
  const limits = { ...options, timeout: CHECK_TIMEOUT_MS, windowsHide: true };
  try {
    const detail = await new Promise<string>((resolve, reject) => {
      execFile(command, [...args, "--check"], limits, (error, stdout, stderr) => {
        if (error) reject(new Error(lastLine(stderr) || lastLine(error.message)));
        else resolve(lastLine(stdout));
      });
    });
    const usable = detail.startsWith("Python ");
    return { python, usable, detail: usable ? detail : "it is not Python" };
  } catch (error) {
    return { python, usable: false, detail: (error as Error).message };
  }
}

function lastLine(text: string): string {
  return text.trim().split("\n").at(-1) ?? "";
}
