// The one way from JavaScript into Rust: push the arguments, and run an entry of the binding table.

import { TensorError, translate } from './error.ts';
import { hurried } from './firefox.ts';
import * as wasm from './generated/wasm.js';
import { isAlive, track } from './handles.ts';
import { paced } from './pace.ts';
import { arrange, checkLength, isOptions, type Signature, suits } from './signature.ts';
import type { Tensor } from './tensor.ts';

export interface Operation extends Signature {
  /** Its place in the table. */
  readonly entry: number;
  readonly name: string;
  readonly gives: 'tensor' | 'value' | 'this' | 'in place' | 'promise' | 'promise of this';
  /** Other forms, which are tried first. */
  readonly overloads: readonly Operation[] | null;
}

/** No parameter is nested deeper, so this also stops at a cycle. */
const MAX_DEPTH = 3;
/** What an item and a character may come to in Rust, with their copies and what an operation makes of them. */
const [ITEM_BYTES, CHARACTER_BYTES] = [256, 16];
/** Rust keeps room for far more than this. */
const UNCHECKED_BYTES = 1 << 16;

/** The key under which a generator or an optimiser holds its Rust side. */
export const RESOURCE = Symbol('resource');

let loaded = false;

export function markLoaded(): void {
  loaded = true;
}

/** The items so far in the argument that is being pushed. */
let items = 0;

function checkRoom(op: string, bytes: number): void {
  if (bytes > UNCHECKED_BYTES && !wasm.hasRoom(bytes))
    throw new TensorError('out-of-memory', op, 'there is no room for so long an argument');
}

function push(op: string, value: unknown, depth: number): void {
  if (value instanceof wasm.Tensor) {
    if (!isAlive(value))
      throw new TensorError(
        'disposed',
        op,
        'a tensor is used after it was disposed, or after its scope ended',
      );
    wasm.pushTensor(value);
  } else if (typeof value === 'number') wasm.pushNumber(value);
  else if (value === undefined || value === null) wasm.pushMissing();
  else if (typeof value === 'boolean') wasm.pushBool(value);
  else if (typeof value === 'string') {
    checkRoom(op, CHARACTER_BYTES * value.length);
    wasm.pushText(value);
  } else if (Array.isArray(value) && depth < MAX_DEPTH) {
    const { length } = value;
    items = depth === 0 ? length : items + length;
    checkLength(op, items);
    checkRoom(op, ITEM_BYTES * items);
    for (let index = 0; index < length; index++) push(op, value[index], depth + 1);
    wasm.pushList(length);
  } else {
    const resource = (value as { [RESOURCE]?: unknown })[RESOURCE];
    if (resource instanceof wasm.Resource) wasm.pushResource(resource);
    else wasm.pushOther(value);
  }
}

/** Wraps a function for Rust to call with tensors, and to take the result from. */
export function callback(op: string, body: (tensors: Tensor[]) => unknown): (tensors: Tensor[]) => void {
  return (tensors) => {
    const result = body(tensors);
    try {
      push(op, result, 0);
    } catch (thrown) {
      wasm.clearArgs();
      throw thrown;
    }
  };
}

function throwAnyFailure(): void {
  const failure: unknown = wasm.takeFailure();
  if (failure !== undefined) throw failure;
}

function finish(op: Operation, result: unknown, target: unknown): unknown {
  if (op.gives === 'this' || op.gives === 'in place') return target;
  if (!(result instanceof Promise))
    return op.gives === 'promise' ? paced(Promise.resolve(result)) : track(result);
  // A fault in the data keeps the name of the operation that met it.
  const translated = (thrown: unknown) => Promise.reject(translate(thrown));
  return paced(hurried(result).then(op.gives === 'promise of this' ? () => target : undefined, translated));
}

/** Runs `op` on arguments that are in order, after `receiver` if it is called as a method. */
function run(op: Operation, receiver: unknown, args: readonly unknown[]): unknown {
  try {
    if (!loaded) throw new TensorError('init', op.name, 'await init() first');
    if (receiver !== undefined) push(op.name, receiver, 0);
    for (let index = 0; index < args.length; index++) push(op.name, args[index], 0);
    if (op.gives === 'tensor') return track(wasm.callForTensor(op.entry) ?? throwAnyFailure());
    const result: unknown =
      op.gives === 'in place' ? wasm.callInPlace(op.entry) : wasm.callForValue(op.entry);
    if (result === undefined) throwAnyFailure();
    return finish(op, result, receiver ?? args[0]);
  } catch (thrown) {
    if (loaded) wasm.clearArgs();
    return fail(op, translate(thrown, op));
  }
}

function fail(op: Operation, error: unknown): Promise<never> {
  if (op.gives.startsWith('promise')) return Promise.reject(error);
  throw error;
}

function invoke(op: Operation, receiver: unknown, args: readonly unknown[]): unknown {
  const count = args.length + (receiver === undefined ? 0 : 1);
  const last = args[args.length - 1];
  if (
    op.overloads === null &&
    count <= op.needs.length &&
    (last instanceof wasm.Tensor || !isOptions(last))
  ) {
    return run(op, receiver, args);
  }
  const given = receiver === undefined ? args : [receiver, ...args];
  for (const overload of op.overloads ?? []) {
    const arranged = arrange(overload, given);
    if (typeof arranged !== 'string' && suits(overload, arranged)) return run(overload, undefined, arranged);
  }
  const arranged = arrange(op, given);
  return typeof arranged === 'string'
    ? fail(op, new TensorError('argument', op.name, arranged))
    : run(op, undefined, arranged);
}

export function operation(
  entry: number,
  name: string,
  gives: Operation['gives'],
  params: string,
  needs: string,
  ...overloads: Operation[]
): Operation {
  return {
    entry,
    name,
    gives,
    params: params.split(' '),
    needs,
    overloads: overloads.length > 0 ? overloads : null,
  };
}

/** An elementwise operation, and its form that ends in an underscore. */
export function inPlace(op: Operation): [Operation, Operation] {
  const name = `${op.name}_`;
  return [
    op,
    { ...op, name, gives: 'in place', overloads: op.overloads?.map((form) => inPlace(form)[1]) ?? null },
  ];
}

/** An operation as a function. The generated code gives it its type. */
export function asFunction<T>(op: Operation): T {
  return ((...args: unknown[]) => invoke(op, undefined, args)) as T;
}

export function asMethod(op: Operation): (this: unknown, ...args: unknown[]) => unknown {
  return function (...args) {
    return invoke(op, this ?? null, args);
  };
}
