/** The page lists these before any runs, without loading the library. */
export const CHECK_NAMES = [
  'Fused arithmetic',
  'Maths functions',
  'Reductions',
  'Running sums',
  'Matrix product',
  'Convolution and pooling',
  'Softmax and layer norm',
  'Attention',
  'Sorting and indexing',
  '64-bit integers',
  'Float64',
  'Fourier transform',
  'Singular values',
  'Gradients',
] as const;

export type CheckName = (typeof CHECK_NAMES)[number];
