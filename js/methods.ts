// Puts the methods on `Tensor`: the generated ones, and those that need JavaScript's own types.

import { checkNestable, flatten, isTypedArray, nest, TYPED_ARRAYS } from './arrays.ts';
import { tensor } from './create.ts';
import { withWebGpu } from './dawn.ts';
import { TensorError } from './error.ts';
import { text } from './generated/internal.ts';
import { accessors, methods } from './generated/methods.ts';
import { Tensor as Handle } from './generated/wasm.js';
import { isAlive, release } from './handles.ts';
import { scope } from './lifetime.ts';
import { checkLength } from './signature.ts';
import { Tensor } from './tensor.ts';
import type { Index, Operand, TypedArray } from './types.ts';

const isArray = (index: unknown) => Array.isArray(index) || isTypedArray(index);

/** A subscript's entry, with an array made a tensor beside `target`. */
function entry(op: string, target: Tensor, index: Index): Index {
  if (!isArray(index)) return index;
  checkReceiver(op, target);
  const { elements, shape, natural } = flatten(op, index);
  if (natural === 'complex64' || (elements instanceof Float64Array && !elements.every(Number.isInteger))) {
    throw new TensorError('dtype', op, 'an array of indices must hold integers or booleans');
  }
  const extreme = (value: number) => Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (elements instanceof Float64Array && elements.some(extreme))
    throw new TensorError('index', op, 'an index is out of range');
  return tensor(elements, { shape, dtype: natural === 'float32' ? 'int64' : natural, device: target.device });
}

/** The generated methods leave this check to Rust. */
function checkReceiver(op: string, receiver: unknown): void {
  if (!(receiver instanceof Handle)) throw new TensorError('argument', op, 'it must be called on a tensor');
}

const written = {
  get(this: Tensor, ...indices: Index[]): unknown {
    if (!indices.some(isArray)) return methods.get.call(this, indices);
    // A promise cannot leave a scope on its own.
    return scope(() => [
      methods.get.call(
        this,
        indices.map((index) => entry('get', this, index)),
      ),
    ])[0];
  },

  set(this: Tensor, indices: Index[], value: Operand): unknown {
    if (Array.isArray(indices)) checkLength('set', indices.length);
    if (!Array.isArray(indices) || !indices.some(isArray)) return methods.set.call(this, indices, value);
    return scope(() =>
      methods.set.call(
        this,
        indices.map((index) => entry('set', this, index)),
        value,
      ),
    );
  },

  async data(this: Tensor): Promise<TypedArray> {
    checkReceiver('data', this);
    const { dtype } = this;
    const half = dtype === 'float16' || dtype === 'bfloat16';
    const [bytes] = half ? scope(() => [this.float().bytes()] as const) : [this.bytes()];
    return new TYPED_ARRAYS[half ? 'float32' : dtype === 'bool' ? 'uint8' : dtype](
      (await bytes).buffer as ArrayBuffer,
    );
  },

  async toArray(this: Tensor): Promise<unknown> {
    checkReceiver('toArray', this);
    const { shape, dtype } = this;
    checkNestable('toArray', shape, dtype);
    return nest(await this.data(), shape, dtype);
  },

  toDevice(this: Tensor, ...args: unknown[]): unknown {
    const move = () => methods.toDevice.apply(this, args) as Promise<Tensor>;
    const [device] = args as [{ device?: unknown } | undefined];
    return (device?.device ?? device) === 'gpu' ? withWebGpu('toDevice', move) : move();
  },

  async print(this: Tensor): Promise<void> {
    console.log(await text(this));
  },

  dispose(this: Handle): void {
    checkReceiver('dispose', this);
    release(this);
  },
};

const symbols = {
  [Symbol.dispose ?? Symbol.for('Symbol.dispose')]: written.dispose,
  [Symbol.for('nodejs.util.inspect.custom')](this: Tensor): string {
    return isAlive(this as unknown as Handle) ? this.toString() : 'tensor(<disposed>)';
  },
};

Object.assign(Tensor.prototype, methods, written, symbols);
Object.defineProperties(Tensor.prototype, accessors);
