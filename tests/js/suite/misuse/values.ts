// What the misuse test passes. Each value is made anew for each call, which may change it or dispose of it.

import { arange, Generator, nn, ones, optim, Tensor, tensor, zeros } from 'tenrec';
import { detached, range } from '../support.ts';

export type Make = () => unknown;

function cyclic(container: Record<number, unknown>): unknown {
  container[0] = container;
  return container;
}

function disposed<T extends { dispose(): void }>(item: T): T {
  item.dispose();
  return item;
}

const cube = (rank: number) => arange(1, 2 ** rank + 1).reshape(range(rank, () => 2));
const indices = (rank: number) => cube(rank).long().remainder(2);
const optimizer = () => new optim.Adam([cube(1).requiresGrad_()]);
const constants = (values: unknown[]): Make[] => values.map((value) => () => value);

/** The tensors that most operations accept. */
const PLAUSIBLE: Make[] = [
  ...range(6, (rank) => () => cube(rank)),
  ...range(
    4,
    (rank) => () =>
      cube(rank + 1)
        .requiresGrad_()
        .mul(0.01),
  ),
  ...range(2, (rank) => () => indices(rank + 1)),
  ...range(2, (rank) => () => indices(rank + 1).bool()),
];

export const TENSORS: Make[] = [
  ...PLAUSIBLE,
  () => cube(2).T.requiresGrad_(),
  () => cube(2).mm(cube(2).T).double(),
  () => cube(2).cfloat(),
  () => cube(2).half(),
  () => cube(2).byte(),
  () => cube(2).char(),
  () => ones([1]).expand([3, 3]),
  () => tensor([NaN, -Infinity]),
  () => tensor([-1n, 2n ** 62n]),
  () => new Generator(1).getState(),
  () => zeros([0]),
  () => zeros([2, 0, 2]),
  () => zeros([0, 2 ** 31 - 1]),
  () => zeros([2 ** 30, 0]),
  () => ones(range(64, () => 1)),
  () => disposed(cube(1)),
];

const SIZES = [0, 1, 2, -1];
const ODD_NUMBERS = [
  -0,
  -3,
  4,
  0.5,
  -1.5,
  NaN,
  Infinity,
  2 ** 31 - 1,
  -(2 ** 31),
  2 ** 32 - 1,
  2 ** 53,
  1e300,
];
const WORDS = [
  'sum',
  'none',
  'max',
  'reflect',
  'same',
  'bilinear',
  'relu',
  'ortho',
  'cpu',
  'float64',
  'int64',
  'bool',
];

const OBJECTS: Make[] = [
  () => () => 1,
  () =>
    (...inputs: Tensor[]) =>
      inputs[0],
  () => (input: Tensor) => ({ value: input, gradient: () => 'x' }),
  () => Promise.resolve(1),
  () => new Date(0),
  () => new Map([[1, cube(1)]]),
  () => new Set([cube(1)]),
  () => new Blob(['x']),
  () => new Generator(1),
  () => Object.create(Tensor.prototype),
  () => Object.create(null),
  () => ({ weight: cube(2), bias: cube(1) }),
  () => ({ state: new Generator(1).getState() }),
  () => ({ params: [cube(1)], lr: 0.5 }),
  () => ({ model: new nn.Linear(2, 2), optimizer: optimizer() }),
  () => ({ data: new Uint8Array(4), width: 1, height: 1 }),
  () => ({ data: detached(new Uint8Array(4)), width: 1.5, height: Symbol('s') }),
  () => ({ shape: [2], dtype: 'int8', buffer: new ArrayBuffer(2) }),
  () => ({ shape: [2], dtype: 'int8', buffer: detached(new Uint8Array(2)).buffer }),
  () => ({ shape: [4], dtype: 'int8' }),
  () => cyclic({}),
  () => new nn.Linear(2, 2),
  () => disposed(new nn.Linear(2, 2)),
  () => [new nn.ReLU()],
  optimizer,
  () => [new optim.lrScheduler.ConstantLR(optimizer())],
];

/** What most parameters take. */
export const LIKELY: Make[] = [...PLAUSIBLE, ...constants([0, 1, 1, 2, 2, [2], [2, 2]]), optimizer];

export const VALUES: Make[] = [
  ...TENSORS,
  ...LIKELY,
  ...constants([...SIZES, ...SIZES, ...SIZES, ...ODD_NUMBERS, 1n, -(2n ** 70n), { re: 1, im: -1 }]),
  ...constants([
    undefined,
    null,
    true,
    false,
    Symbol('s'),
    ...WORDS,
    '',
    '::0',
    '1:',
    '...',
    'ij->ji',
    '\ud800',
  ]),
  ...constants([
    [],
    [2],
    [0, 1],
    [2, 2],
    [1, 1],
    [2, 2, 2],
    range(65, () => 1),
    [null],
    [Symbol('s')],
    Array(3),
  ]),
  ...constants(ODD_NUMBERS.slice(3).map((number) => [number, number])),
  ...constants([[[0]], [[0], [0, 1]], [[0], 'x'], [1n, 0.5], Array(2 ** 32 - 1)]),
  () => cyclic([]),
  () => [cube(2), cube(2)],
  () => [cube(1).requiresGrad_()],
  () => [indices(1), null],
  () => [indices(1).bool()],
  () => [indices(1)],
  () => [disposed(cube(1))],
  () => new Uint8Array(4),
  () => new Float32Array(2),
  () => new DataView(new ArrayBuffer(2)),
  () => detached(new Float32Array(2)),
  () => detached(new DataView(new ArrayBuffer(2))),
  () => detached(new Uint8Array(2)).buffer,
  () => [detached(new Int32Array(2))],
  ...OBJECTS,
];
