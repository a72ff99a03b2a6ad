import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { serveToChromium } from './harness.js';
import { failures } from './suite/gpu.js';

const site = await serveToChromium('.');
after(site.close);
const { page, problems } = await site.open();

for (const name of Object.keys(failures)) {
  test(`Chromium, gpu: ${name}`, async () => {
    await page.evaluate(
      `import('./suite/gpu.ts').then(({ failures, reopen }) => reopen().then(failures[${JSON.stringify(name)}]))`,
    );
    assert.deepEqual(problems.splice(0), []);
  });
}
