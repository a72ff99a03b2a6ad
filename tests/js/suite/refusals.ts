// A GPU that runs out of memory. Each case leaves its device limited, so each opens its own.

import {
  deviceInfo,
  emptyCache,
  fromGpuBuffer,
  gpuDevice,
  manualSeed,
  nn,
  ones,
  optim,
  profile,
  rand,
  randn,
  scope,
  setMemoryLimit,
  stats,
  type Tensor,
  tensor,
  toGpuBuffer,
  zeros,
} from 'tenrec';
import { reopenWithBuffersOf } from './gpu.ts';
import { cost, holds, near, ok, range, rejects, same, seeded, throws } from './support.ts';

/** The elements of a buffer whose commands have batches to themselves. */
const LARGE = 2 ** 21;

/** Has the device refuse the buffers that `refuses` picks as a full one does: late, and with an invalid buffer. */
function refuse(refuses: (bytes: number) => boolean): void {
  const device = gpuDevice();
  const { createBuffer, popErrorScope } = Object.getPrototypeOf(device);
  // Each later use of such a buffer would be logged.
  device.onuncapturederror = (event) => event.preventDefault();
  device.createBuffer = (descriptor) => {
    if (!refuses(descriptor.size)) return createBuffer.call(device, descriptor);
    device.popErrorScope = () => {
      device.popErrorScope = popErrorScope;
      return device.popErrorScope().then(() => new GPUOutOfMemoryError('no room'));
    };
    return createBuffer.call(device, { ...descriptor, usage: 0 });
  };
}

/** Runs `body` on a device that has no cache, and no room for a buffer of `bytes` or more. */
function withoutRoom<T>(body: () => T, bytes = 0): T {
  emptyCache();
  refuse((size) => size >= bytes);
  const result = body();
  refuse(() => false);
  return result;
}

const lost = (read: Promise<unknown>) => rejects(read, 'out-of-memory', /ran out of memory for this tensor/);
const undone = (read: Promise<unknown>) => rejects(read, 'out-of-memory', /writes in place were undone/);

type Rows = number[][];
/** A write to one of some tensors, and the same to arrays. */
type Write = [
  (x: Tensor, y: Tensor, at: number) => unknown,
  (x: number[], y: number[], at: number) => number[],
];

const WRITES: Write[] = [
  [(x, y) => x.sub_(y), (x, y) => x.map((own, at) => own - y[at])],
  [(x, y) => x.copy_(y.neg()), (_, y) => y.map((other) => 0 - other)],
  [(x, y, at) => x.set([at], y.get(at).neg()), (x, y, at) => x.with(at, 0 - y[at])],
  [(x, y, at) => x.set([at], y.amax()), (x, y, at) => x.with(at, Math.max(...y))],
  [(x, _, at) => x.set([at], tensor(at + 50)), (x, _, at) => x.with(at, at + 50)],
  [(x, _, at) => x.set([at], 7), (x, _, at) => x.with(at, 7)],
];

