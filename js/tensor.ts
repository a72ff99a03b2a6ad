import type { Methods } from './generated/methods.ts';
import { Tensor as Handle } from './generated/wasm.js';
import type { Nested, Scalar, TypedArray } from './types.ts';

/** An n-dimensional array on a device. Make one with `tensor`, `zeros`, `randn` and their kin. */
export interface Tensor extends Methods, Disposable {
  /** A copy of its elements in row-major order. Halves give a `Float32Array`, bools a `Uint8Array`, and complex numbers their two parts in turn. */
  data(): Promise<TypedArray>;
  /** A copy of its elements as nested arrays. An integer is a number if it fits one exactly, and otherwise a bigint. */
  toArray(): Promise<Nested<number | bigint | boolean>>;
  /** For a complex tensor, `T` is `Complex`. */
  toArray<T extends Scalar>(): Promise<Nested<T>>;
  /** Its only element. An integer is a number if it fits one exactly, and otherwise a bigint. */
  item(): Promise<number>;
  /** For a complex tensor, `T` is `Complex`. */
  item<T extends Scalar>(): Promise<T>;
  /** Logs it as NumPy would print it. */
  print(): Promise<void>;
  /** Releases this handle. Views, gradients and optimisers keep what they need. It is safe to repeat. */
  dispose(): void;
}

export const Tensor = Handle as unknown as (abstract new () => Tensor) & { prototype: Tensor };
// The bundler gives the class another name, to tell it from this constant.
Object.defineProperty(Handle, 'name', { value: 'Tensor' });
