import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { serveToChromium } from './harness.ts';
import { failures } from './suite/gpu.ts';
import { refusals } from './suite/refusals.ts';

const site = await serveToChromium('.');
after(site.close);
const { page, problems } = await site.open();

for (const [file, group, cases] of [
  ['gpu', 'failures', failures],
  ['refusals', 'refusals', refusals],
]) {
  for (const name of Object.keys(cases)) {
    test(`Chromium, gpu: ${group}: ${name}`, async () => {
      await page.evaluate(`import('./suite/gpu.ts').then(({ reopen }) => reopen())`);
      await page.evaluate(
        `import('./suite/${file}.ts').then(({ ${group} }) => ${group}[${JSON.stringify(name)}]())`,
      );
      assert.deepEqual(problems.splice(0), []);
    });
  }
}
