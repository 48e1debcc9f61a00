import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { HOOKYARD_BINARY, PACKAGE_ROOT, REPOSITORY_ROOT } from "./paths.ts";

const execFileAsync = promisify(execFile);

const SEARCH_PATH = [
  dirname(HOOKYARD_BINARY),
  join(PACKAGE_ROOT, "node_modules/.bin"),
  process.env.PATH,
].join(delimiter);

/**
 * Runs `program` in the repository root and returns its standard output.
 * Rejects if the exit status is not 0. The environment consists of `env` and a
 * PATH that includes `hookyard` and this package's dependencies.
 */
export async function runCommand(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv = {},
): Promise<string> {
  const { stdout } = await execFileAsync(program, args, {
    cwd: REPOSITORY_ROOT,
    env: { PATH: SEARCH_PATH, ...env },
  });
  return stdout;
}
