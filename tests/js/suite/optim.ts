import * as tenrec from 'tenrec';
import answers from '../../fixtures/optim/answers.json' with { type: 'json' };
import { cost, holds, leaf, near, ok, range, rejects, same, throws } from './support.ts';

const { Generator, io, manualSeed, nn, rand, randn, scope, tensor, zeros } = tenrec;
const { lrScheduler, ...optimizers } = tenrec.optim;
const { Adam, AdamW, RMSprop, SGD } = optimizers;

function schedule(optimizer, [name, ...args]) {
  if (/Sequential|Chained/.test(name)) args[0] = args[0].map((part) => schedule(optimizer, part));
  return new lrScheduler[name](...(name === 'ChainedScheduler' ? [] : [optimizer]), ...args);
}

/** A run whose every step depends on the weights, the moments, the schedule and two generators. */
function run(seed) {
  manualSeed(seed);
  const model = new nn.Linear(3, 4);
  const optimizer = new AdamW(model.parameters(), { lr: 0.1 * seed });
  const scheduler = schedule(optimizer, ['SequentialLR', [['LinearLR'], ['CosineAnnealingLR', 9]], [2]]);
  const generator = new Generator(seed);
  const train = (steps) => {
    for (let step = 0; step < steps; step++) {
      optimizer.zeroGrad();
      nn.functional
        .dropout(model.forward(randn([2, 3], { generator })))
        .square()
        .sum()
        .backward();
      optimizer.step();
      scheduler.step();
    }
    return model.weight.bytes();
  };
  return { parts: { model, generator, scheduler, optimizer }, train };
}

