// Runs every JavaScript sample, by the conventions in docs/site.md, and checks that the Rust ones are doctests.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { root } from '../../scripts/tools.ts';
import { serveToChromium } from '../js/harness.ts';
import { type Block, blocks, firstColumn, read } from './blocks.ts';

const SCRIPTS = ['js', 'js page'];
/** Commands and their output, which are not samples of the library. */
const OTHERS = ['sh', 'text'];

// Inside the repository, where the package's name resolves to itself.
const folder = join(root, 'target/samples');
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
copyFileSync(join(root, 'www/images/coffee.jpg'), join(folder, 'photo.jpg'));
writeFileSync(
  join(folder, 'index.html'),
  '<!doctype html><link rel="icon" href="data:,"><img src="photo.jpg"><canvas></canvas>',
);
const site = await serveToChromium(folder);
after(site.close);

/** Gives its path from the folder. */
function save({ page, code }: Pick<Block, 'page' | 'code'>, name: string): string {
  const path = `${basename(page, '.md')}/${name}`;
  mkdirSync(join(folder, path, '..'), { recursive: true });
  writeFileSync(join(folder, path), code);
  return path;
}

async function inNode(path: string): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [join(folder, path)], {
    cwd: folder,
    env: { ...process.env, FORCE_COLOR: '0' },
  });
  assert.equal(stderr, '');
  return stdout;
}

async function inPage(path: string): Promise<string> {
  const { page, problems } = await site.open();
  const printed: string[] = [];
  page.on('console', (message) => printed.push(message.text()));
  await page.evaluate(`import('/${path}').then(() => {})`).finally(() => page.close());
  assert.deepEqual(problems, []);
  return printed.join('\n');
}

const scripts = blocks.filter(({ language }) => SCRIPTS.includes(language));
for (const block of scripts) {
  const name = /^\/\/ ([\w.-]+\.js)\n/.exec(block.code)?.[1];
  const path = save(block, name ?? `${block.line}.js`);
  test(`the sample at ${block.page}:${block.line} runs`, async () => {
    if (name) {
      const user = scripts.find(({ page, code }) => page === block.page && code.includes(`./${name}`));
      return assert.ok(user, `no sample uses ${name}`);
    }
    let rest = await (block.language === 'js page' ? inPage : inNode)(path);
    for (const [, expected] of block.code.matchAll(/\/\/ → (.*)/g)) {
      assert.ok(rest.includes(expected), `"${expected}" is not in:\n${rest}`);
      rest = rest.slice(rest.indexOf(expected) + expected.length);
    }
  });
}

test("the calls in the table for PyTorch's users run", async () => {
  const page = 'docs/porting.md';
  const calls = firstColumn(page);
  const code = `import { cat, fft, init, linalg, nn, noGrad, randn, scope, tensor, zeros } from 'tenrec';
    await init();
    const [a, b, x, v] = [[3, 3], [3, 3], [2, 3, 4], [3, 4]].map((shape) => randn(shape));
    const [i, loss] = [tensor([1], { dtype: 'int64' }), randn([2], { requiresGrad: true }).sum()];
    ${calls.join(';\n')};`;
  assert.ok(calls.length > 20);
  await inNode(save({ page, code }, 'table.js'));
});

test('every other block is a doctest, or is no sample', () => {
  const doctests = read('src/manual.rs');
  for (const { page, line, language } of blocks) {
    if (language === 'rust') assert.ok(doctests.includes(`"../${page}"`), `src/manual.rs lacks ${page}`);
    else
      assert.ok([...SCRIPTS, ...OTHERS].includes(language), `nothing runs "${language}" at ${page}:${line}`);
  }
});
