// Host time for each operation on WebGPU: the processor time of the page's main thread, callbacks and collection
// included. Waiting takes none, so the figures do not depend on the GPU, and a software adapter serves.

import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { createServer } from 'vite';
import { launchChromium } from '../../../scripts/browser.ts';
import { root } from '../../../scripts/tools.ts';
import { checkAgreement } from '../../check.ts';
import { withCleanUp } from '../../host.ts';
import { duration, table } from '../../report.ts';
import { alternate, type Entrant } from '../../sample.ts';
import { type Kind, OPERATIONS } from './library.ts';
import type { Wait } from './page.ts';

const LIBRARIES = ['tenrec', 'jax-js', 'jax-js-jit', 'tfjs'];
const PEERS = ['@jax-js/jax', '@tensorflow/tfjs-backend-webgpu', '@tensorflow/tfjs-core'];
const [WARM_UPS, ROUNDS] = [3, 7];
/** The steps in a sample. They take far longer than its uploads and its last read. */
const SAMPLE: Record<Wait, number> = { chained: 400, forced: 100, awaited: 50, read: 50 };
const ROWS: [Kind, Wait][] = [
  ...(Object.keys(OPERATIONS) as Kind[]).map((kind): [Kind, Wait] => [kind, 'chained']),
  ...(['add', 'reduction', 'matmul', 'softmax'] as const).map((kind): [Kind, Wait] => [kind, 'forced']),
  ['add', 'awaited'],
  ['add', 'read'],
];

/** Runs steps, and gives their result and the main thread's milliseconds. */
type Run = (kind: Kind, wait: Wait, steps: number) => Promise<{ values: number[]; ms: number }>;

async function openPage(chromium: Browser, url: string, library: string): Promise<Run> {
  const page = await chromium.newPage();
  await page.goto(url);
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable');
  async function threadMs(): Promise<number> {
    const { metrics } = await session.send('Performance.getMetrics');
    return 1000 * (metrics.find(({ name }) => name === 'ThreadTime')?.value ?? Number.NaN);
  }
  return async (kind, wait, steps) => {
    const before = await threadMs();
    // As text, which costs the page far less than a structured result.
    const text = await page.evaluate((args) => window.run(...args).then(JSON.stringify), [
      library,
      kind,
      wait,
      steps,
    ] as const);
    return { ms: (await threadMs()) - before, values: JSON.parse(text) };
  };
}

/** Each library's milliseconds for an operation. */
async function measure(runs: Run[], kind: Kind, wait: Wait): Promise<number[]> {
  const results = new Map<string, Float32Array>();
  const entrants: Entrant[] = [];
  for (const [i, run] of runs.entries()) {
    results.set(LIBRARIES[i], new Float32Array((await run(kind, wait, 2)).values));
    const time = async (steps: number) => (await run(kind, wait, steps)).ms / OPERATIONS[kind];
    for (let round = 0; round < WARM_UPS; round++) await time(SAMPLE[wait]);
    entrants.push({ runner: { time }, calls: SAMPLE[wait], estimate: 0 });
  }
  checkAgreement(kind, results);
  return alternate(entrants, ROUNDS, 0);
}

await withCleanUp(async (defer) => {
  const server = await createServer({
    configFile: false,
    root: join(root, 'benches/gpu/host'),
    cacheDir: join(root, 'target/vite-gpu-host'),
    logLevel: 'warn',
    // A dependency that Vite found late would make it reload the page.
    optimizeDeps: { noDiscovery: true, include: PEERS },
    server: { port: 0, hmr: false, watch: null, fs: { allow: [root] } },
  });
  defer(() => server.close());
  const url = (await server.listen()).resolvedUrls?.local[0] as string;
  const chromium = await launchChromium();
  defer(() => chromium.close());
  const runs = await Promise.all(LIBRARIES.map((library) => openPage(chromium, url, library)));

  const pattern = new RegExp(process.argv[2] ?? '');
  const rows = [['Host time for an operation', ...LIBRARIES, '× best peer']];
  for (const [kind, wait] of ROWS.filter((row) => pattern.test(row.join(', ')))) {
    const [own, ...peers] = await measure(runs, kind, wait);
    rows.push([`${kind}, ${wait}`, ...[own, ...peers].map(duration), (Math.min(...peers) / own).toFixed(2)]);
    console.error(rows.at(-1)?.join('  '));
  }
  console.log(`\nChromium ${chromium.version()}\n`);
  console.log(table(rows[0].map((_, column) => rows.map((row) => row[column]))));
});
