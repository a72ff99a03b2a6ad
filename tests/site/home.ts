import assert from 'node:assert/strict';
import { visit } from './visit.ts';

visit(
  'index.html',
  'CPU',
  'its program starts by itself, and runs to the end',
  async ({ page, status, look }) => {
    await page.emulateMedia({ reducedMotion: 'no-preference' });
    await page.reload();
    await status(/Finished/);
    const [red = 0, , blue = 0] = await page.$eval('#outputs canvas', (canvas: HTMLCanvasElement) => [
      ...(canvas.getContext('2d')?.getImageData(85, 45, 1, 1).data ?? []),
    ]);
    assert.ok(red > blue + 80, `the coffee has ${red} of red and ${blue} of blue`);
    await look('home');
  },
);

visit('index.html', 'GPU', 'a change of lane carries over to other pages', async (visit) => {
  const { page, status, press } = visit;
  assert.equal(await page.evaluate('crossOriginIsolated'), true);
  await status(/Ready/);
  await page.getByRole('radio', { name: 'GPU' }).press('ArrowLeft');
  await press('Run');
  await page.locator('#outputs canvas').waitFor();
  await press('Stop');
  await status(/Stopped/);

  await page.getByRole('link', { name: 'Search', exact: true }).press('Enter');
  await status(/first search downloads/);
  assert.match(await page.innerText('#lane-detail'), /^WebAssembly/);
});

visit('index.html', 'CPU', 'it says so if the library cannot load', async ({ page, status }) => {
  await page.route('**/*.wasm', (route) => route.fulfill({ contentType: 'text/html', body: 'Not found' }));
  await page.reload();
  await status(/tenrec could not start: .*HTML page/);
  assert.ok(await page.getByRole('button', { name: 'Run' }).isDisabled());
});
