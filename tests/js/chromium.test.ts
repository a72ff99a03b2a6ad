import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { caseSource, registerSuite, serveToChromium } from './harness.ts';

const site = await serveToChromium('.');
after(site.close);

async function evaluate({ page, problems }, source) {
  const result = await page.evaluate(source);
  // Chromium reports an invalid shader or GPU command as a warning.
  assert.deepEqual(problems.splice(0), []);
  return result;
}

async function inNewPage(source) {
  const tab = await site.open();
  return evaluate(tab, source).finally(() => tab.page.close());
}

for (const device of ['cpu', 'gpu']) {
  let shared = null;
  registerSuite('Chromium', device, async (testCase) => {
    if (testCase.fresh) return inNewPage(caseSource(testCase));
    shared ??= await site.open();
    return evaluate(shared, caseSource(testCase));
  });
}

const started = (body) =>
  inNewPage(`import('./suite/library.ts').then(async ({ deviceInfo, init, ones }) => { ${body} })`);

test("Chromium: a dev server's HTML page in place of the wasm is named, and a later init mends it", async () => {
  const body = `const error = await init({ wasmUrl: '/index.html' }).catch((error) => error);
    await init({ device: 'cpu' });
    return [error.code, /HTML page/.test(error.message), await ones([2]).sum().item()]`;
  assert.deepEqual(await started(body), ['init', true, 2]);
});

test('Chromium: two first calls of init at once open one GPU', async () => {
  const body = `const make = () => init({ device: 'gpu' }).then(() => ones([2]).add(1));
    const [x, y] = await Promise.all([make(), make()]);
    return x.mul(y).toArray()`;
  assert.deepEqual(await started(body), [4, 4]);
});

test('Chromium: with a stand-in for Firefox, whose reads wait for a submit, a read ends', async () => {
  const body = `Object.defineProperty(navigator, 'userAgent', { value: 'Firefox' });
    const [{ submit }, { mapAsync }, waiting] = [GPUQueue.prototype, GPUBuffer.prototype, []];
    GPUQueue.prototype.submit = function (commands) {
      for (const resume of waiting.splice(0)) resume();
      submit.call(this, commands);
    };
    GPUBuffer.prototype.mapAsync = async function (...args) {
      await mapAsync.apply(this, args);
      await new Promise((resume) => waiting.push(resume));
    };
    await init({ device: 'gpu' });
    return ones([2]).cumsum(0).toArray()`;
  assert.deepEqual(await started(body), [1, 2]);
});

test('Chromium: the CPU lane uses relaxed SIMD', async () => {
  assert.equal(await started(`await init({ device: 'cpu' }); return deviceInfo().simd`), 'relaxed-simd');
});

test('Chromium: toDevice opens the GPU, and leaves the default device alone', async () => {
  const body = `await init({ device: 'cpu' });
    const x = await ones([2]).toDevice('gpu');
    return [x.device, await x.sum().item(), deviceInfo().device]`;
  assert.deepEqual(await started(body), ['gpu', 2, 'cpu']);
});

test("Chromium: limits: 'default' keeps to WebGPU's default limits", async () => {
  const limits = await started(
    `await init({ device: 'gpu', limits: 'default' }); return deviceInfo().limits`,
  );
  assert.equal(limits.maxBufferBytes, 128 * 2 ** 20);
  assert.ok(limits.maxKernelBuffers <= 8);
});
