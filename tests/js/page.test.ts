import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { serveToChromium } from './harness.js';

const site = await serveToChromium('../../www');
after(site.close);

const status = (page, text, timeout) =>
  page.getByRole('status').filter({ hasText: text }).waitFor({ timeout });
const figure = async (page, selector) => Number.parseFloat(await page.innerText(selector));

for (const lane of ['CPU', 'GPU']) {
  test(`the page trains to 94% on the ${lane}`, async (context) => {
    const { page, problems } = await site.open();
    await status(page, 'Ready');
    await page.getByRole('radio', { name: lane }).press('Space');
    await page.getByRole('button', { name: 'Start training' }).press('Enter');
    await status(page, /Finished|failed/, 600_000);
    assert.equal(await page.innerText('#status'), 'Finished');

    const [accuracy, rate] = [await figure(page, '#accuracy'), await figure(page, '#rate')];
    assert.ok(accuracy >= 94, `the accuracy is ${accuracy}%`);
    assert.ok(rate > 0 && Number.isFinite(rate));
    assert.equal(await page.innerText('#device'), lane);

    const depths = await page.$eval('#curve', (curve) => Array.from(curve.points, (point) => point.y));
    assert.equal(await page.innerText('#step'), `Step ${depths.length} of ${depths.length}`);
    assert.ok(depths.at(-1) > depths[0] + 0.2, 'the curve does not fall');
    assert.match(await page.innerText('#gallery'), /^\d[\d\s≠]+$/);
    assert.deepEqual(problems, []);
    context.diagnostic(JSON.stringify({ accuracy, steps: depths.length, rate }));
    await page.close();
  });
}

test('without WebGPU, the page says so, and starts and stops on the CPU', async () => {
  const { page, problems } = await site.open('delete Navigator.prototype.gpu');
  await status(page, 'Ready');
  assert.ok(await page.getByRole('radio', { name: 'GPU' }).isDisabled());
  assert.match(await page.innerText('#lane-note'), /not available: .*GPU/);
  await page.getByRole('button').dblclick();
  await status(page, 'Stopped');
  assert.equal(await page.innerText('#device'), 'CPU');
  assert.deepEqual(problems, []);
});
