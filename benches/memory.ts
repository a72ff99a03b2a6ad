// A loop that never disposes of its tensors, beside the same loop in scopes, in Node and in Chromium.

import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { launchChromium } from '../scripts/browser.ts';
import { root } from '../scripts/tools.ts';
import { serve } from '../tests/package/serve.ts';
import { WORK } from './memory/loop.js';

const { values } = parseArgs({
  options: {
    iterations: { type: 'string', default: '10000' },
    device: { type: 'string', default: 'cpu' },
    work: { type: 'string', multiple: true, default: Object.keys(WORK) },
    host: { type: 'string', multiple: true, default: ['node', 'chromium'] },
  },
});

const source = (folder: string, job: object) =>
  `Promise.all([import('${folder}/benches/memory/loop.js'), import('${folder}/pkg/index.js')])
    .then(([{ loop }, tenrec]) => loop(tenrec, ${JSON.stringify({ ...values, ...job })}))`;

async function node(job: object) {
  const report =
    'console.log(JSON.stringify({ ...result, processMB: process.resourceUsage().maxRSS / 1e3 }))';
  const args = ['-e', `${source('.', job)}.then((result) => ${report})`];
  return JSON.parse(
    execFileSync(process.env.BENCH_NODE ?? process.execPath, args, { cwd: root, encoding: 'utf8' }),
  );
}

async function chromium(job: object) {
  const [site, browser] = await Promise.all([serve(root), launchChromium()]);
  try {
    const page = await browser.newPage();
    await page.goto(`${site.url}tests/js/index.html`);
    return await page.evaluate(source('', job));
  } finally {
    site.close();
    await browser.close();
  }
}

const rows = {};
for (const host of values.host) {
  const run = { node, chromium }[host];
  if (!run) throw new Error(`--host must be node or chromium, not ${host}`);
  for (const work of values.work) {
    const [scoped, free] = [await run({ work, scoped: true }), await run({ work, scoped: false })];
    rows[`${host}, ${work}`] = {
      'in scopes, ms': Math.round(scoped.ms),
      'no dispose, ms': Math.round(free.ms),
      ratio: Number((free.ms / scoped.ms).toFixed(2)),
      'peak of tensors, MB': Math.round(free.peakMB),
      ...(free.processMB && { 'peak of process, MB': Math.round(free.processMB) }),
    };
  }
}
console.table(rows);
