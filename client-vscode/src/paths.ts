import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

/** A path from a setting. A bare name that is not in the folder stays as it is: a command. */
export function resolveSetting(value: string, folder: string | undefined): string {
  const expanded = value.replace(/^(~|\$\{userHome\})(?=$|[\\/])/, () => homedir());
  if (folder === undefined) return expanded;
  const given = expanded.replace("${workspaceFolder}", () => folder);
  const resolved = path.resolve(folder, given);
  return path.basename(given) !== given || existsSync(resolved) ? resolved : given;
}
