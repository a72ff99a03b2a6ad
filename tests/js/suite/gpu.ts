// The GPU's limits, and its failures. Each case leaves its device closed or limited, so each opens its own.

import {
  arange,
  cat,
  deviceInfo,
  emptyCache,
  gpuDevice,
  init,
  linalg,
  nn,
  ones,
  profile,
  scope,
  tensor,
  toGpuBuffer,
} from 'tenrec';
import { holds, near, ok, rejects, same, throws } from './support.ts';

export async function reopen(options = {}) {
  await init({ device: 'gpu' });
  gpuDevice().destroy();
  await init({ device: 'gpu', ...options });
}

export async function reopenWithBuffersOf(bytes: number): Promise<void> {
  const limits = Object.getPrototypeOf(gpuDevice().limits);
  const real = Object.getOwnPropertyDescriptor(limits, 'maxStorageBufferBindingSize');
  Object.defineProperty(limits, 'maxStorageBufferBindingSize', { ...real, get: () => bytes });
  await reopen().finally(() => Object.defineProperty(limits, 'maxStorageBufferBindingSize', real));
}

/** Checks each kind of operation on a matrix of small whole numbers against the CPU, which must agree exactly. */
async function agreesWithTheCpu(rows, columns) {
  const data = new Float32Array(rows * columns);
  for (let at = 0; at < data.length; at++) data[at] = ((at % 1009) % 5) - 2;
  const picks = ({ device }) => arange(0, rows, 7, { dtype: 'int64', device });
  const cases = [
    (x) => x,
    (x) => x.T.contiguous(),
    (x) => x.get('::-3', '1::2'),
    (x) => x.mul(x).add(x.get(-1)).gt(0),
    (x) => x.sum(),
    (x) => x.sum(0),
    (x) => x.argmax(1),
    (x) => x.cumsum(0).get('-2:'),
    (x) => nn.functional.embedding(picks(x), x),
    (x) => cat([x.get(':', ':3'), x], 1).get('1::5'),
    (x) => x.matmul(x.get(':3').T),
    (x) => x.indexAdd_(0, picks(x), x.get('::7')).sum(1),
    (x) => x.set([':', '7:'], 1).sum(0),
  ];
  const both = ['gpu', 'cpu'].map((device) => tensor(data, { shape: [rows, columns], device }));
  for (const body of cases) {
    const answers = [];
    for (const x of both) {
      const result = scope(() => body(x).detach());
      answers.push(await result.data());
      result.dispose();
    }
    const [actual, expected] = answers;
    ok(actual.length === expected.length && actual.every((value, at) => value === expected[at]), `${body}`);
  }
}

export const largeTensors = {
  async '600 MB works within the default limits'() {
    await reopen({ limits: 'default' });
    same(deviceInfo().limits.maxBufferBytes, 128 * 2 ** 20);
    await agreesWithTheCpu(15_001, 10_007);
  },
};

export const failures = {
  async 'tensors that span buffers give the answers of the CPU'() {
    await reopenWithBuffersOf(2304);
    same(deviceInfo().limits.maxBufferBytes, 2304);
    await agreesWithTheCpu(41, 39);
    await near(linalg.det(ones([200, 2, 2]).tril()), Array(200).fill(1));
    throws(() => ones([600]).sort(), 'limit', /^sort: .*2400 bytes in one buffer.*2304/);
    await rejects(toGpuBuffer(ones([600])), 'limit', /^toGpuBuffer: .*2304/);
  },

  async 'losing the device rejects waiting and later reads, and init opens another'() {
    const [x, onCpu] = [tensor([1, 2]), tensor([3], { device: 'cpu' })];
    const waiting = [x.add(1).toArray(), x.sum().item(), x.ready()];
    gpuDevice().destroy();
    await Promise.all(waiting.map((read) => rejects(read, 'device', /was lost/)));
    await rejects(x.toArray(), 'device', /was lost/);
    throws(() => tensor([1]), 'device', /was lost/);
    await init({ device: 'gpu' });
    await holds(tensor([1, 2]).add(await onCpu.toDevice('gpu')), [4, 5]);
    await rejects(x.toArray(), 'device', /was lost/);
  },

  async 'waiting for a tensor that is already computed also tells of a lost device'() {
    const x = tensor([1, 2]);
    await x.ready();
    gpuDevice().destroy();
    await rejects(x.ready(), 'device', /was lost/);
  },

  async 'a warm loop asks the device nothing, and sends parameters only when they change'() {
    const [x, device] = [tensor([1, 2]), gpuDevice()];
    const step = async (term) => {
      const y = x.add(term);
      await y.ready();
      await holds(y, [1 + term, 2 + term]);
      y.dispose();
    };
    for (const term of [1, 2, 3]) await step(term);
    const calls = [];
    for (const [target, name] of [
      [device, 'popErrorScope'],
      [device.queue, 'writeBuffer'],
      [device.queue, 'onSubmittedWorkDone'],
    ]) {
      const real = target[name].bind(target);
      target[name] = (...args) => calls.push(name) && real(...args);
    }
    for (const term of [3, 3, 4]) await step(term);
    same(calls, ['onSubmittedWorkDone', 'onSubmittedWorkDone', 'writeBuffer', 'onSubmittedWorkDone']);
  },

  async "a page's own errors on the shared device harm no tensor"() {
    const [x, device] = [tensor([1, 2]).add(1), gpuDevice()];
    const reported = new Promise((resolve) => {
      device.onuncapturederror = (event) => resolve(event.preventDefault());
    });
    const waiting = x.toArray();
    device.createBuffer({ size: 4, usage: 0 });
    device.queue.submit([]);
    await reported;
    same(await waiting, [2, 3]);
    await holds(x.mul(2), [4, 6]);
  },

  async 'a command of ours that the device refuses is never read as stale bytes'() {
    const [x, device] = [tensor([1, 2]), gpuDevice()];
    const { createBindGroup } = Object.getPrototypeOf(device);
    device.onuncapturederror = (event) => event.preventDefault();
    device.createBindGroup = (descriptor) => createBindGroup.call(device, { ...descriptor, entries: [] });
    // A page's own scope must not swallow the error either.
    device.pushErrorScope('validation');
    await Promise.all([rejects(x.add(1).toArray(), 'device', /has failed/), device.popErrorScope()]);
  },

  async 'every buffer is destroyed, since dropping one frees nothing'() {
    const [device, live] = [gpuDevice(), new Set()];
    for (const maker of ['createBuffer', 'createQuerySet']) {
      const make = device[maker].bind(device);
      device[maker] = (descriptor) => {
        const made = make(descriptor);
        const destroy = made.destroy.bind(made);
        made.destroy = () => live.delete(made) && destroy();
        live.add(made);
        return made;
      };
    }
    const x = scope(() => tensor([3, 1, 2]).cumsum(0).add(1));
    await profile(() => holds(x, [4, 5, 7]));
    ok(live.size > 0);
    x.dispose();
    emptyCache();
    same(live.size, 0);
  },
};
