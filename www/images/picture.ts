import { fft, hypot, linalg, stack, type Tensor } from 'tenrec';

/** How much of each frequency a filter keeps, given how much a blur would. */
export const filters = {
  blur: (low: Tensor) => low,
  edges: (low: Tensor) => low.neg().add(1),
  band: (low: Tensor) => low.mul(low.neg().add(1)).mul(4),
  sharpen: (low: Tensor) => low.mul(-2).add(3),
};

/** Takes a picture of `[height, width, 3]` bytes apart. The three colours are one batch. */
export function analyse(pixels: Tensor) {
  const [height, width] = [pixels.size(0), pixels.size(1)];
  const planes = pixels.permute([2, 0, 1]).div(255);
  const [u, s, vh] = linalg.svd(planes, { fullMatrices: false });
  const spectrum = fft.fft2(planes);
  const frequency = hypot(fft.fftfreq(height).unsqueeze(1), fft.fftfreq(width));
  return { planes, u, s, vh, spectrum, frequency };
}

export type Picture = ReturnType<typeof analyse>;

export function compress({ planes, u, s, vh }: Picture, rank: number) {
  const scaled = u.slice(0, rank, 2).mul(s.slice(0, rank, 1).unsqueeze(1));
  const nearest = scaled.matmul(vh.slice(0, rank, 1));
  const error = nearest.sub(planes).norm().div(planes.norm().clampMin(1e-9));
  return { image: nearest.permute([1, 2, 0]), error };
}

export function filter({ spectrum, frequency }: Picture, kind: keyof typeof filters, cutoff: number) {
  const gain = filters[kind](frequency.div(cutoff).pow(6).add(1).reciprocal());
  const result = fft.ifft2(spectrum.mul(gain)).real();
  // These two remove the mean, so they are shown about a middle grey.
  const image = kind === 'edges' || kind === 'band' ? result.mul(2.5).add(0.5) : result;

  const power = spectrum.abs().mean(0).log1p();
  const shade = power.div(power.max().clampMin(1e-9)).mul(2);
  const lit = gain.clampMax(1);
  const tinted = [0.75, 0.55, 0].map((tint) => shade.mul(lit.mul(tint).add(0.3)));
  return { image: image.permute([1, 2, 0]), spectrum: fft.fftshift(stack(tinted, 2), [0, 1]) };
}
