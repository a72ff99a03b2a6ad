import * as tenrec from 'tenrec';
import { holds, logged, ok, range, seeded } from './support.js';

const { Generator, optim, Tensor, TensorError, tensor } = tenrec;
const CALLS_EACH = 60;

function cycle() {
  const list = [];
  list.push(list);
  return list;
}

function disposed() {
  const x = tensor([1]);
  x.dispose();
  return x;
}

const TENSORS = [
  () =>
    tensor([
      [1, -2],
      [3, 4],
    ]),
  () => tensor([1n, 0n]),
  () => tensor([true, false]),
  () => tensor(2, { requiresGrad: true }),
  () => tensor([]),
  () => tensor([[{ re: 1, im: -1 }]]),
  disposed,
];
const CONSTANTS = [
  undefined,
  null,
  true,
  0,
  1,
  -1,
  0.5,
  NaN,
  Infinity,
  2 ** 53,
  -(2n ** 70n),
  1n,
  '',
  'x',
  '::0',
  Symbol('s'),
];
const VALUES = [
  ...TENSORS,
  ...TENSORS,
  ...CONSTANTS.map((value) => () => value),
  ...[[], [2], [-1, 0.5], [[0], 'x'], [[0]], [null], [Symbol('s')]].map((list) => () => list),
  ...[
    {},
    { dim: 'x' },
    { dtype: 7 },
    { shape: 'x', dtype: 'int8' },
    { device: [] },
    { generator: {} },
    Object.create(null),
  ].map((options) => () => options),
  () => TENSORS.slice(0, 2).map((make) => make()),
  () => () => {},
  () => new Date(0),
  () => new Map(),
  () => new Float32Array(2),
  () => new DataView(new ArrayBuffer(2)),
  () => new Generator(1),
  () => Object.create(Tensor.prototype),
  cycle,
];

/** Every function, class, method and accessor, as a name and a way to call it. */
function* callables(pick) {
  function* within(prefix, namespace) {
    for (const [name, item] of Object.entries(namespace)) {
      // Given a string, these would write a file.
      if (item === tenrec.io) continue;
      if (typeof item !== 'function') yield* within(`${prefix}${name}.`, item);
      else if (!/^[A-Z]/.test(name)) yield [prefix + name, item];
      else if (![TensorError, Tensor, optim.Optimizer].includes(item))
        yield [prefix + name, (...args) => new item(...args)];
    }
  }
  yield* within('', tenrec);
  const classes = [
    [Tensor, () => pick(TENSORS)()],
    [Generator, () => new Generator(1)],
    [optim.Optimizer, () => new optim.Adam([tensor([1], { requiresGrad: true })])],
  ];
  for (const [{ prototype }, instance] of classes) {
    for (const [name, { value, get, set }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      // `free` and the underscored names are wasm-bindgen's, and not in the package's types.
      if (/^(constructor$|free$|__)/.test(name)) continue;
      for (const method of [value, get, set].filter(Boolean)) {
        yield [`.${name}`, (...args) => method.apply(instance(), args)];
        yield [`.${name} of a stranger`, (...args) => method.apply(pick(VALUES)(), args)];
      }
    }
  }
}

export const misuse = {
  async 'any arguments give a result or a TensorError'() {
    const below = seeded(1);
    const pick = (list) => list[below(list.length)];
    const failures = new Map();
    let calls = 0;
    await logged(async () => {
      for (const [name, call] of callables(pick)) {
        for (let round = 0; round < CALLS_EACH; round++, calls++) {
          try {
            const result = await call(...range(below(5), () => pick(VALUES)()));
            if (result instanceof Tensor && result.numel() < 1000) await result.ready();
          } catch (error) {
            if (!(error instanceof TensorError)) failures.set(name, `${name}: ${error}`);
          }
        }
      }
    });
    ok(failures.size === 0, [...failures.values()].join('\n'));
    ok(calls > 500 * CALLS_EACH, `only ${calls} calls were made`);
    await holds(tensor([1]).add(1), [2]);
    return { calls };
  },
};
