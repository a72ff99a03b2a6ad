import { arange, empty, fromBytes, full, linspace, tensor, where, zeros } from 'tenrec';
import { detached, holds, rejects, same, throws } from './support.ts';

export const creation = {
  async 'nested arrays give their shape, and a dtype by their elements'(device) {
    const x = tensor([
      [1, 2, 3],
      [4, 5, 6.5],
    ]);
    same([x.shape, x.ndim, x.length, x.numel(), x.stride(), x.device], [[2, 3], 2, 2, 6, [3, 1], device]);
    await holds(
      x,
      [
        [1, 2, 3],
        [4, 5, 6.5],
      ],
      'float32',
    );
    await holds(tensor(7), 7, 'float32');
    await holds(tensor([true, false]), [true, false], 'bool');
    await holds(tensor([[], []]), [[], []], 'float32');
    await holds(
      tensor([1, 2, 3, 4], { shape: [2, 2], dtype: 'short' }),
      [
        [1, 2],
        [3, 4],
      ],
      'int16',
    );
  },

  async 'bigints are exact'() {
    await holds(tensor([2n ** 63n - 1n, -5n, 3]), [2n ** 63n - 1n, -5, 3], 'int64');
    await holds(tensor([2n ** 64n - 1n]), [2n ** 64n - 1n], 'uint64');
    throws(() => tensor([2n ** 64n]), 'argument', /64 bits/);
    throws(() => tensor([-1n, 2n ** 63n]), 'argument', /64 bits/);
  },

  async 'a typed array is copied, from its own offset'() {
    const source = Int16Array.of(9, 1, 2, 9);
    const x = tensor(source.subarray(1, 3));
    source.fill(0);
    await holds(x, [1, 2], 'int16');
    await holds(tensor(Uint8ClampedArray.of(300)), [255], 'uint8');
    await holds(tensor(Float64Array.of(1.5), { dtype: 'float32' }), [1.5], 'float32');
  },

  async 'detached buffers, and arrays that no memory could hold, are refused'() {
    const gone = detached(new Uint8Array(4));
    throws(() => tensor(gone), 'argument', /^tensor: .*detached/);
    throws(() => tensor([gone]), 'argument', /^tensor: .*detached/);
    throws(() => fromBytes(gone, { shape: [0], dtype: 'uint8' }), 'argument', /^fromBytes: .*detached/);
    const vast = Array(9999).fill(Array(9999).fill(Array(9999).fill([])));
    throws(() => tensor(vast), 'limit');
    throws(() => zeros(vast), 'limit');
    for (const shape of [[2 ** 27], [2 ** 30, 0]])
      await rejects(zeros(shape).toArray(), 'limit', /^toArray: .*data\(\)/);
  },

  'ragged, cyclic and non-numeric arrays are refused'() {
    const cycle = [];
    cycle.push(cycle);
    throws(() => tensor(cycle), 'limit', /^tensor: .*themselves/);
    for (const ragged of [
      [[1, 2], [3]],
      [1, [2]],
      [[1], 2],
    ])
      throws(() => tensor(ragged), 'shape', /ragged/);
    for (const wrong of [['1'], [null], undefined, [zeros([])]])
      throws(() => tensor(wrong), 'argument', /numbers/);
    throws(() => tensor([1, 2, 3], { shape: [2, 2] }), 'shape', /^tensor: /);
    throws(() => tensor([300], { dtype: 'uint8' }), 'argument', /300.*uint8/);
  },

  async 'fromBytes reads little-endian bytes at any alignment'() {
    const bytes = Uint8Array.of(7, 0, 0, 0xc0, 0x3f).subarray(1);
    await holds(fromBytes(bytes, { shape: [1], dtype: 'float32' }), [1.5]);
    await holds(fromBytes(bytes, { shape: [2], dtype: 'bf16' }), [0, 1.5], 'bfloat16');
    throws(() => fromBytes(bytes, { shape: [2], dtype: 'float32' }), 'shape', /^fromBytes: /);
    throws(() => fromBytes(bytes, { shape: [1] }), 'argument', /dtype/);
  },

  async 'numbers alone give float32'() {
    await holds(full([2], 3), [3, 3], 'float32');
    await holds(arange(3), [0, 1, 2], 'float32');
    await holds(linspace(0, 1, 3), [0, 0.5, 1], 'float32');
    await holds(where(tensor([true, false]), 1, 2), [1, 2], 'float32');
    await holds(empty([2]), [0, 0], 'float32');
  },
};