export const optim = {
  async 'optimisers take the steps that PyTorch takes, in halves too'() {
    const tolerances = { float32: 1e-5, float16: 2 ** -10, bfloat16: 2 ** -7 };
    for (const [index, [name, options, results]] of answers.optimizers.entries()) {
      for (const dtype of ['float32', index % 2 ? 'float16' : 'bfloat16']) {
        const x = leaf(answers.start, dtype);
        const optimizer = new optimizers[name]([x], options);
        for (let step = 0; step < 6; step++) {
          x.grad = x.detach().mul([1, -0.5, 2][step % 3]);
          optimizer.step();
        }
        await near(x, results[dtype], tolerances[dtype]);
      }
    }
  },

  async 'schedules give the rates that PyTorch gives'() {
    for (const [recipe, expected] of answers.schedules) {
      const optimizer = new SGD([1, 0.1].map((lr) => ({ params: leaf([0]), lr })));
      const scheduler = schedule(optimizer, recipe);
      const rates = answers.metrics.flatMap((metric) => {
        const now = optimizer.paramGroups.map(({ lr }) => lr);
        same(scheduler.getLastLr(), now);
        scheduler.step(recipe[0] === 'ReduceLROnPlateau' ? metric : undefined);
        return now;
      });
      ok(
        rates.every((lr, index) => Math.abs(lr - expected[index]) < 1e-11),
        `${recipe}: ${rates}`,
      );
    }
  },

  async 'a function can be the schedule, and a failure in it changes nothing'() {
    const optimizer = new SGD([leaf([0])], 2);
    const scheduler = new lrScheduler.LambdaLR(optimizer, (epoch) => [0.25, 0.5, optimizer][epoch]);
    scheduler.step();
    throws(() => scheduler.step(), 'argument', /^step: .*must return a number/);
    same([optimizer.lr, scheduler.lastEpoch], [1, 1]);
    throws(
      () => new lrScheduler.LambdaLR(optimizer, () => optimizer.lr),
      'argument',
      /cannot use its optimiser/,
    );
    throws(
      () => new lrScheduler.SequentialLR(new SGD([leaf([0])]), [scheduler], []),
      'argument',
      /share one/,
    );
    throws(() => new lrScheduler.StepLR(optimizer, 0), 'argument', /^StepLR: the step size/);
  },

  async 'groups have options of their own, which can be assigned to'() {
    const [a, b, c] = range(3, () => leaf([1]));
    const groups = [{ params: new Set([a]) }, { params: [] }, { params: b, lr: 0.25, name: 'bias' }];
    const optimizer = new SGD(groups.values(), { lr: 0.5 });
    optimizer.addParamGroup({ params: [c], maximize: true });
    optimizer.paramGroups[0].weightDecay = 1;
    optimizer.step(() => a.add(b).add(c).backward());
    await holds(tenrec.cat(optimizer.paramGroups.flatMap(({ params }) => params)), [0, 0.75, 1.5]);
    same(optimizer.paramGroups[2].name, 'bias');
    optimizer.zeroGrad({ setToNone: false });
    await holds(a.grad, [0]);

    throws(() => optimizer.addParamGroup({ params: [a] }), 'argument', /twice/);
    throws(() => optimizer.addParamGroup({ params: [], betas: [0, 0] }), 'argument', /no option "betas"/);
    throws(() => Object.assign(optimizer.paramGroups[0], { lr: -1 }), 'argument', /^lr: .*negative/);
    throws(() => new Adam([{ params: [a], eps: 'x' }]), 'argument', /^Adam: eps must be a number/);
    same(
      optimizer.paramGroups.map(({ lr }) => lr),
      [0.5, 0.5, 0.25, 0.5],
    );
  },

  async 'a step is one kernel a parameter, and a new rate compiles nothing'(device) {
    for (const Optimizer of [SGD, AdamW, RMSprop]) {
      const x = randn([2000], { requiresGrad: true });
      const optimizer = new Optimizer([x], { weightDecay: 0.1 });
      x.grad = rand([2000]);
      await Promise.all([x.ready(), x.grad.ready()]);
      optimizer.step();
      for (const lr of [1, 0, 0.37]) {
        optimizer.lr = lr;
        const { kernels, compiles } = await cost(() => optimizer.step());
        same([device, kernels, compiles], [device, 1, 0]);
      }
    }
  },

  async 'a step is refused once the module has replaced its parameters'() {
    const model = new nn.Linear(1, 1);
    const optimizer = new SGD(model.parameters());
    model.to('float16');
    throws(() => optimizer.step(), 'argument', /parameter 0 was replaced/);
  },

  async 'clipping scales or limits the gradients, and reads nothing back'() {
    const [a, b, unused] = [leaf([0, 0]), leaf([[0]]), leaf([0])];
    [a.grad, b.grad] = [tensor([3, -4]), tensor([[12]])];
    await holds(nn.utils.clipGradNorm_([a, b, unused], 100), 13);
    await holds(a.grad, [3, -4]);
    same((await cost(() => scope(() => void nn.utils.clipGradNorm_([a, b], 6, Infinity)))).submits, 0);
    await near(a.grad, [1.5, -2]);
    nn.utils.clipGradValue_([a, b], 1.75);
    await near(tenrec.cat([a.grad, b.grad.flatten()]), [1.5, -1.75, 1.75]);
    a.grad = tensor([NaN, 0]);
    await rejects(
      (async () => nn.utils.clipGradNorm_(a, 1, { errorIfNonfinite: true }).item())(),
      'argument',
      /finite/,
    );
  },

  async 'a state is a snapshot, and one of another optimiser is refused'() {
    const x = leaf([1, 2]);
    const optimizer = new Adam([x], 0.5);
    x.grad = tensor([10, 20]);
    optimizer.step();
    const state = optimizer.stateDict();
    optimizer.step();
    await near(state['state.0.exp_avg'], [1, 2]);
    throws(() => new SGD([x]).loadStateDict(state), 'argument', /lacks "param_groups.0.momentum"/);
    const other = new Adam([zeros([3], { requiresGrad: true })], 0.25);
    throws(() => other.loadStateDict(state), 'shape', /exp_avg" has shape \[2\]/);
    same(other.lr, 0.25);
  },

  async 'a checkpoint resumes to the same bits'() {
    const first = run(1);
    await first.train(3);
    const saving = io.saveCheckpoint(first.parts, { metadata: { epoch: '3' } });
    const expected = await first.train(4);
    const second = run(2);
    same(await io.loadCheckpoint(second.parts, saving), { epoch: '3' });
    same(await second.train(4), expected);
  },

  async 'a checkpoint that cannot be loaded changes nothing'() {
    const other = run(1);
    other.parts.optimizer = new SGD(other.parts.model.parameters());
    const [bytes, plain] = [await io.saveCheckpoint(other.parts), await io.saveSafetensors({})];
    const newer = await io.saveSafetensors({}, { metadata: { tenrec_checkpoint: '2' } });
    const expected = await run(2).train(3);
    const { parts, train } = run(2);
    await rejects(io.loadCheckpoint(parts, bytes), 'argument', /^loadCheckpoint: optimizer: the state lacks/);
    await rejects(io.loadCheckpoint({ net: parts.model }, bytes), 'argument', /no part "net".*"model"/);
    await rejects(io.loadCheckpoint(parts, bytes.subarray(0, -1)), 'format', /truncated/);
    await rejects(io.loadCheckpoint(parts, plain), 'format', /not a checkpoint/);
    await rejects(io.loadCheckpoint(parts, newer), 'format', /version 2.*upgrade/);
    await rejects(io.saveCheckpoint({ epoch: 3 }), 'argument', /"epoch" has no stateDict/);
    same(await train(3), expected);
  },
};
