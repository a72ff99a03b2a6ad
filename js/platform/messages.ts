// Tensors between workers. Each worker has a memory of its own, so what crosses is a copy of the data.

import { bytesOf } from '../arrays.ts';
import { fromBytes } from '../create.ts';
import { named, TensorError } from '../error.ts';
import { checkOptions, checkTensor } from '../signature.ts';
import type { Tensor } from '../tensor.ts';
import type { CreateOptions, DTypeName } from '../types.ts';

/** Plain data for `postMessage`, which can transfer its `buffer`. */
export interface TensorMessage {
  shape: number[];
  dtype: DTypeName;
  buffer: ArrayBuffer;
}

/** A tensor's data, for `fromMessage` in another worker. */
export async function toMessage(source: Tensor): Promise<TensorMessage> {
  checkTensor('toMessage', source);
  return { shape: source.shape, dtype: source.dtype, buffer: (await source.bytes()).buffer as ArrayBuffer };
}

/** The tensor that `toMessage` was given. */
export function fromMessage(
  message: TensorMessage,
  options?: Pick<CreateOptions, 'device' | 'requiresGrad'>,
): Tensor {
  const op = 'fromMessage';
  const { shape, dtype, buffer } = Object(message) as TensorMessage;
  const placement = checkOptions(op, options, ['device', 'requiresGrad']);
  if (!(buffer instanceof ArrayBuffer)) throw new TensorError('argument', op, 'it takes what toMessage gave');
  const bytes = bytesOf(op, buffer);
  return named(op, () => fromBytes(bytes, { shape, dtype, ...placement }));
}
