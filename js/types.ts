import type { Tensor } from './tensor.ts';

/** The type of a tensor's elements. */
export type DTypeName =
  | 'bool'
  | `${'int' | 'uint'}${8 | 16 | 32 | 64}`
  | `float${16 | 32 | 64}`
  | 'bfloat16'
  | `complex${64 | 128}`;

/** A dtype by its name or an alias. */
export type DType =
  | DTypeName
  | 'float'
  | 'double'
  | 'half'
  | 'short'
  | 'int'
  | 'long'
  | `fp${16 | 32 | 64}`
  | 'bf16'
  | 'cfloat'
  | 'cdouble';

export type Device = 'cpu' | 'gpu';

export interface Complex {
  readonly re: number;
  readonly im: number;
}

/** A number with no dtype of its own. A whole one counts as an integer. */
export type Scalar = number | bigint | boolean | Complex;

export type Operand = Tensor | Scalar;

/** An array, or one item that stands for an array of it alone. */
export type List<T> = readonly T[] | Exclude<T, null>;

export type Nested<T> = T | readonly Nested<T>[];

export type TypedArray =
  | Uint8Array
  | Uint8ClampedArray
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigUint64Array
  | BigInt64Array
  | Float32Array
  | Float64Array;

/** One entry of a subscript: a position, a slice such as `'1:-1'`, `'...'`, `null` for a new dimension, indices or a mask. */
export type Index = number | bigint | string | null | Tensor | readonly Nested<Scalar>[] | TypedArray;

/** What a subscript gives. With a mask that is a promise, and a tensor's type does not tell whether it is one. */
export type Subscripted<I extends readonly Index[]> = [
  Extract<I[number], Tensor | readonly Nested<boolean>[]>,
] extends [never]
  ? Tensor
  : Tensor | Promise<Tensor>;

/** Where and how a new tensor is made. */
export interface CreateOptions {
  shape?: readonly number[];
  dtype?: DType;
  device?: Device;
  requiresGrad?: boolean;
}

/** What a device has done so far, and the memory that it holds now. */
export interface Stats {
  kernels: number;
  compiles: number;
  submits: number;
  buffers: number;
  bytesInUse: number;
  bytesCached: number;
  peakBytes: number;
}

/** What a device is made of. `reason` says why it is the default one, if it is. */
export type DeviceInfo = { reason: string | null } & (
  | { device: 'cpu'; simd: 'simd128' | 'relaxed-simd'; threads: number }
  | {
      device: 'gpu';
      adapter: { name: string; backend: string; software: boolean };
      features: string[];
      limits: { maxTensorBytes: number; maxBufferBytes: number; maxKernelBuffers: number };
    }
);

/** One kernel that ran while a device was being profiled. */
export interface KernelProfile {
  name: string;
  /** The total size of the buffers that it read and wrote. */
  bytes: number;
  /** `null` on a GPU without timestamp queries. */
  ms: number | null;
  /** The source of its shader, or `null` on the CPU. */
  wgsl: string | null;
}
