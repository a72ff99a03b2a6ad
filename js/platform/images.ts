// Pictures as uint8 tensors of shape [height, width, channels].

import { bytesOf } from '../arrays.ts';
import { fromBytes } from '../create.ts';
import { named, renamed, TensorError } from '../error.ts';
import { cat, deviceInfo, full } from '../generated/functions.ts';
import { pad } from '../generated/nn.functional.ts';
import { dispose, scope } from '../lifetime.ts';
import { checkOptions, checkTensor } from '../signature.ts';
import type { Tensor } from '../tensor.ts';
import type { Device } from '../types.ts';
import { drained, filled, gpuDevice } from './buffers.ts';

/** What `ImageData` holds, which Node has no class for. */
export interface Pixels {
  data: Uint8ClampedArray | Uint8Array;
  width: number;
  height: number;
}

export type ImageSource = Pixels | Exclude<GPUCopyExternalImageSource, ImageData>;
/** A canvas element or an `OffscreenCanvas`. A worker's types have no name for the first. */
type Canvas = { width: number; height: number; getContext(kind: '2d'): unknown };

// Bits of `GPUTextureUsage`.
const [COPY_SRC, COPY_DST, RENDER_ATTACHMENT] = [1, 2, 16];
/** The pixels of a row in a buffer, which WebGPU wants to be a multiple of 256 bytes. */
const pitchOf = (width: number) => Math.ceil(width / 64) * 64;

/** The size of its own pixels, whatever size it is shown at. */
function sizeOf(op: string, source: unknown): [number, number] {
  const fields = Object(source) as Record<string, number | undefined>;
  const side = (name: string) =>
    fields[`natural${name}`] ??
    fields[`video${name}`] ??
    fields[`display${name}`] ??
    fields[name.toLowerCase()];
  const [width, height] = [side('Width'), side('Height')];
  if (!(width && height))
    throw new TensorError(
      'argument',
      op,
      'it takes an image, a canvas or a frame that has loaded and is not empty',
    );
  return [width, height];
}

function painted(op: string, source: CanvasImageSource, width: number, height: number): Pixels {
  try {
    const context = new OffscreenCanvas(width, height).getContext('2d') as OffscreenCanvasRenderingContext2D;
    context.drawImage(source, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } catch (cause) {
    throw new TensorError('argument', op, `the image cannot be read: ${(cause as Error).message}`, { cause });
  }
}

function uploaded(
  op: string,
  source: GPUCopyExternalImageSource,
  width: number,
  height: number,
): Promise<Tensor> {
  let texture: GPUTexture | undefined;
  return filled(op, [height, pitchOf(width), 4], 'uint8', (buffer, _, encoder, device) => {
    texture = device.createTexture({
      size: [width, height],
      format: 'rgba8unorm',
      usage: COPY_SRC | COPY_DST | RENDER_ATTACHMENT,
    });
    device.queue.copyExternalImageToTexture({ source }, { texture }, [width, height]);
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * pitchOf(width) }, [width, height]);
  }).finally(() => texture?.destroy());
}

/** The red, green and blue of a picture, and with 4 `channels` its alpha. For the GPU, they do not pass through the host. */
export async function fromImage(
  source: ImageSource,
  options?: { channels?: 3 | 4; device?: Device },
): Promise<Tensor> {
  const op = 'fromImage';
  const { channels = 3, device = named(op, () => deviceInfo().device) } = checkOptions(op, options, [
    'channels',
    'device',
  ]);
  if (channels !== 3 && channels !== 4) throw new TensorError('argument', op, 'channels must be 3 or 4');
  const [width, height] = sizeOf(op, source);
  const onHost = ({ data }: Pixels) => {
    if (!ArrayBuffer.isView(data)) throw new TensorError('argument', op, 'the pixels must be bytes');
    const bytes = bytesOf(op, data);
    return named(op, () => fromBytes(bytes, { shape: [height, width, 4], dtype: 'uint8', device }));
  };
  const whole =
    'data' in source
      ? onHost(source)
      : device === 'gpu'
        ? await uploaded(op, source, width, height)
        : onHost(painted(op, source, width, height));
  const result = scope(() => whole.narrow(1, 0, width).narrow(2, 0, channels).contiguous());
  whole.dispose();
  return result;
}

