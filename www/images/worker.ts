// Holds one picture's decompositions, and makes pictures from them.

import { type Device, dispose, fromImage, init, scope, toImageData } from 'tenrec';
import { expose } from '../common/expose.ts';
import { decode } from './decode.ts';
import { analyse, compress, filter, type filters, type Picture } from './picture.ts';

let picture: Picture;

/** Runs `make` in a scope, and frees its tensors once `read` is done with them. Gives the time of both too. */
async function timed<T, R>(make: () => T, read: (made: T) => Promise<R>): Promise<R & { ms: number }> {
  const start = performance.now();
  const made = scope(make);
  return { ...(await read(made).finally(() => dispose(made))), ms: performance.now() - start };
}

async function open(
  { device, file, side }: { device: Device; file: File; side: number },
  showOriginal: (image: ImageData) => void,
) {
  const image = await decode(file, side);
  showOriginal(image);
  await init({ device });
  const pixels = await fromImage(image);
  const start = performance.now();
  picture = scope(() => analyse(pixels));
  await picture.spectrum.ready();
  const values = (await picture.s.mean(0).data()) as Float32Array;
  return { width: image.width, height: image.height, values, ms: performance.now() - start };
}

export const api = expose({
  open,
  compress: (rank: number) =>
    timed(
      () => compress(picture, rank),
      async ({ image, error }) => ({ image: await toImageData(image), error: await error.item() }),
    ),
  filter: ({ kind, cutoff }: { kind: keyof typeof filters; cutoff: number }) =>
    timed(
      () => filter(picture, kind, cutoff),
      async ({ image, spectrum }) => ({
        image: await toImageData(image),
        spectrum: await toImageData(spectrum),
      }),
    ),
});
