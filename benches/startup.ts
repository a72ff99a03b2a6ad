// The time from `import` to the first result in Chromium, and the bytes downloaded for it, beside the peers.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { brotliCompressSync } from 'node:zlib';
import { build } from 'vite';
import { launchChromium } from '../scripts/browser.ts';
import { root, run } from '../scripts/tools.ts';
import { serve } from '../tests/package/serve.ts';
import { withCleanUp } from './host.ts';

/** `tfjs` is the package that its guide installs, and `tfjs-core` is the least of it that can multiply. */
const LIBRARIES = ['tenrec', 'jax-js', 'tfjs', 'tfjs-core', 'onnxruntime-web'];
const ROUNDS = 9;
const OUT = 'target/startup';

const { values } = parseArgs({ options: { 'no-sizes': { type: 'boolean' } } });
const folder = join(root, 'benches');
for (const cwd of [folder, join(folder, 'startup')]) {
  if (!existsSync(join(cwd, 'node_modules/@tensorflow')))
    run('npm', ['install', '--no-audit', '--no-fund', '--ignore-scripts', '--loglevel=error'], { cwd });
}

for (const library of LIBRARIES) {
  await build({
    root: folder,
    configFile: false,
    logLevel: 'error',
    base: './',
    resolve: { alias: { tenrec: join(root, 'pkg/index.js') } },
    build: {
      outDir: join(root, OUT, library),
      emptyOutDir: true,
      rolldownOptions: {
        input: join(folder, `startup/${library}.js`),
        preserveEntrySignatures: 'strict',
        output: { entryFileNames: 'index.js' },
      },
    },
  });
}

const times = new Map(LIBRARIES.map((library) => [library, [] as number[]]));
const files = new Map(LIBRARIES.map((library) => [library, new Set<string>()]));
await withCleanUp(async (defer) => {
  const site = await serve(root);
  defer(site.close);
  const chromium = await launchChromium();
  defer(() => chromium.close());
  for (let round = 0; round < ROUNDS; round++) {
    for (const library of LIBRARIES) {
      // Each page has a context of its own, so nothing is cached.
      const page = await chromium.newPage();
      await page.goto(`${site.url}tests/js/index.html`);
      // A new page keeps the processor busy for a while.
      await page.waitForTimeout(300);
      const { ms, result, fetched } = await page.evaluate(`(async () => {
        const start = performance.now();
        const result = [...(await import('/${OUT}/${library}/index.js')).default];
        const ms = performance.now() - start;
        await new Promise((resume) => setTimeout(resume, 20));
        return { ms, result, fetched: performance.getEntriesByType('resource').map(({ name }) => name) };
      })()`);
      assert.deepEqual(result, [7, 10, 15, 22], library);
      times.get(library).push(ms);
      for (const url of fetched) files.get(library).add(join(root, new URL(url).pathname));
      await page.close();
    }
  }
});

const kilobytes = (paths: Set<string>) =>
  Math.round([...paths].reduce((sum, path) => sum + brotliCompressSync(readFileSync(path)).length, 0) / 1e3);
const rows = LIBRARIES.map((library) => {
  const sorted = times.get(library).sort((a, b) => a - b);
  const [median, least] = [sorted[ROUNDS >> 1], sorted[0]].map(Math.round);
  const size = values['no-sizes'] ? {} : { 'KB after brotli': kilobytes(files.get(library)) };
  return [library, { 'median, ms': median, 'least, ms': least, ...size }];
});
console.table(Object.fromEntries(rows));
