import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import sharp from 'sharp';
import { figure, LANES, MARKUP, visit, waitForText } from './visit.ts';

const [WIDTH, HEIGHT] = [16, 12];

/** Columns that are black and white in turn: a matrix of rank one, with only a mean and the finest frequency. */
const shades = Uint8Array.from({ length: WIDTH * HEIGHT }, (_, pixel) => 255 * (pixel % 2));
const stripes = await sharp(shades, { raw: { width: WIDTH, height: HEIGHT, channels: 1 } })
  .png()
  .toBuffer();

const reds = (page: Page, selector: string) =>
  page.$eval(selector, (canvas: HTMLCanvasElement) => {
    // From a copy, since Chromium warns of a canvas that is read often.
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy?.drawImage(canvas, 0, 0);
    const data = copy?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    return Array.from({ length: data.length / 4 }, (_, pixel) => data[4 * pixel]);
  });

async function meanRed(page: Page, selector: string): Promise<number> {
  const all = await reds(page, selector);
  return all.reduce((sum, red) => sum + red) / all.length;
}

async function blur(page: Page): Promise<void> {
  await page.getByRole('radio', { name: 'Blur' }).press('Space');
  await waitForText(page, '#filtered-caption', 'blur');
}

for (const lane of LANES) {
  visit('images.html', lane, 'it compresses and filters the sample', async ({ page, status, look }) => {
    await status(/took/);
    await look('images');
    const before = await figure(page, '#error');
    await page.press('#rank', 'Home');
    await waitForText(page, '#compressed-caption', 'Rank 1,');
    assert.ok(before > 0 && (await figure(page, '#error')) > 1.5 * before);

    // The edges lie about a middle grey, and a blur keeps the picture's mean.
    assert.ok(Math.abs((await meanRed(page, '#filtered')) - 127.5) < 5);
    await blur(page);
    assert.ok(Math.abs((await meanRed(page, '#filtered')) - (await meanRed(page, '#original'))) < 1);
  });
}

visit('images.html', 'CPU', "it opens a visitor's files, whose names stay text", async ({ page, status }) => {
  await status(/took/);
  await page.setInputFiles('#file', { name: `${MARKUP}.png`, mimeType: 'image/png', buffer: stripes });
  await waitForText(page, '#name', `${MARKUP}.png, at ${WIDTH} × ${HEIGHT}`);
  await status(/took/);
  assert.equal(await page.innerText('#error'), '0.0%');
  assert.deepEqual(await reds(page, '#compressed'), [...shades]);

  // A file that is no picture is named, and the last picture stays in use.
  const dataTransfer = await page.evaluateHandle((name) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['no picture'], name));
    return transfer;
  }, MARKUP);
  await page.dispatchEvent('main', 'drop', { dataTransfer });
  await status(/^<img .* could not be opened: it is not a picture/);
  await blur(page);
  for (const red of await reds(page, '#filtered')) assert.ok(Math.abs(red - 127.5) < 1, `${red}`);
});
