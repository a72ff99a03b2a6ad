// Sharing the GPU with a page's own WebGPU code. Data is copied, on the GPU, so neither side can change the other's.

import { named, promised, renamed, TensorError } from '../error.ts';
import * as internal from '../generated/internal.ts';
import { dispose, scope } from '../lifetime.ts';
import { checkOptions, checkTensor } from '../signature.ts';
import type { Tensor } from '../tensor.ts';
import type { DType } from '../types.ts';

// Bits of `GPUBufferUsage`, which is not a global in Node.
const [COPY_SRC, COPY_DST, STORAGE] = [4, 8, 128];

/** The `GPUDevice` that tensors are on, for a renderer to share. */
export function gpuDevice(): GPUDevice {
  return named('gpuDevice', () => internal.browserDevice());
}

/** Submits commands at once. Their errors come back here, and so leave the device's tensors unharmed. */
export async function submit(
  op: string,
  encode: (encoder: GPUCommandEncoder, device: GPUDevice) => void,
): Promise<void> {
  const device = gpuDevice();
  const lost = (cause: Error) =>
    Promise.reject(new TensorError('device', op, `the GPU has failed: ${cause.message}`, { cause }));
  let thrown: Error | undefined;
  device.pushErrorScope('validation');
  try {
    const encoder = device.createCommandEncoder();
    encode(encoder, device);
    device.queue.submit([encoder.finish()]);
  } catch (error) {
    thrown = error as Error;
  }
  const problem = (await device.popErrorScope().catch(lost)) ?? thrown;
  if (thrown instanceof TensorError) throw renamed(thrown, op);
  if (problem) throw new TensorError('argument', op, (thrown ?? problem).message, { cause: thrown });
}

/** Commands also fail if the GPU had no memory for their tensor, which is then the better cause to give. */
async function blaming(op: string, tensor: Tensor, submitted: Promise<void>): Promise<void> {
  await submitted.catch(async (error) => {
    await promised(op, tensor.ready());
    throw error;
  });
}

/** A new tensor that `fill` encodes the filling of. */
export async function filled(
  op: string,
  shape: readonly number[],
  dtype: DType,
  fill: (target: GPUBuffer, bytes: number, encoder: GPUCommandEncoder, device: GPUDevice) => void,
): Promise<Tensor> {
  const result = named(op, () => internal.unfilled(shape, dtype));
  try {
    const [target, bytes] = [named(op, () => internal.browserBuffer(result)), internal.byteLength(result)];
    await blaming(
      op,
      result,
      submit(op, (...tools) => fill(target, bytes, ...tools)),
    );
    return result;
  } catch (error) {
    result.dispose();
    throw error;
  }
}

/** Has `copy` encode a copy from the buffer of a row-major `source`, and resolves if the tensor has no fault. */
export async function drained(
  op: string,
  source: Tensor,
  copy: (source: GPUBuffer, encoder: GPUCommandEncoder, device: GPUDevice) => void,
): Promise<void> {
  const packed = named(op, () => scope(() => source.detach().clone({ order: 'C' })));
  try {
    const buffer = named(op, () => internal.browserBuffer(packed));
    await Promise.all([
      blaming(
        op,
        packed,
        submit(op, (...tools) => copy(buffer, ...tools)),
      ),
      packed.ready(),
    ]);
  } finally {
    dispose(packed);
  }
}

const wholeWords = (bytes: number) => Math.ceil(bytes / 4) * 4;

/** A tensor with a copy of row-major data in a buffer of `gpuDevice()`, which needs the usage `COPY_SRC`. */
export async function fromGpuBuffer(
  buffer: GPUBuffer,
  options: { shape: readonly number[]; dtype?: DType; offset?: number },
): Promise<Tensor> {
  const op = 'fromGpuBuffer';
  const { shape, dtype = 'float32', offset = 0 } = checkOptions(op, options, ['shape', 'dtype', 'offset']);
  const copy = await filled(
    op,
    shape as number[],
    dtype === 'bool' ? 'uint8' : dtype,
    (target, bytes, encoder) => encoder.copyBufferToBuffer(buffer, offset, target, 0, wholeWords(bytes)),
  );
  const result = copy.to(dtype);
  copy.dispose();
  return result;
}

/**
 * Copies a tensor on the GPU, row-major, into a buffer of `gpuDevice()`, or else into a new storage buffer. The copy is
 * submitted at the call, so later commands need not wait for the promise.
 */
export async function toGpuBuffer(
  source: Tensor,
  options?: { buffer?: GPUBuffer; offset?: number; usage?: number },
): Promise<GPUBuffer> {
  const op = 'toGpuBuffer';
  let {
    buffer,
    offset = 0,
    usage = STORAGE | COPY_SRC,
  } = checkOptions(op, options, ['buffer', 'offset', 'usage']);
  checkTensor(op, source);
  await drained(op, source, (from, encoder, device) => {
    const size = wholeWords(internal.byteLength(source));
    buffer ??= device.createBuffer({ size: offset + size, usage: usage | COPY_DST });
    encoder.copyBufferToBuffer(from, 0, buffer, offset, size);
  });
  return buffer as GPUBuffer;
}