export const refusals = {
  async 'a refused result is lost with what is made from it, and the rest is not'() {
    const kept = tensor(new Float32Array(LARGE).fill(1));
    await kept.ready();
    const [before, refused, after] = withoutRoom(
      () => [ones([3]).cumsum(0), kept.cumsum(0), ones([2]).cumsum(0)],
      4 * LARGE,
    );
    await Promise.all([refused.data(), refused.sum().item()].map(lost));
    await lost(refused.sum().item());
    await holds(before, [1, 2, 3]);
    await holds(after, [1, 2]);
    await lost(withoutRoom(() => kept.data(), 4 * LARGE));
    const buffer = await toGpuBuffer(after);
    await rejects(
      withoutRoom(() => fromGpuBuffer(buffer, { shape: [LARGE] })),
      'out-of-memory',
    );
    refused.dispose();
    same((await kept.neg().data()).at(-1), -1);
  },

  async 'a small refusal loses its batch, and not the device'() {
    const kept = tensor([1, 2]);
    await kept.ready();
    const [refused, uploaded] = withoutRoom(() => [kept.cumsum(0), tensor([3])]);
    await lost(refused.data());
    await lost(uploaded.data());
    await lost(withoutRoom(() => kept.data()));
    // Timestamps need memory too, if the device has them.
    const timed = deviceInfo().features.includes('timestamp-query');
    const profiled = profile(() => lost(withoutRoom(() => kept.cumsum(0).data())));
    await (timed ? lost(profiled) : profiled);
    await holds(kept.cumsum(0), [1, 3]);
  },

  async 'a write to a whole tensor that has no room is undone, and one read says so'() {
    for (const length of [3, LARGE]) {
      const [x, other] = [tensor(new Float32Array(length).fill(1)), tensor([5])];
      await x.add_(1).ready();
      const [read, made] = withoutRoom(() => [x.add_(1).add_(1).ready(), x.neg()]);
      await undone(read);
      await holds(x.get(-1), 2);
      await lost(made.ready());
      // The write is still pending, and the read is of something else.
      x.add_(withoutRoom(() => tensor([1])));
      await undone(other.ready());
      await holds(x.add_(1).get(-1), 3);
    }
  },

  async 'a tensor that was never read, or never stored, outlives a write too'() {
    const [uploaded, constant, random] = [tensor([1, 2]), zeros([2]), rand([2])];
    const refused = withoutRoom(() => tensor([1, 1]));
    uploaded.add_(refused);
    random.add_(refused);
    withoutRoom(() => constant.set([0], 1));
    await undone(uploaded.data());
    await holds(uploaded, [1, 2]);
    await holds(constant, [0, 0]);
    ok((await random.toArray()).every((value) => value > 0 && value < 1));
  },

  async 'a write to a part is skipped rather than made from lost data, and copies nothing'() {
    const x = tensor([1, 2, 3, ...Array(1000).fill(0)]);
    await x.set([0], 7).ready();
    // The sum has a good buffer, and a batch that runs, but the refused tensor never reached it.
    const garbage = withoutRoom(() => tensor(new Float32Array(LARGE))).sum();
    const level = stats().bytesInUse;
    x.set([1], garbage).set([2], 9);
    ok(stats().bytesInUse < level + 1000, 'the tensor was copied');
    x.indexAdd_(0, ones([1], { dtype: 'int64' }).cumsum(0), garbage.reshape([1]));
    const pending = x.neg();
    await undone(x.ready());
    await holds(x.get(':3'), [7, 2, 3]);
    await lost(pending.ready());
    await undone(x.set([1], garbage).ready());
    pending.dispose();

    // With room, the same kind of write goes through.
    emptyCache();
    x.set([1], tensor(new Float32Array(LARGE).fill(1)).sum()).set([2], 9);
    await holds(x.get(':3'), [7, LARGE, 9]);
  },

  async 'writes to a tensor that spans buffers are undone in all of them'() {
    await reopenWithBuffersOf(1024);
    const x = tensor(range(700));
    await x.ready();
    x.set(
      ['1:'],
      withoutRoom(() => tensor(range(699)))
        .neg()
        .clone(),
    );
    await undone(x.ready());
    await holds(x, range(700));
    await undone(withoutRoom(() => x.add_(1).ready()));
    await holds(x.set([-1], 0), [...range(699), 0]);
  },

  async 'writes to the parts of complex numbers are undone too'() {
    const z = ones([2], { dtype: 'complex64' }).mul(2);
    await z.ready();
    const refused = withoutRoom(() => tensor([5, 5]));
    z.viewAsReal().get(':', 1).copy_(refused);
    z.viewAsReal().set([0], 3);
    await undone(z.ready());
    await near(z.viewAsReal(), [2, 0, 2, 0]);
  },

  async 'a loop that writes before it awaits goes back one round, and not to its start'() {
    const x = tensor([0]);
    for (let round = 0; round < 5; round++) {
      emptyCache();
      const read = x.item();
      x.add_(tensor([1]))
        .reshape([1, 1])
        .matmul(x);
      same(await read, round);
    }
    const read = x.item();
    x.add_(withoutRoom(() => tensor([1])));
    const failures = await Promise.allSettled([read, x.item()]);
    same(failures[1].reason.code, 'out-of-memory');
    await holds(x, [5]);
  },

  async 'a network learns through refusals at random'() {
    manualSeed(1);
    const [below, model] = [seeded(3), new nn.Linear(4, 3)];
    const adam = new optim.Adam(model.parameters(), { lr: 0.1 });
    const step = () => {
      const x = randn([8 + below(24), 4]);
      // Labels from the GPU are checked there, which needs memory of its own.
      const loss = nn.functional.crossEntropy(model.forward(x), x.get(':', ':3').argmax(1));
      adam.zeroGrad();
      loss.backward();
      adam.step();
      return [loss.item()];
    };
    const losses = [];
    for (let round = 0; round < 60; round++) {
      emptyCache();
      refuse(() => below(round === 0 ? 3 : 50) === 0);
      await scope(step)[0].then(
        (loss) => losses.push(loss),
        (error) => same(error.code, 'out-of-memory'),
      );
    }
    ok(losses.length > 20 && losses.length < 50 && losses.at(-1) < 0.5 * losses[0], `${losses}`);
  },

  async 'a step from a lost gradient leaves the weights and the state, and training goes on'() {
    const [w, data] = [tensor([1, 2], { requiresGrad: true }), tensor([1, -1])];
    const sgd = new optim.SGD([w], { lr: 1, momentum: 0.5 });
    const step = (input = data) => {
      sgd.zeroGrad();
      w.mul(input).sum().backward();
      sgd.step();
      return w;
    };
    // First there is no state yet, and then there is.
    for (const [before, after] of [
      [
        [1, 2],
        [0, 3],
      ],
      [
        [0, 3],
        [-1.5, 4.5],
      ],
    ]) {
      step(withoutRoom(() => tensor([1, -1])));
      await undone(step().data());
      await near(w, before);
      await near(step(), after);
    }
    await undone(withoutRoom(step).data());
    await near(step(), [-3.25, 6.25]);
  },

  async 'whatever is refused among many writes, each tensor holds what it once did, or else the error comes'() {
    const below = seeded(7);
    let [values, failures]: [Rows, number] = [range(3, (row) => range(4, (at) => 4 * row + at + 1)), 0];
    const tensors = values.map((row) => tensor(row));
    const read = async () => (await Promise.all(tensors.map((x) => x.toArray()))).map((row) => `${row}`);
    await read();
    for (let round = 0; round < 100; round++) {
      const [history, reads] = [values.map((row) => [`${row}`]), []];
      refuse(() => below(12) === 0);
      for (let write = 0; write < 8; write++) {
        const [[onTensors, onArrays], x, y, at] = [
          WRITES[below(WRITES.length)],
          below(3),
          below(3),
          below(4),
        ];
        scope(() => void onTensors(tensors[x], tensors[y], at));
        values = values.with(x, onArrays(values[x], values[y], at));
        history[x].push(`${values[x]}`);
        if (below(3) === 0) emptyCache();
        if (below(6) === 0) reads.push(tensors[y].ready());
      }
      refuse(() => false);
      const errors = (await Promise.allSettled([...reads, read()])).filter(({ reason }) => reason);
      for (const { reason } of errors) same(reason.code, 'out-of-memory');
      const actual = await read();
      if (errors.length === 0) same(actual, values.map(String));
      ok(
        actual.every((row, x) => history[x].includes(row)),
        `round ${round}: ${actual.join(' ')}`,
      );
      values = actual.map((row) => row.split(',').map((value) => Number(value)));
      failures += Math.min(errors.length, 1);
    }
    ok(failures > 20 && failures < 80, `${failures} rounds failed`);
  },

  async 'what is freed after a refusal goes back to the device before it is asked again'() {
    const ballast = tensor(new Float32Array(3000));
    await ballast.ready();
    const { destroy } = GPUBuffer.prototype;
    let full = true;
    GPUBuffer.prototype.destroy = function () {
      full &&= this.size < 12_000;
      destroy.call(this);
    };
    refuse((bytes) => full && bytes >= 8000);
    const attempt = () => tensor(new Float32Array(2000)).ready();
    try {
      await lost(attempt());
      ballast.dispose();
      await attempt();
    } finally {
      GPUBuffer.prototype.destroy = destroy;
    }
  },

  async 'earlier values are let go: at once when warm, and otherwise at the next read'() {
    const [x, bytes] = [tensor(new Float32Array(1000)), 4000];
    const write = () => scope(() => void x.add_(1).reshape([1, -1]).matmul(x));
    await x.ready();
    const level = stats().bytesInUse;
    for (let round = 0; round < 100; round++) write();
    same(stats().bytesInUse, level + bytes);
    await x.ready();
    same(stats().bytesInUse, level);
    same((await cost(() => range(10, write))).submits, 0);
    same(stats().bytesInUse, level);
  },

  async 'past a memory limit, an operation throws at once and changes nothing'() {
    const x = tensor(new Float32Array(1000).fill(1));
    scope(() => x.cumsum(0));
    setMemoryLimit(stats().bytesInUse + 1000);
    throws(() => x.cumsum(0), 'out-of-memory', /^cumsum: .*memory limit/);
    same(stats().bytesCached, 0);
    await rejects(x.add_(1).data(), 'out-of-memory');
    setMemoryLimit();
    await holds(x.sum(), 2000);
  },
};
