// Matches a call's arguments, some of which may be named in a final object, to an operation's parameters.

import { bytesOf, isComplex, isTypedArray } from './arrays.ts';
import { TensorError } from './error.ts';
import { Tensor } from './tensor.ts';

export interface Signature {
  /** In order, the positional ones first. */
  readonly params: readonly string[];
  /** A letter for each positional parameter: a `T`ensor, a `N`umber, `R`equired, `O`ptional, or `0` for only null. */
  readonly needs: string;
}

const NUMPY_NAMES: Record<string, string> = { axis: 'dim', keepdims: 'keepdim' };

export function isOptions(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  if (isComplex(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // This also holds for an object from another realm.
  return prototype === null || (Object.getPrototypeOf(prototype) === null && !(value instanceof Tensor));
}

/** One argument for each parameter, or what is wrong. */
export function arrange({ params, needs }: Signature, given: readonly unknown[]): unknown[] | string {
  const args = [...given];
  while (args.length > 0 && args.at(-1) === undefined) args.pop();
  const options = isOptions(args.at(-1)) ? (args.pop() as Record<string, unknown>) : {};
  if (args.length > needs.length) {
    return `too many arguments for (${params.slice(0, needs.length).join(', ')}); lists go in an array, and options in a final object`;
  }
  for (const [key, value] of Object.entries(options)) {
    const index = params.indexOf(Object.hasOwn(NUMPY_NAMES, key) ? (NUMPY_NAMES[key] as string) : key);
    if (index < 0)
      return `there is no option ${JSON.stringify(key)}; the parameters are ${params.join(', ')}`;
    if (value === undefined) continue;
    if (args[index] !== undefined) return `${params[index]} is given twice`;
    args[index] = value;
  }
  return args;
}

/** Whether arranged arguments are of the kinds that tell one overload from another. */
export function suits({ needs }: Signature, args: readonly unknown[]): boolean {
  return [...needs].every((need, index) => {
    const arg = args[index];
    if (need === 'T') return arg instanceof Tensor;
    if (need === 'N') return ['number', 'bigint', 'boolean'].includes(typeof arg) || isComplex(arg);
    return need === 'O' || (need === '0') === (arg === undefined || arg === null);
  });
}

/** The options of a function that is written in TypeScript, once checked for unknown names. */
export function checkOptions<T extends object>(
  op: string,
  options: T | null | undefined,
  names: readonly (keyof T & string)[],
): Partial<T> {
  if (options === undefined || options === null) return {};
  const problem = isOptions(options)
    ? arrange({ params: names, needs: '' }, [options])
    : 'the options must be an object';
  if (typeof problem === 'string') throw new TensorError('argument', op, problem);
  return options;
}

/** A last argument that is given either as it is, or under its name in an object. */
export function flagOf(op: string, name: string, given: unknown): boolean | undefined {
  return typeof given === 'boolean'
    ? given
    : checkOptions(op, given as Record<string, boolean>, [name])[name];
}

export function checkTensor(op: string, value: unknown): void {
  if (!(value instanceof Tensor)) throw new TensorError('argument', op, 'it takes a tensor');
}

export function checkFunction(op: string, value: unknown): void {
  if (typeof value !== 'function')
    throw new TensorError('argument', op, `it takes a function, not this ${typeof value}`);
}

/** The most items in one argument, with those of the lists within it. */
const MAX_LIST = 1 << 22;

export function checkLength(op: string, length: number): void {
  if (length > MAX_LIST)
    throw new TensorError('limit', op, `a list of ${length} items or more is past the limit of ${MAX_LIST}`);
}

/** The items of an array or any other iterable object, which may have no end. Anything else gives `undefined`. */
export function itemsOf(op: string, value: unknown): unknown[] | undefined {
  if (typeof value !== 'object' || value === null || !(Symbol.iterator in value)) return undefined;
  if (Array.isArray(value)) checkLength(op, value.length);
  if (isTypedArray(value)) bytesOf(op, value);
  const items: unknown[] = [];
  for (const item of value as Iterable<unknown>) checkLength(op, items.push(item));
  return items;
}
