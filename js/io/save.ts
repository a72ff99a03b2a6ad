import { TensorError } from '../error.ts';
import * as internal from '../generated/internal.ts';
import { checkOptions, isOptions } from '../signature.ts';
import { Tensor } from '../tensor.ts';
import { save, type Target } from './sink.ts';

export type Tensors = Readonly<Record<string, Tensor>> | ReadonlyMap<string, Tensor>;

export interface SaveOptions {
  /** Text to keep in the file's header. */
  metadata?: Readonly<Record<string, string>>;
}

/** The names and the values of an object or a map, whose values must all pass `is`. */
function columns<T>(
  op: string,
  what: string,
  named: unknown,
  is: (value: unknown) => boolean,
): [string[], T[]] {
  if (!(named instanceof Map || isOptions(named)))
    throw new TensorError('argument', op, `it takes an object whose values are each ${what}`);
  const pairs: [string, T][] = named instanceof Map ? [...named] : Object.entries(named);
  const stray = pairs.find(([, value]) => !is(value));
  if (stray) throw new TensorError('argument', op, `"${String(stray[0])}" is not ${what}`);
  return [pairs.map(([name]) => name), pairs.map(([, value]) => value)];
}

export const tensorColumns = (op: string, tensors: unknown) =>
  columns<Tensor>(op, 'a tensor', tensors, (value) => value instanceof Tensor);

/** The target and the metadata in the last two arguments of a call, either of which may be left out. */
export function targetAndMetadata(op: string, [first, second]: unknown[]) {
  const [target, options] = isOptions(first) && second === undefined ? [undefined, first] : [first, second];
  const { metadata } = checkOptions(op, options as SaveOptions, ['metadata']);
  const texts = columns<string>(op, 'a string', metadata ?? {}, (value) => typeof value === 'string');
  return [target as Target | undefined, texts] as const;
}

/** Saves tensors, as they are at this call, in the safetensors format. With no target, it gives the bytes. */
export function saveSafetensors(tensors: Tensors, options?: SaveOptions): Promise<Uint8Array<ArrayBuffer>>;
export function saveSafetensors(tensors: Tensors, target: Target, options?: SaveOptions): Promise<void>;
export async function saveSafetensors(tensors: Tensors, ...rest: unknown[]): Promise<unknown> {
  const op = 'saveSafetensors';
  const [target, metadata] = targetAndMetadata(op, rest);
  return save(op, target, (write) =>
    internal.saveSafetensors(write, ...tensorColumns(op, tensors), ...metadata),
  );
}

/** Saves a tensor, as it is at this call, as a NumPy `.npy` file. With no target, it gives the bytes. */
export function saveNpy(tensor: Tensor): Promise<Uint8Array<ArrayBuffer>>;
export function saveNpy(tensor: Tensor, target: Target): Promise<void>;
export function saveNpy(tensor: Tensor, target?: Target): Promise<unknown> {
  return save('saveNpy', target, (write) => internal.saveNpy(write, tensor));
}

/** Saves tensors, as they are at this call, as an uncompressed NumPy `.npz` file. With no target, it gives the bytes. */
export function saveNpz(tensors: Tensors): Promise<Uint8Array<ArrayBuffer>>;
export function saveNpz(tensors: Tensors, target: Target): Promise<void>;
export function saveNpz(tensors: Tensors, target?: Target): Promise<unknown> {
  return save('saveNpz', target, (write) => internal.saveNpz(write, ...tensorColumns('saveNpz', tensors)));
}
