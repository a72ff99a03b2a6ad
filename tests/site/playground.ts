import assert from 'node:assert/strict';
import { MARKUP, type Visit, visit, waitForText } from './visit.ts';

/** What each example shows. The front page's test runs the painter. */
const EXAMPLES = {
  tensors: /\[\[\s*7\.?,?\s+6.*the sum is 66.*A damped wave/s,
  gradients: /tanh and its derivatives.*third/s,
  fourier: /\[\s*4,?\s+11\].*The spectrum/s,
  mandelbrot: /The Mandelbrot set/,
  fusion: /ran as 1 kernel.*GELU/s,
};

async function choose({ page, status }: Visit, example: string, end = /Finished/): Promise<string> {
  await page.selectOption('#examples', example);
  await status(end);
  return page.innerText('.output');
}

/** Types a program, and runs it from the keyboard. */
async function run({ page, status }: Visit, code: string, end: RegExp): Promise<string> {
  await page.getByRole('textbox', { name: 'Program' }).press('ControlOrMeta+a');
  await page.keyboard.insertText(code);
  await page.keyboard.press('ControlOrMeta+Enter');
  await status(end);
  return page.innerText('.output');
}

visit('playground.html', 'CPU', 'the examples run', async (visit) => {
  const { page, look } = visit;
  for (const [name, expected] of Object.entries(EXAMPLES)) {
    assert.match(await choose(visit, name), expected);
    await look(`playground-${name}`);
  }
  assert.match(await page.innerText('#kernels'), /map\s+\d+\s+[\d.]+ .?B\s+.*s/);
  assert.match(await choose(visit, 'kernel', /error/), /TensorError on line 4\s+init: .*GPU/);
  assert.match(
    await choose(visit, 'mistake', /error/),
    /on line 9\s+matmul: .*784.*images\.matmul\(weight\)/s,
  );
  await look('playground-mistake');
});

visit('playground.html', 'CPU', 'errors are readable, and text stays text', async (visit) => {
  const { page } = visit;
  const printed = await run(
    visit,
    `console.log('${MARKUP}'); await plot({ '${MARKUP}': [1], b: [NaN] }, { title: '${MARKUP}' }); throw Error('${MARKUP}')`,
    /error/,
  );
  assert.equal(printed.split(MARKUP).length - 1, 4 + 4);
  assert.match(await run(visit, 'let a = 1;\nlet b = = 2;', /error/), /SyntaxError on line 2/);
  assert.match(
    await run(visit, `import { nothing } from 'tenrec';`, /error/),
    /'tenrec' does not provide .*nothing/,
  );
  assert.match(await run(visit, 'plot([[1, 2]])', /error/), /plot: it takes one dimension/);
  const late = 'await new Promise(() => setTimeout(() => missing()))';
  assert.match(await run(visit, late, /error/), /ReferenceError on line 1/);
  await page.reload();
  await visit.status(/Ready/);
  assert.equal(await page.getByRole('textbox', { name: 'Program' }).innerText(), late);
});

visit('playground.html', 'CPU', 'a runaway program stops', async (visit) => {
  const { page, status, press } = visit;
  await run(visit, 'for (let i = 0; ; i++) console.log(i)', /Running/);
  await waitForText(page, '#outputs', 'Only the first 300 outputs');
  await press('Stop');
  await status(/Stopped/);
  assert.match(await run(visit, 'console.log({ still: [true] })', /Finished/), /{ still: \[true\] }/);
});

visit('playground.html', 'GPU', 'the examples run, and show their WGSL', async (visit) => {
  const { page, status, look } = visit;
  await status(/Finished/);
  assert.match(await page.innerText('.output'), EXAMPLES.tensors);
  assert.match(await choose(visit, 'kernel'), /the longest takes 124 steps/);
  await page.locator('#kernels summary', { hasText: 'custom' }).press('Enter');
  await waitForText(page, '#kernels pre', '3 * n + 1');

  assert.match(await choose(visit, 'fusion'), EXAMPLES.fusion);
  const fused = page.locator('#kernels details').nth(1);
  assert.match(await fused.innerText(), /map\s+1\s+800 KB\s+.*s/);
  await fused.locator('summary').press('Enter');
  assert.match(await fused.locator('pre').innerText(), /^fn evaluate.*{\n {2}\S.*tanh.*@compute/ms);
  await look('playground');
});
