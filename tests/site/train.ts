import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { figure, type Visit, visit, waitForText } from './visit.ts';

/** Strokes, as pairs of hundredths of the pad. The 7 is small and off to one side. */
const DRAWINGS = {
  0: [[50, 15, 33, 28, 28, 52, 34, 76, 50, 85, 66, 75, 72, 50, 66, 26, 50, 15]],
  7: [[10, 10, 40, 10, 22, 50]],
  4: [
    [38, 15, 25, 55, 75, 55],
    [65, 15, 60, 88],
  ],
  3: [[30, 22, 50, 14, 66, 24, 62, 40, 45, 49, 66, 56, 70, 72, 52, 86, 28, 78]],
};

async function draw(page: Page, strokes: number[][]): Promise<void> {
  await page.locator('#pad').scrollIntoViewIfNeeded();
  const { x, y, width } = (await page.locator('#pad').boundingBox()) ?? assert.fail('no pad');
  for (const stroke of strokes) {
    for (let at = 0; at < stroke.length; at += 2) {
      await page.mouse.move(x + (width * stroke[at]) / 100, y + (width * stroke[at + 1]) / 100);
      if (at === 0) await page.mouse.down();
    }
    await page.mouse.up();
  }
}

async function trainTo(goal: number, { page, status, press }: Visit, ...settings: string[]): Promise<void> {
  await status(/Ready|Finished/);
  for (const name of settings) await page.getByRole('radio', { name, exact: true }).press('Space');
  await press('Start training');
  await status(/Finished/);
  const accuracy = await figure(page, '#accuracy');
  assert.ok(accuracy >= goal, `the accuracy is ${accuracy}%`);
  assert.ok((await figure(page, '#rate')) > 0);

  const path = (await page.getAttribute('#loss-chart .line', 'd')) ?? '';
  const depths = [...path.matchAll(/ ([\d.]+)/g)].map(([, depth]) => Number(depth));
  assert.equal(await page.innerText('#step'), `${depths.length} / ${depths.length}`);
  assert.ok(depths[depths.length - 1] > depths[0] + 0.2, 'the curve does not fall');
  assert.match(await page.innerText('#gallery'), /^\d[\d\s≠]+$/);
}

async function readsKeys({ page, press }: Visit): Promise<void> {
  await press('Clear');
  await waitForText(page, '#guess', '?');
  for (const key of ['Space', ...Array(8).fill('ArrowDown'), 'Space']) await page.press('#pad', key);
  await waitForText(page, '#guess', '1');
}

visit('train.html', 'CPU', 'both networks learn, and read what is drawn', async (visit) => {
  const { page, press, look } = visit;
  await look('train-empty');
  await trainTo(96, visit);
  await readsKeys(visit);
  for (const [digit, strokes] of Object.entries(DRAWINGS)) {
    await press('Clear');
    await waitForText(page, '#guess', '?');
    await draw(page, strokes);
    await waitForText(page, '#guess', digit);
  }
  await look('train');
  await trainTo(94, visit, 'Dense');
});

visit('train.html', 'CPU', 'a stopped network still reads', async ({ page, status, press }) => {
  await page.getByRole('radio', { name: '10' }).press('Space');
  await press('Start training');
  await waitForText(page, '#step', '/ 620');
  await press('Stop');
  await status(/Stopped/);
  await press('Use a held-out digit');
  await waitForText(page, '#guess', /\d/);
});

visit('train.html', 'GPU', 'a network learns, and reads what is drawn', async (visit) => {
  await trainTo(85, visit, 'Linear', '1 epoch');
  await readsKeys(visit);
});
