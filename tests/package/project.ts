// A user's project outside the checkout, with the packed package installed in it.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { promisify } from 'node:util';
import { root } from '../../scripts/tools.ts';

export const QUIETLY = ['--offline', '--no-audit', '--no-fund'];

/** What a user's shell would hold: nothing from the npm or the test runner that started this process. */
const SHELL = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|NODE_|TENREC_)/.test(name)),
);

/** What a command prints. It fails with all of that if the command fails, or never exits. */
export async function output(cwd: string, [program, ...args]: string[], env = {}): Promise<string> {
  try {
    const options = { cwd, env: { ...SHELL, ...env }, timeout: 180_000 };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`);
  }
}

/** A folder that goes when this file's tests end. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tenrec-')));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A copy of `app/`, with the README's first example as `readme.js`. */
export async function newProject() {
  const folder = scratch();
  cpSync(join(root, 'tests/package/app'), folder, { recursive: true });
  const [, example] = readFileSync(join(root, 'README.md'), 'utf8').match(/```js\n(.*?)```/s);
  writeFileSync(join(folder, 'readme.js'), example);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  const pack = ['npm', 'pack', '--json', '--ignore-scripts', `--pack-destination=${folder}`];
  const [{ filename, files }] = JSON.parse(await output(root, pack));
  const tarball = join(folder, filename);
  await output(folder, ['npm', 'install', ...QUIETLY, tarball]);
  return { folder, tarball, files: files.map(({ path }) => path) };
}

/** The README's example starts from zero weights and ten classes, and learns. */
export function checkLosses(lines: string[]): void {
  const losses = lines.map(Number);
  assert.equal(losses.length, 10, lines.join('\n'));
  assert.ok(Math.abs(losses[0] - Math.log(10)) < 1e-4, `the first loss is ${losses[0]}`);
  assert.ok(
    losses.slice(1).every((loss, step) => loss < losses[step]),
    `the losses are ${losses}`,
  );
}
