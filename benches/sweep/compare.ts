import { checkAgreement } from '../check.ts';
import { SUBJECT } from '../host.ts';

/** Wider than the rows' own, as PyTorch accumulates some reductions of 4M elements in one float32. */
const TOLERANCE = 1e-3;

/** Each library has its own generator, so only the shapes and dtypes of these can agree. */
const RANDOM = /^(rand|normal|bernoulli|multinomial|dropout)/;

/** One result of an operation. */
export interface Digest {
  shape: number[];
  dtype: string;
  /** Evenly spaced elements in row-major order, with null for those that are not finite. */
  sample: (number | null)[];
}

/** Throws unless tenrec's results match PyTorch's: exactly, except for floats. */
export function compare(title: string, actual: Digest[], expected: Digest[]): void {
  const [own, theirs] = [actual, expected].map((results) =>
    results.map(({ dtype, shape }) => `${dtype}[${shape}]`).join(', '),
  );
  if (own !== theirs) throw new Error(`${title}: ${SUBJECT} gives ${own} and pytorch ${theirs}`);
  if (RANDOM.test(title)) return;
  const values = ({ sample }: Digest) => Float32Array.from(sample, (value) => value ?? Number.NaN);
  for (const [i, result] of expected.entries()) {
    const results = new Map([
      ['pytorch', values(result)],
      [SUBJECT, values(actual[i])],
    ]);
    checkAgreement(title, results, result.dtype.includes('float') ? TOLERANCE : 0);
  }
}
