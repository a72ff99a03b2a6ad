// Between JavaScript's arrays and rows of elements.

import { TensorError } from './error.js';
import type { Complex, DTypeName, Nested, Scalar, TypedArray } from './types.js';

const MAX_RANK = 64;
/** As many as fit in wasm's memory twice over, as float64. */
const MAX_WRITTEN_OUT = 1 << 27;

export const TYPED_ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
} as const;

export function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

/** `Uint8ClampedArray` gives uint8, `BigInt64Array` int64, and so on. */
export function dtypeOf(array: TypedArray): DTypeName {
  return array[Symbol.toStringTag].replace(/Big|Clamped|Array/g, '').toLowerCase() as DTypeName;
}

export function bytesOf(array: ArrayBufferView): Uint8Array {
  // A view of a detached buffer cannot be made.
  return array.byteLength === 0
    ? new Uint8Array()
    : new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

export interface Flattened {
  /** Of complex numbers, the two parts in turn. */
  elements: TypedArray;
  shape: number[];
  /** The dtype that the elements suggest. */
  natural: DTypeName;
  /** The least and the greatest, and NaN if there is one. */
  extremes: Scalar[];
}

const isRow = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || isTypedArray(value);

function isComplex(value: unknown): value is Complex {
  return typeof (value as Complex | null)?.re === 'number' && typeof (value as Complex).im === 'number';
}

/** The numbers in nested arrays, in a typed array that holds them all exactly. */
export function flatten(op: string, data: unknown): Flattened {
  const shape: number[] = [];
  for (let row = data; isRow(row); row = row[0]) {
    if (shape.push(row.length) > MAX_RANK)
      throw new TensorError(
        'limit',
        op,
        `the arrays are nested more than ${MAX_RANK} deep, or contain themselves`,
      );
  }
  const count = shape.reduce((product, size) => product * size, 1);
  if (count > MAX_WRITTEN_OUT)
    throw new TensorError('limit', op, `nested arrays of shape [${shape}] are too large; use a typed array`);

  const numbers = new Float64Array(count);
  const bigints = new Map<number, bigint>();
  let pairs: Float64Array | undefined;
  let [next, booleans, least, greatest] = [0, 0, Infinity, -Infinity];
  const visit = (item: unknown, dim: number): void => {
    if (dim < shape.length && isRow(item) && item.length === shape[dim]) {
      for (let index = 0; index < item.length; index++) visit(item[index], dim + 1);
      return;
    }
    if (dim < shape.length || isRow(item))
      throw new TensorError(
        'shape',
        op,
        `the arrays are ragged: they do not all have shape [${shape.join(', ')}]`,
      );
    if (typeof item === 'boolean') booleans++;
    else if (typeof item === 'bigint') bigints.set(next, item);
    else if (typeof item !== 'number') {
      if (isComplex(item)) {
        pairs ??= new Float64Array(2 * count);
        pairs[2 * next + 1] = item.im;
        numbers[next++] = item.re;
        return;
      }
      throw new TensorError(
        'argument',
        op,
        `elements must be numbers, bigints or booleans, not ${item === null ? 'null' : `this ${typeof item}`}; tensors are joined with stack()`,
      );
    }
    const value = Number(item);
    numbers[next++] = value;
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
  };
  visit(data, 0);

  if (pairs) {
    for (let index = 0; index < count; index++) pairs[2 * index] = numbers[index] as number;
    return { elements: pairs, shape, natural: 'complex64', extremes: [] };
  }
  if (bigints.size > 0 && numbers.every(Number.isInteger)) return exactly(op, numbers, bigints, shape);
  const natural = count > 0 && booleans === count ? 'bool' : 'float32';
  return { elements: numbers, shape, natural, extremes: count > 0 ? [least, greatest] : [] };
}

function exactly(
  op: string,
  numbers: Float64Array,
  bigints: Map<number, bigint>,
  shape: number[],
): Flattened {
  const values = Array.from(numbers, (value, index) => bigints.get(index) ?? BigInt(value));
  let [least = 0n, greatest = 0n] = values;
  for (const value of values) {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  const extremes = [least, greatest];
  const signed = extremes.every((value) => value === BigInt.asIntN(64, value));
  if (!signed && extremes.some((value) => value !== BigInt.asUintN(64, value))) {
    throw new TensorError('argument', op, `integers from ${extremes.join(' to ')} do not fit in 64 bits`);
  }
  return {
    elements: new (signed ? BigInt64Array : BigUint64Array)(values),
    shape,
    natural: signed ? 'int64' : 'uint64',
    extremes,
  };
}

/** Row-major elements as nested arrays. */
export function nest(elements: TypedArray, shape: readonly number[], dtype: DTypeName): Nested<Scalar> {
  const complex = dtype.startsWith('complex');
  let next = 0;
  const build = (dim: number): Nested<Scalar> => {
    if (dim < shape.length) return Array.from({ length: shape[dim] as number }, () => build(dim + 1));
    const value = elements[next++] as number | bigint;
    if (complex) return { re: value as number, im: elements[next++] as number };
    if (dtype === 'bool') return value !== 0;
    return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  };
  return build(0);
}
