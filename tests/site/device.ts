import assert from 'node:assert/strict';
import { LANES, visit } from './visit.ts';

const ROW = 'matmul 64³';

for (const lane of LANES) {
  visit('device.html', lane, 'it checks the lane, and times it beside its peers', async (visit) => {
    const { page, requests, status, press, look } = visit;
    const peers = () => requests.filter((url) => /jax-js|tfjs/.test(url));
    await status(/Ready/);
    await look('device-empty');
    assert.deepEqual(peers(), []);
    await page.press('#chosen', 'Enter');
    await page.$$eval('#rows input', (boxes) => boxes.map((box) => Object.assign(box, { checked: false })));
    await page.getByRole('checkbox', { name: ROW }).press('Space');
    await page.press('#chosen', 'Enter');
    await press('Run the tests');
    await status(/All 14 checks passed/);
    assert.ok(peers().length >= 2);
    assert.equal(await page.locator('#checks .passed').count(), 14);
    assert.match(
      await page.innerText('#timings'),
      /tenrec\s+[\d.]+ .s\s+jax-js\s+[\d.]+ .s\s+jax-js, jit\s+[\d.]+ .s\s+TensorFlow.js\s+[\d.]+ .s/,
    );

    await press('Copy');
    await page.getByRole('button', { name: 'Copied' }).waitFor();
    const text: string = await page.evaluate('navigator.clipboard.readText()');
    assert.match(
      text,
      lane === 'GPU' ? /the GPU against the CPU.*float32, WebGPU/s : /against float64.*wasm/s,
    );
    assert.match(text, new RegExp(`^\\| ${ROW} (.*s \\|){4}`, 'm'));
    await look('device');

    await press('Run the tests');
    await press('Stop');
    await status(/Stopped/);
  });
}