/** Four bytes a pixel, from one, three or four channels of bytes, or of other numbers from 0 to 1. */
function rgba(op: string, image: Tensor): Tensor {
  checkTensor(op, image);
  const [height = 0, width = 0, channels = 1] = image.shape;
  if (image.ndim > 3 || height * width === 0 || ![1, 3, 4].includes(channels))
    throw new TensorError(
      'shape',
      op,
      `shape [${image.shape.join(', ')}] is not a height, a width and perhaps 1, 3 or 4 channels`,
    );
  const convert = () => {
    const shades = image.detach().reshape([height, width, channels]);
    const fractions = shades.dtype.includes('float') || shades.dtype === 'bool';
    const bytes = (fractions ? shades.float().nanToNum().mul(255).round() : shades.long())
      .clamp(0, 255)
      .byte();
    return channels === 4
      ? bytes
      : cat(
          [
            bytes.expand([-1, -1, 3]),
            full([height, width, 1], 255, { dtype: 'uint8', device: image.device }),
          ],
          2,
        );
  };
  return named(op, () => scope(convert));
}

async function read(pixels: Tensor): Promise<Pixels> {
  const [height = 0, width = 0] = pixels.shape;
  const data = new Uint8ClampedArray((await pixels.bytes()).buffer as ArrayBuffer);
  return typeof ImageData === 'function' ? new ImageData(data, width, height) : { data, width, height };
}

/** A picture's pixels. Integers run from 0 to 255, and floats from 0 to 1. In Node, the result is a plain object. */
export async function toImageData(image: Tensor): Promise<ImageData> {
  const pixels = rgba('toImageData', image);
  return (await read(pixels).finally(() => pixels.dispose())) as ImageData;
}

function present(op: string, pixels: Tensor, context: GPUCanvasContext): Promise<void> {
  const [height = 0, width = 0] = pixels.shape;
  const rows = scope(() => {
    const alpha = pixels.narrow(2, 3, 1);
    const premultiplied = cat([pixels.narrow(2, 0, 3).mul(alpha.div(255)).round().byte(), alpha], 2);
    return pad(premultiplied, [0, 0, 0, pitchOf(width) - width]);
  });
  return drained(op, rows, (buffer, encoder) => {
    context.configure({
      device: gpuDevice(),
      format: 'rgba8unorm',
      usage: COPY_DST | RENDER_ATTACHMENT,
      alphaMode: 'premultiplied',
    });
    encoder.copyBufferToTexture(
      { buffer, bytesPerRow: 4 * pitchOf(width) },
      { texture: context.getCurrentTexture() },
      [width, height],
    );
  }).finally(() => rows.dispose());
}

/**
 * Shows a picture on a canvas, which takes its size. Integers run from 0 to 255, and floats from 0 to 1. From the GPU it
 * does not pass through the host, unless the canvas already has a 2D context.
 */
export async function draw(image: Tensor, canvas: Canvas): Promise<void> {
  const op = 'draw';
  if (typeof canvas?.getContext !== 'function')
    throw new TensorError('argument', op, 'it takes a tensor and a canvas');
  const made = [rgba(op, image)] as [Tensor, ...Tensor[]];
  try {
    const [pixels] = made;
    const [height = 0, width = 0] = pixels.shape;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const kinds = pixels.device === 'gpu' ? ['webgpu', '2d'] : ['2d', 'webgpu'];
    const open = (kind: string) =>
      canvas.getContext(kind as '2d') as GPUCanvasContext | CanvasRenderingContext2D | null;
    const context = open(kinds[0] as string) ?? open(kinds[1] as string);
    if (!context)
      throw new TensorError('argument', op, 'the canvas has a context that is neither 2D nor WebGPU');
    if ('putImageData' in context) return context.putImageData((await read(pixels)) as ImageData, 0, 0);
    if (pixels.device !== 'gpu') made.unshift(await pixels.toDevice('gpu'));
    await present(op, made[0], context);
  } catch (error) {
    throw renamed(error, op);
  } finally {
    dispose(made);
  }
}
