import { arange, autograd, cat, eye, io, linalg, nn, optim, randn, tensor, zeros } from 'tenrec';
import { holds, ok, rejects, same, throws } from './support.ts';

export const errors = {
  async "what a user's function throws comes out as it is, and leaves nothing borrowed"() {
    const [own, x] = [new RangeError('mine'), tensor([1], { requiresGrad: true })];
    const fail = (): never => {
      throw own;
    };
    const sgd = new optim.SGD([x], { lr: 1 });
    const calls = [
      () =>
        autograd
          .customGradient((t) => ({ value: t.mul(2), gradient: fail }))(x)
          .backward(),
      () => autograd.gradcheck(fail, [x]),
      () => new optim.lrScheduler.LambdaLR(sgd, fail),
      async () => io.loadNpy(await io.saveNpy(x), { onProgress: fail }),
    ];
    for (const call of calls) {
      ok((await (async () => call())().catch((thrown) => thrown)) === own, `${call}`);
      throws(() => x.sum(5), 'dimension');
    }
    sgd.step(() => x.mul(3).backward());
    await holds(x, [-2]);
  },

  async 'sizes at the limit do not overflow the 32 bits of wasm'() {
    const most = 2 ** 31 - 1;
    same(eye(0, most).shape, [0, most]);
    same(zeros([0, most]).triu(most).shape, [0, most]);
    throws(() => linalg.svdvals(zeros([most, 0, 1])), 'limit');
    throws(() => randn([2 ** 30, 0], { dtype: 'complex64' }), 'limit');
    throws(() => zeros([2 ** 30, 0]).tensordot(zeros([0, 2 ** 30]), 1), 'limit');
    throws(() => nn.functional.groupNorm(zeros([2 ** 30, 0]), 2 ** 16), 'limit');
    throws(() => randn([most], { dtype: 'complex64' }), 'limit');
  },

  async 'no call consumes a tensor, whether it is optional, in a list, or given twice'() {
    const x = tensor([1, 2]);
    await holds(cat([x, x]).add(x.clamp(x, x).repeat([2])), [2, 4, 2, 4]);
    throws(() => cat([x, x, 'x']), 'argument');
    await holds(x, [1, 2]);
  },

  'a wrong argument is named, wherever it stands and however it is given'() {
    const x = zeros([2, 3]);
    throws(() => x.narrow(0, 0, 'a'), 'argument', /^narrow: length must be an integer from 0 .*, not "a"$/);
    throws(() => x.narrow(0), 'argument', /^narrow: start must be .*, not undefined$/);
    throws(() => x.sum({ keepdim: 2 }), 'argument', /^sum: keepdim must be true or false, not 2$/);
    throws(
      () => x.nanToNum_({ neginf: x }),
      'argument',
      /^nanToNum_: neginf must be a number, not a tensor$/,
    );
    throws(
      () => x.max(0, [1, 2, 3, 4, 5, 6, 7]),
      'argument',
      /^max: keepdim .* \[1, 2, 3, 4, 5, 6, \.\.\.]$/,
    );
    throws(() => new nn.Conv1d(1, 1, 1, { paddingMode: 0 }), 'argument', /^Conv1d: paddingMode must be/);
    throws(() => new nn.LeakyReLU('a').forward(x), 'argument', /^LeakyReLU: negativeSlope must be/);
    throws(() => zeros([1], { dtype: 'float31' }), 'dtype', /^zeros: "float31" is not one of/);
  },

  async 'a TensorError names the operation and the cause, and the next call works'() {
    const x = zeros([2, 3]);
    const cases = [
      [() => x.matmul(x), 'shape', 'matmul', /\[2, 3\].*\[2, 3\]/],
      [() => x.add_(zeros([4])), 'shape', 'add_', /\[2, 3\].*\[4\]/],
      [() => x.logSoftmax(2), 'dimension', 'logSoftmax', /dimension 2/],
      [() => x.bitwiseNot(), 'dtype', 'bitwiseNot', /float32/],
      [() => x.to('float33'), 'dtype', 'to', /float33/],
      [() => x.add('1'), 'argument', 'add', /other/],
      [() => x.sum().backward(), 'gradient', 'backward', /grad/],
      [() => zeros([2 ** 20, 2 ** 20]), 'limit', 'zeros', /1048576/],
    ];
    for (const [call, code, op, cause] of cases) {
      const error = throws(call, code, cause);
      ok(error instanceof Error);
      same([error.name, error.op, error.message.split(': ')[0]], ['TensorError', op, op]);
      await holds(tensor([1]).add(1), [2]);
    }
  },

  async 'an operation that gives a promise rejects instead of throwing'() {
    await rejects(zeros([2]).maskedSelect(tensor([true, true, true])), 'shape', /^maskedSelect: /);
    await rejects(zeros([2]).unique({ counts: true }), 'argument', /"counts"/);
  },

  async 'a computed index out of range spoils only what comes from it'(device) {
    const x = arange(4);
    const gather = () => x.gather(0, tensor([1n, 2n]).mul(3));
    if (device === 'cpu') throws(gather, 'index', /^gather: /);
    else {
      const bad = gather();
      const [derived, written] = [bad.add(1).sum(), zeros([2]).copy_(bad)];
      for (let round = 0; round < 3; round++) {
        await holds(x.add(round), [round, round + 1, round + 2, round + 3]);
        for (const spoilt of [bad, derived, written]) await rejects(spoilt.data(), 'index', /^gather: /);
      }
    }
    await holds(x.gather(0, tensor([1n]).mul(3)), [3]);
  },

  async 'integer division by zero fails at the call or at the read'() {
    const divide = async () =>
      tensor([1n])
        .floorDivide(tensor([1n]).sub(1))
        .item();
    await rejects(divide(), 'arithmetic', /^floorDivide: /);
  },
};
