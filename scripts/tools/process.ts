import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export type Env = Record<string, string>;

/** The repository's folder. */
export const root = resolve(fileURLToPath(new URL('../..', import.meta.url)));

/** The ignored folder that holds everything these scripts install. */
export const toolsFolder = join(root, '.tools');

interface Options {
  env?: Env;
  cwd?: string;
}

const onTerminal = ({ cwd = root, env }: Options) =>
  ({ stdio: 'inherit', cwd, env: { ...process.env, ...env } }) as const;

function check(words: string[], status: number | null, cause?: string | null): void {
  if (status !== 0) throw new Error(`\`${words.join(' ')}\` failed: ${cause ?? `exit status ${status}`}`);
}

/** Runs a command on this terminal, from `root` by default, and throws if it fails. */
export function run(command: string, args: readonly string[], options: Options = {}): void {
  const { error, status, signal } = spawnSync(command, args, onTerminal(options));
  check([command, ...args], status, error?.message ?? signal);
}

/**
 * Like `run`, for a command that others can run beside. Lines of its errors that are `noise` are left out.
 * One that `yields` only gets the time that the others leave.
 */
export async function start(
  command: string,
  args: readonly string[],
  options: Options & { noise?: RegExp; yields?: boolean } = {},
): Promise<void> {
  const child = spawn(command, args, { ...onTerminal(options), stdio: ['inherit', 'inherit', 'pipe'] });
  if (options.yields && child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
  createInterface(child.stderr).on('line', (line) => options.noise?.test(line) || console.error(line));
  const [status, signal] = await once(child, 'close');
  check([command, ...args], status, signal);
}

/** What a command prints, or `undefined` if it is missing or fails. */
export function output(command: string, args: readonly string[]): string | undefined {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/** The full path of a program on `PATH`. */
export function which(program: string): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return folders.map((folder) => resolve(folder, program)).find(existsSync);
}

/** The setting that puts `folder` first in a search path such as `PATH`. */
export function searchFirst(variable: string, folder: string): Env {
  return { [variable]: [folder, process.env[variable]].filter(Boolean).join(delimiter) };
}
