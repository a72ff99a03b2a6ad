import * as tenrec from 'tenrec';
import { holds, logged, ok } from '../support.js';
import { type Callable, Search } from './search.js';
import { type Make, TENSORS } from './values.js';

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

async function misuseEverything(rounds: number) {
  const [search, explored] = [new Search(rounds), new Set<Callable>()];
  const exploreMethods = async (owner: string, instances: Make[]) => {
    for (const [name, method] of methodsOf(instances[0]?.() as object)) {
      // Layers share a `forward`, and optimisers and schedules a `step`, but not what those do.
      if (explored.has(method) && name !== 'forward' && name !== 'step') continue;
      explored.add(method);
      await search.explore(`${owner}.${name}`, (...args) => method.apply(search.pick(instances)(), args));
    }
  };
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
  ok(neverAccepted.length < 30, `too many never got past their checks: ${neverAccepted}`);
  await holds(tensor([1]).add(1), [2]);
  return { calls, neverAccepted };
}

export const misuse = {
  'any arguments give a result or a TensorError': () => misuseEverything(60),
};

export const longMisuse = {
  'any arguments give a result or a TensorError': (device: string) =>
    misuseEverything(device === 'gpu' ? 20 : 2000),
};
