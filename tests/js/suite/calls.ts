import * as tenrec from 'tenrec';
import { holds, ok, same, throws } from './support.ts';

const { arange, max, randint, sum, tensor, Tensor, zeros } = tenrec;
const matrix = () =>
  tensor([
    [1, 5, 3],
    [4, 2, 6],
  ]);

export const calls = {
  async 'optional arguments go by position, by name, or by NumPy name'() {
    const x = matrix();
    const forms = [
      x.sum(1, true),
      x.sum(1, { keepdim: true }),
      x.sum({ dim: [1], keepdim: true }),
      sum(x, { axis: -1, keepdims: true }),
    ];
    for (const form of forms) await holds(form, [[9], [12]]);
    for (const form of [x.sum(null), x.sum(undefined, undefined), x.sum({}), x.sum({ dim: undefined })])
      await holds(form, 21);
  },

  'a wrong option is named'() {
    const x = matrix();
    throws(() => x.sum({ keepDim: true }), 'argument', /^sum: .*"keepDim"/);
    throws(() => tensor([1], { type: 'int8' }), 'argument', /^tensor: .*"type"/);
    throws(() => x.relu({ inplace: true }), 'argument', /^relu: .*"inplace"/);
    throws(() => x.sum(0, { axis: 1 }), 'argument', /dim is given twice/);
    throws(() => x.reshape(3, 2), 'argument', /lists go in an array/);
    throws(() => x.div(2, { roundingMode: 'up' }), 'argument', /up/);
  },

  async 'max takes nothing, a dimension or a tensor'() {
    const x = matrix();
    await holds(x.max(), 6);
    for (const [values, positions] of [x.max(1), max(x, { dim: 1 }), x.max({ axis: 1 })]) {
      await holds(values, [5, 6]);
      await holds(positions, [1, 2], 'int64');
    }
    await holds(x.max(tensor(4)), [
      [4, 5, 4],
      [4, 4, 6],
    ]);
  },

  async 'split, transpose, size and randint choose their form by their arguments'() {
    const shapes = (tensors) => tensors.map(({ shape }) => shape);
    same(shapes(zeros([5]).split(2)), [[2], [2], [1]]);
    same(shapes(zeros([2, 5]).split([1, 4], { dim: 1 })), [
      [2, 1],
      [2, 4],
    ]);
    const x = zeros([2, 3, 4]);
    same(shapes([x.transpose(), x.transpose(0, 1), x.T, x.mT]), [
      [4, 3, 2],
      [3, 2, 4],
      [4, 3, 2],
      [2, 4, 3],
    ]);
    same([x.size(), x.size(-1), x.stride(0)], [[2, 3, 4], 4, 12]);
    await holds(randint(1, [2]), [0, 0], 'int64');
    await holds(randint(7, 8, [2], { dtype: 'int32' }), [7, 7], 'int32');
  },

  async 'aliases of operations and dtypes'() {
    const x = tensor([1, 4]);
    const answers = {
      subtract: [-1, 2],
      multiply: [2, 8],
      divide: [0.5, 2],
      power: [1, 16],
      greater: [false, true],
      less: [true, false],
      clip: [2, 4],
    };
    for (const [name, answer] of Object.entries(answers)) {
      await holds(x[name](2), answer);
      await holds(Reflect.get(tenrec, name)(x, 2), answer);
    }
    await holds(tenrec.concatenate([x, x]), [1, 4, 1, 4]);
    const dtypes = {
      float: 'float32',
      double: 'float64',
      half: 'float16',
      short: 'int16',
      int: 'int32',
      long: 'int64',
      fp16: 'float16',
      fp32: 'float32',
      fp64: 'float64',
      bf16: 'bfloat16',
    };
    for (const [alias, dtype] of Object.entries(dtypes))
      same(zeros([], { dtype: alias, device: 'cpu' }).dtype, dtype);
  },

  async 'a number is a weak scalar, and a bigint is exact'() {
    const small = tensor(Int8Array.of(3));
    await holds(small.add(2), [5], 'int8');
    await holds(small.add(0.5), [3.5], 'float32');
    await holds(tenrec.sub(10, small), [7], 'int8');
    await holds(tensor([1], { dtype: 'half' }).mul(0.5), [0.5], 'float16');
    await holds(tensor([true]).add(1), [2], 'int64');
    await holds(tensor([1n]).add(2n ** 60n), [2n ** 60n + 1n], 'int64');
  },

  async 'in-place methods return this, and all others a fresh handle'() {
    const x = tensor([1, 2]);
    const results = [
      x.zero_(),
      x.fill_(1),
      x.copy_(tensor([2, 3])),
      x.add_(1, { alpha: 2 }),
      x.set([0], 6),
      x.clamp_({ max: 5.5 }),
      x.requiresGrad_(false),
    ];
    ok(results.every((result) => result === x));
    for (const handle of [x.contiguous(), x.float(), x.positive(), x.reshape([2]), x.get()]) {
      ok(handle instanceof Tensor && handle !== x);
      handle.dispose();
    }
    await holds(x, [5.5, 5]);
  },

  async 'a shape that depends on data comes as a promise'() {
    const x = tensor([2, 0, 2], { dtype: 'int64' });
    const mask = x.gt(0);
    const cases = [
      [x.nonzero(), [[0], [2]]],
      [x.maskedSelect(mask), [2, 2]],
      [x.maskedGet([mask]), [2, 2]],
      [x.get(mask), [2, 2]],
      [x.unique(), [0, 2]],
      [x.bincount(), [1, 0, 2]],
      [arange(3).repeatInterleave(x), [0, 0, 2, 2]],
    ];
    for (const [promise, expected] of cases) {
      ok(promise instanceof Promise);
      await holds(await promise, expected);
    }
    const [, counts] = await x.unique({ returnCounts: true });
    await holds(counts, [1, 2]);
    await holds(x.repeatInterleave(1), [2, 0, 2]);
  },
};
