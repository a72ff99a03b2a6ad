import * as tenrec from 'tenrec';
import { holds, logged, ok, same } from '../support.ts';
import { type Callable, Search } from './search.ts';
import { type Make, TENSORS } from './values.ts';

const { io, optim, profiler, Tensor, TensorError, tensor } = tenrec;
const NOT_FOR_NEW: unknown[] = [TensorError, Tensor, optim.Optimizer, optim.lrScheduler.LRScheduler];

function* functionsIn(namespace: object, prefix = ''): Generator<[string, Callable]> {
  for (const [name, item] of Object.entries(namespace)) {
    if (typeof item !== 'function') yield* functionsIn(item, `${prefix}${name}.`);
    // A string would be a file to write, or an address to fetch.
    else if (namespace === io)
      yield [prefix + name, (...args) => item(...args.map((arg) => (typeof arg === 'string' ? 0 : arg)))];
    else if (!/^[A-Z]/.test(name)) yield [prefix + name, item];
    else if (!NOT_FOR_NEW.includes(item)) yield [prefix + name, (...args) => new item(...args)];
  }
}

/** Its methods and accessors, and those that it inherits. */
function* methodsOf(instance: object): Generator<[string, Callable]> {
  const prototype = Object.getPrototypeOf(instance);
  if (prototype === Object.prototype) return;
  for (const [name, { value, get, set }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    // These are protected or wasm-bindgen's, and not in the package's types.
    if (/^(constructor$|free$|run$|__)/.test(name)) continue;
    for (const method of [value, get, set].filter(Boolean)) yield [name, method];
  }
  yield* methodsOf(prototype);
}

async function misuseEverything(rounds: number, mostRefused: number) {
  const [search, explored] = [new Search(rounds), new Set<Callable>()];
  const exploreMethods = async (owner: string, instances: Make[]) => {
    for (const [name, method] of methodsOf(instances[0]?.() as object)) {
      // Layers share a `forward`, and optimisers and schedules a `step`, but not what those do.
      if (explored.has(method) && name !== 'forward' && name !== 'step') continue;
      explored.add(method);
      await search.explore(`${owner}.${name}`, (...args) => method.apply(search.pick(instances)(), args));
    }
  };
  // Stack traces would take most of the time.
  Error.stackTraceLimit = 0;
  await logged(async () => {
    for (const [name, callable] of functionsIn(tenrec)) {
      const instances = await search.explore(name, callable);
      if (/(^|\.)[A-Z]\w*$/.test(name) && name !== 'nn.Parameter' && instances.length > 0)
        await exploreMethods(name, instances);
    }
    // The first argument is the receiver, which may be a stranger.
    for (const [name, method] of methodsOf(tensor(0)))
      await search.explore(
        `Tensor.${name}`,
        (receiver, ...args) => method.apply(receiver, args),
        TENSORS.slice(2, 3),
      );
  });
  await profiler.stop();
  const { calls, failures, neverAccepted } = search;
  ok(failures.size === 0, [...failures.values()].join('\n'));
  ok(calls > 1000 * rounds, `only ${calls} calls were made`);
  ok(neverAccepted.length < mostRefused, `too many never got past their checks: ${neverAccepted}`);
  await holds(tensor([1]).add(1), [2]);
  return { calls, neverAccepted };
}

export const misuse = {
  'any arguments give a result or a TensorError': () => misuseEverything(30, 120),
};

export const longMisuse = {
  'any arguments give a result or a TensorError': () => misuseEverything(400, 50),
};

/** The lanes share their other checks, and on a GPU each accepted call would compile a shader. */
export const gpuMisuse = {
  async 'any arguments to what needs a GPU give a result or a TensorError'() {
    const { customKernel, draw, fromGpuBuffer, fromImage, gpuDevice, toGpuBuffer } = tenrec;
    const search = new Search(100);
    const [canvas, image] = [() => new OffscreenCanvas(2, 2), () => tensor([[0, 1]])];
    const buffer = () => gpuDevice().createBuffer({ size: 16, usage: GPUBufferUsage.COPY_SRC });
    const code = `@group(0) @binding(0) var<storage, read> x: array<f32>;
      @group(0) @binding(1) var<storage, read_write> y: array<f32>;
      @compute @workgroup_size(1) fn main() { y[0] = x[0]; }`;
    const kernel = { code, inputs: ['float32'], workgroups: () => 1, gradient: (g: unknown) => g };
    await search.explore('fromGpuBuffer', fromGpuBuffer, [buffer, () => ({ shape: [2] })]);
    await search.explore('toGpuBuffer', toGpuBuffer, [image]);
    await search.explore('fromImage', fromImage, [() => canvas().getContext('2d').canvas]);
    await search.explore('draw', draw, [image, canvas]);
    await search.explore('customKernel', customKernel, [() => kernel]);
    for (const name of [...Object.keys(kernel), 'output', 'shape'])
      await search.explore(`customKernel's ${name}`, (value) => customKernel({ ...kernel, [name]: value }), [
        () => kernel[name],
      ]);
    ok(search.failures.size === 0, [...search.failures.values()].join('\n'));
    same(search.neverAccepted, []);
    await holds(tensor([1]).add(1), [2]);
  },
};
