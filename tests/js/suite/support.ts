// Assertions and inputs that work in Node and in a browser alike.

import { scope, stats, TensorError, tensor } from 'tenrec';

const show = (value) =>
  JSON.stringify(value, (_, item) => {
    if (typeof item === 'bigint') return `${item}n`;
    if (Object.is(item, -0)) return '-0';
    if (item === undefined || (typeof item === 'number' && !Number.isFinite(item))) return `${item}`;
    return ArrayBuffer.isView(item) ? { [item.constructor.name]: [...item] } : item;
  });

export function ok(holds, message = 'the condition does not hold') {
  if (!holds) throw new Error(message);
}

/** Deep equality that tells bigints from numbers, zeros by sign, and typed arrays by type. */
export function same(actual, expected) {
  const [got, wanted] = [show(actual), show(expected)];
  ok(got === wanted, `expected ${wanted.slice(0, 400)}, but got ${got.slice(0, 400)}`);
}

export async function holds(tensor, expected, dtype = tensor.dtype) {
  same([await tensor.toArray(), tensor.dtype], [expected, dtype]);
}

/** Compares row-major elements, relatively where they are past one. */
export async function near(tensor, expected, tolerance = 1e-5) {
  const actual = await tensor.data();
  same(actual.length, expected.length);
  expected.forEach((value, index) => {
    if (!(Math.abs(actual[index] - value) <= tolerance * Math.max(1, Math.abs(value))))
      throw new Error(`element ${index} is ${actual[index]}, not ${value}`);
  });
}

function checkError(error, code, pattern) {
  ok(error instanceof TensorError, `expected a TensorError, but got ${error}`);
  ok(
    error.code === code && pattern.test(error.message),
    `expected ${code} ${pattern}, but got ${error.code} ${error}`,
  );
  return error;
}

export function throws(body, code, pattern = /./) {
  try {
    body();
  } catch (error) {
    return checkError(error, code, pattern);
  }
  return checkError('no error', code, pattern);
}

export async function rejects(promise, code, pattern = /./) {
  return checkError(
    await promise.then(
      () => 'no error',
      (error) => error,
    ),
    code,
    pattern,
  );
}

export const leaf = (values, dtype?) => tensor(values, { dtype, requiresGrad: true });
export const range = (length, item = (index) => index) => Array.from({ length }, (_, index) => item(index));
export const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** A source of integers below a bound, from Park and Miller's generator. */
export function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48271) % 0x7fffffff;
    return state % bound;
  };
}

/** Integers from -4 to 4, whose sums and products are exact in float32 in any order. */
export function smallIntegers(length, seed) {
  const below = seeded(seed);
  return range(length, () => below(9) - 4);
}

/** What `body` adds to the running totals of the default device. */
export async function cost(body) {
  const before = stats();
  await body();
  const after = stats();
  return Object.fromEntries(
    ['kernels', 'compiles', 'submits', 'buffers'].map((name) => [name, after[name] - before[name]]),
  );
}

/** The cost of the third run of `step`, which gives a tensor or none. It must compile nothing and create no buffer. */
export async function warmCost(step) {
  async function body() {
    const result = scope(step);
    await result?.ready();
    result?.dispose();
  }
  await body();
  await body();
  const warm = await cost(body);
  ok(warm.compiles === 0 && warm.buffers === 0, JSON.stringify(warm));
  return warm;
}

/** Runs `body` with `console.log` diverted, and gives the lines. */
export async function logged(body) {
  const { log } = console;
  const lines = [];
  console.log = (line) => lines.push(line);
  try {
    await body();
  } finally {
    console.log = log;
  }
  return lines;
}

/** A view whose buffer has been transferred away. */
export function detached<T extends ArrayBufferView>(view: T): T {
  structuredClone(view.buffer, { transfer: [view.buffer] });
  return view;
}
