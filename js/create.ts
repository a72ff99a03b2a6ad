import { bytesOf, dtypeOf, flatten, isTypedArray } from './arrays.ts';
import { named, TensorError } from './error.ts';
import { fromHost } from './generated/internal.ts';
import { checkOptions } from './signature.ts';
import type { Tensor } from './tensor.ts';
import type { CreateOptions, DType, Nested, Scalar, TypedArray } from './types.ts';

const OPTIONS = ['shape', 'dtype', 'device', 'requiresGrad'] as const;

/**
 * A tensor with a copy of a number, nested arrays or a typed array. A typed array keeps its type; otherwise
 * numbers give float32, bigints int64, booleans bool, and objects with `re` and `im` complex64.
 */
export function tensor(data: Nested<Scalar | TypedArray>, options?: CreateOptions): Tensor {
  const { shape, dtype, device, requiresGrad } = checkOptions('tensor', options, OPTIONS);
  const flat = isTypedArray(data)
    ? { elements: data, shape: [data.length], natural: dtypeOf(data), extremes: [] }
    : flatten('tensor', data);
  const { elements, natural, extremes } = flat;
  return named('tensor', () =>
    fromHost(
      bytesOf('tensor', elements),
      natural === 'complex64' ? 'complex128' : dtypeOf(elements),
      shape ?? flat.shape,
      extremes,
      dtype ?? natural,
      device,
      requiresGrad,
    ),
  );
}

/** A tensor with a copy of row-major, little-endian bytes. */
export function fromBytes(
  bytes: Uint8Array,
  options: CreateOptions & { shape: readonly number[]; dtype: DType },
): Tensor {
  const { shape, dtype, device, requiresGrad } = checkOptions('fromBytes', options, OPTIONS);
  if (!ArrayBuffer.isView(bytes))
    throw new TensorError('argument', 'fromBytes', 'bytes must be a Uint8Array');
  if (!shape || !dtype)
    throw new TensorError('argument', 'fromBytes', 'the options must give a shape and a dtype');
  return named('fromBytes', () =>
    fromHost(bytesOf('fromBytes', bytes), dtype, shape, [], dtype, device, requiresGrad),
  );
}
