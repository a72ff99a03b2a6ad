import {
  arange,
  customKernel,
  draw,
  fromGpuBuffer,
  fromImage,
  fromMessage,
  gpuDevice,
  ones,
  tensor,
  toGpuBuffer,
  toImageData,
  toMessage,
} from 'tenrec';
import { gpuMisuse } from './misuse/index.ts';
import { holds, range, rejects, same, throws } from './support.ts';

const [WIDTH, HEIGHT] = [67, 3];
const SHADES = range(HEIGHT, (y) => range(WIDTH, (x) => [3 * x, 100 * y, 255 - x]));
const RGBA = Uint8ClampedArray.from(SHADES.flat().flatMap((pixel) => [...pixel, 255]));

export const platform = {
  async 'a message carries a tensor, and can be transferred'() {
    const message = await toMessage(
      tensor([
        [1n, 2n],
        [3n, 4n],
      ]).T,
    );
    await holds(
      fromMessage(structuredClone(message, { transfer: [message.buffer] })),
      [
        [1, 3],
        [2, 4],
      ],
      'int64',
    );
    throws(() => fromMessage(message), 'argument', /^fromMessage: .*detached/);
  },

  async 'pixels become a tensor and come back'() {
    const image = await fromImage({ data: RGBA, width: WIDTH, height: HEIGHT });
    await holds(image, SHADES, 'uint8');
    same((await toImageData(image.div(255))).data, RGBA);
    same(
      [...(await toImageData(tensor([[NaN, 0.5, 7]]))).data],
      [0, 0, 0, 255, 128, 128, 128, 255, 255, 255, 255, 255],
    );
    await rejects(toImageData(ones([2, 2, 2])), 'shape', /^toImageData/);
  },
};

function flatCanvas() {
  const canvas = new OffscreenCanvas(WIDTH, HEIGHT);
  canvas.getContext('2d').putImageData(new ImageData(RGBA, WIDTH), 0, 0);
  return canvas;
}

const SQUARE = `
  @group(0) @binding(0) var<storage, read> x: array<f32>;
  @group(0) @binding(1) var<storage, read_write> y: array<f32>;
  @compute @workgroup_size(2)
  fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&y) { y[id.x] += x[id.x] * x[id.x] + f32(arrayLength(&x)); }
  }`;
const kernel = (code, options) =>
  customKernel({ code, inputs: ['float32'], workgroups: (x) => Math.ceil(x.numel() / 2), ...options });

/** These need a page with WebGPU. */
export const page = {
  ...gpuMisuse,

  async 'every kind of picture loads on both devices'() {
    const image = Object.assign(new Image(5, 5), {
      src: URL.createObjectURL(await flatCanvas().convertToBlob()),
    });
    await image.decode();
    const frame = new VideoFrame(flatCanvas(), { timestamp: 0 });
    for (const source of [flatCanvas(), await createImageBitmap(flatCanvas()), image, frame]) {
      for (const device of ['cpu', 'gpu']) await holds(await fromImage(source, { device }), SHADES, 'uint8');
    }
    frame.close();
    await rejects(fromImage(new Image()), 'argument', /has loaded/);
  },

  async 'a picture is drawn from either device on either kind of canvas'() {
    for (const kind of ['2d', 'webgpu']) {
      for (const device of ['cpu', 'gpu']) {
        const canvas = new OffscreenCanvas(1, 1);
        canvas.getContext(kind);
        await draw(tensor(SHADES, { dtype: 'uint8', device }), canvas);
        await holds(await fromImage(canvas, { device: 'cpu' }), SHADES);
      }
    }
  },

  async "buffers cross to a page's own code and back, and a bad one harms nothing"() {
    const x = arange(6).view([2, 3]);
    const buffer = await toGpuBuffer(x.T.add(1));
    gpuDevice().queue.writeBuffer(buffer, 4, Float32Array.of(9));
    await holds(await fromGpuBuffer(buffer, { shape: [5], offset: 4 }), [9, 2, 5, 3, 6]);
    await rejects(fromGpuBuffer(buffer, { shape: [7] }), 'argument', /^fromGpuBuffer/);
    buffer.destroy();
    await rejects(toGpuBuffer(x, { buffer }), 'argument', /destroyed/);
    await rejects(toGpuBuffer(ones([1], { device: 'cpu' })), 'device', /^toGpuBuffer/);
    await holds(x.sum(), 15);
  },

  async 'a custom kernel is an operation, with its gradient'() {
    const x = arange(6).view([2, 3]).requiresGrad_();
    const square = await kernel(SQUARE, { gradient: (g, [input]) => g.mul(input).mul(2) });
    const y = square(x.T.slice(1));
    await holds(y, [
      [5, 20],
      [8, 29],
    ]);
    y.sum().backward();
    await holds(x.grad, [
      [0, 2, 4],
      [0, 8, 10],
    ]);
    throws(() => square(x.int()), 'dtype', /^customKernel: input 0 is int32/);
    const plain = await kernel(SQUARE);
    throws(() => plain(x).sum().backward(), 'gradient', /no gradient/);
  },

  async 'wrong WGSL is refused with its line, and harms nothing'() {
    await rejects(kernel(SQUARE.replace('+=', '+= z +')), 'argument', /^customKernel: line 6: /);
    await rejects(kernel(SQUARE.replace('binding(1)', 'binding(2)')), 'argument', /^customKernel/);
    await holds(ones([2]).sum(), 2);
  },
};
