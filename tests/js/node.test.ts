import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { init, tensor } from 'tenrec';
import { caseSource, inNewProcess, registerSuite } from './harness.ts';
import { runCase } from './suite/index.ts';

registerSuite('Node', 'cpu', (testCase) =>
  testCase.fresh ? inNewProcess(`return ${caseSource(testCase)}`) : runCase(testCase),
);

const started = (body, env) =>
  inNewProcess(
    `const { deviceInfo, init, ones } = await import('tenrec');
     const failure = (body) => (async () => body())().then(() => null, ({ name, code }) => name + ' ' + code);
     ${body}`,
    env,
  );

test('Node: a call before init, or after a failed load, is an error that a later init mends', async () => {
  const results = await started(`return [
    await failure(() => ones([1])),
    await failure(() => init({ wasmUrl: 'missing.wasm' })),
    await init().then(() => ones([2]).sum().item()),
  ]`);
  assert.deepEqual(results, ['TensorError init', 'TensorError init', 2]);
});

test('Node: auto falls back to the CPU and says why, and gpu rejects', async () => {
  const [refusal, info] = await started(
    `return [await failure(() => init({ device: 'gpu' })), await init().then(() => deviceInfo())]`,
  );
  assert.deepEqual([refusal, info.device], ['TensorError device', 'cpu']);
  assert.match(info.reason, /GPU/);
});

test('Node: TENREC_DEVICE decides for auto, but not for a named device', async () => {
  const body = `return [await failure(init), await failure(() => init({ device: 'cpu' }))]`;
  assert.deepEqual(await started(body, { TENREC_DEVICE: 'gpu' }), ['TensorError device', null]);
  assert.deepEqual(await started(body, { TENREC_DEVICE: 'tpu' }), ['TensorError argument', null]);
});

test('Node: wasmUrl loads the plain SIMD build', async () => {
  const body = `await init({ wasmUrl: '../../pkg/tenrec.wasm' });
    return [deviceInfo().simd, await ones([20, 30]).matmul(ones([30, 40])).sum().item()]`;
  assert.deepEqual(await started(body), ['simd128', 24000]);
});

test('Node: the console shows a tensor, even a disposed one', async () => {
  await init({ device: 'cpu' });
  const x = tensor([1.5]);
  assert.match(inspect(x), /1\.5/);
  x.dispose();
  assert.match(inspect(x), /disposed/);
});
