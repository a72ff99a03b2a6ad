// Between JavaScript's arrays and rows of elements.

import { TensorError } from './error.ts';
import type { Complex, DTypeName, Nested, Scalar, TypedArray } from './types.ts';

const MAX_RANK = 64;
/** As many as fit in wasm's memory twice over, as float64. */
const MAX_WRITTEN_OUT = 1 << 27;
/** About as many numbers as the smallest heaps hold. A full heap ends the page or process, with no error to catch. */
const MAX_NESTED = 1 << 26;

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

/** The bytes of a buffer, or of a view of one. */
export function bytesOf(op: string, data: ArrayBufferView | ArrayBufferLike): Uint8Array {
  try {
    return ArrayBuffer.isView(data)
      ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
      : new Uint8Array(data);
  } catch (cause) {
    throw new TensorError('argument', op, 'the buffer is detached, as by a transfer to a worker', { cause });
  }
}

/** A new typed array. */
export function allocate<T>(op: string, Type: new (length: number) => T, length: number): T {
  try {
    return new Type(length);
  } catch (cause) {
    throw new TensorError('out-of-memory', op, `no room for an array of ${length} elements`, { cause });
  }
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

export function isComplex(value: unknown): value is Complex {
  return typeof (value as Complex | null)?.re === 'number' && typeof (value as Complex).im === 'number';
}

/** How many arrays it takes to nest elements in a shape. */
const rowsOf = (shape: readonly number[]) => shape.reduceRight((inner, size) => 1 + size * inner, 0);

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
  if (Math.max(count, rowsOf(shape)) > MAX_WRITTEN_OUT)
    throw new TensorError('limit', op, `nested arrays of shape [${shape}] are too large; use a typed array`);

  const numbers = allocate(op, Float64Array, count);
  /** The low 64 bits of each bigint, which a number may have rounded. */
  let bits: BigUint64Array | undefined;
  let pairs: Float64Array | undefined;
  let [next, booleans, least, greatest] = [0, 0, Infinity, -Infinity];
  let [leastBigint, greatestBigint] = [0n, 0n];
  const visit = (item: unknown, dim: number): void => {
    if (dim < shape.length && isRow(item) && item.length === shape[dim]) {
      if (item.length === 0 && isTypedArray(item)) bytesOf(op, item);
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
    else if (typeof item === 'bigint') {
      bits ??= allocate(op, BigUint64Array, count);
      bits[next] = item;
      if (item < leastBigint) leastBigint = item;
      if (item > greatestBigint) greatestBigint = item;
    } else if (typeof item !== 'number') {
      if (isComplex(item)) {
        pairs ??= allocate(op, Float64Array, 2 * count);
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
    if (typeof item === 'bigint') return;
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
  };
  visit(data, 0);

  if (pairs) {
    for (let index = 0; index < count; index++) pairs[2 * index] = numbers[index] as number;
    return { elements: pairs, shape, natural: 'complex64', extremes: [] };
  }
  const extremes = least > greatest ? [] : [least, greatest];
  if (!bits)
    return {
      elements: numbers,
      shape,
      natural: count > 0 && booleans === count ? 'bool' : 'float32',
      extremes,
    };
  const all = [...extremes, leastBigint, greatestBigint];
  if (numbers.every(Number.isInteger)) return exactly(op, numbers, bits, all.map(BigInt), shape);
  return { elements: numbers, shape, natural: 'float32', extremes: all.map(Number) };
}

/** Whole `numbers` as 64-bit integers, where `bits` already has those that were bigints. */
function exactly(
  op: string,
  numbers: Float64Array,
  bits: BigUint64Array,
  extremes: bigint[],
  shape: number[],
): Flattened {
  const signed = extremes.every((value) => value === BigInt.asIntN(64, value));
  if (!signed && extremes.some((value) => value !== BigInt.asUintN(64, value))) {
    const sorted = extremes.sort((a, b) => (a < b ? -1 : 1));
    throw new TensorError(
      'argument',
      op,
      `integers from ${sorted[0]} to ${sorted.at(-1)} do not fit in 64 bits`,
    );
  }
  numbers.forEach((value, index) => {
    bits[index] ||= BigInt(value);
  });
  return {
    elements: signed ? new BigInt64Array(bits.buffer) : bits,
    shape,
    natural: signed ? 'int64' : 'uint64',
    extremes,
  };
}

/** Refuses a tensor whose nested arrays might not fit in JavaScript's heap. */
export function checkNestable(op: string, shape: readonly number[], dtype: DTypeName): void {
  const count = shape.reduce((product, size) => product * size, dtype.startsWith('complex') ? 4 : 1);
  if (count + 2 * rowsOf(shape) > MAX_NESTED)
    throw new TensorError(
      'limit',
      op,
      `shape [${shape.join(', ')}] is too large for nested arrays; use data()`,
    );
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
