import { allclose, arange, equal, tensor } from 'tenrec';
import { holds, logged, ok, rejects, same } from './support.ts';

const EXTREMES = {
  int8: Int8Array.of(-128, 127, 1),
  uint8: Uint8Array.of(0, 255, 1),
  int16: Int16Array.of(-32768, 32767, 1),
  uint16: Uint16Array.of(0, 65535, 1),
  int32: Int32Array.of(-(2 ** 31), 2 ** 31 - 1, 1),
  uint32: Uint32Array.of(0, 2 ** 32 - 1, 1),
  int64: BigInt64Array.of(-(2n ** 63n), 2n ** 63n - 1n, 1n),
  uint64: BigUint64Array.of(0n, 2n ** 64n - 1n, 1n),
  float32: Float32Array.of(-0, Infinity, NaN),
  float64: Float64Array.of(-0, 1e300, 0.1),
};

export const reads = {
  async 'each typed array comes back as it went in'(device) {
    for (const [dtype, elements] of Object.entries(EXTREMES)) {
      const x = tensor(elements, { device });
      same([x.dtype, await x.data(), await x.bytes()], [dtype, elements, new Uint8Array(elements.buffer)]);
    }
  },

  async 'halves are read as float32, and bools as bytes'() {
    const [half, brain] = ['float16', 'bfloat16'].map((dtype) => tensor([1.5, -2], { dtype }));
    for (const x of [half, brain]) same(await x.data(), Float32Array.of(1.5, -2));
    same(await half.bytes(), Uint8Array.of(0, 0x3e, 0, 0xc0));
    same(await brain.bytes(), Uint8Array.of(0xc0, 0x3f, 0, 0xc0));
    same(await tensor([true, false]).data(), Uint8Array.of(1, 0));
  },

  async 'item gives a boolean, a number, or a bigint that no number can hold'() {
    const items = [true, [[2.5]], 2n ** 53n - 1n, 2n ** 53n + 1n].map((data) => tensor(data).item());
    same(await Promise.all(items), [true, 2.5, 2 ** 53 - 1, 2n ** 53n + 1n]);
    await rejects(tensor([1, 2]).item(), 'shape', /^item: /);
  },

  async 'a view is read in row-major order'() {
    same(
      await tensor([
        [1, 2],
        [3, 4],
      ]).T.data(),
      Float32Array.of(1, 3, 2, 4),
    );
  },

  async 'results are copies'() {
    const x = tensor([1, 2]);
    (await x.data()).fill(0);
    (await x.bytes()).fill(0);
    x.shape.push(1);
    await holds(x, [1, 2]);
  },

  async 'a read sees the elements at the time of the call'() {
    const x = tensor(Uint8Array.of(1));
    const pending = [x.item(), x.toArray(), x.data(), x.bytes()];
    x.fill_(9);
    x.dispose();
    same(await Promise.all(pending), [1, [1], Uint8Array.of(1), Uint8Array.of(1)]);
  },

  async 'equal and allclose give booleans'() {
    const [x, y] = [tensor([1, 2]), tensor([1, 2.001])];
    const answers = [equal(x, x), equal(x, y), allclose(x, y), x.allclose(y, { atol: 0.01 })];
    same(await Promise.all(answers), [true, false, false, true]);
  },

  async 'toString has the elements only on the host, and print always has'(device) {
    const x = tensor(
      [
        [11, 22],
        [33, 44],
      ],
      { dtype: 'int32' },
    );
    same(/11.*22.*\n.*33.*44/.test(`${x}`), device === 'cpu');
    const [small, large] = await logged(() => x.print().then(() => arange(10000).print()));
    ok(/11.*22.*\n.*33.*44/.test(small), small);
    ok(large.includes('...') && large.length < 200, large);
  },
};
