import { randomStream } from './inputs.ts';
import { makeRows, type Row } from './rows.ts';

/** The range of the factor by which each listed size is multiplied. */
const FACTORS = { listed: [1, 1], smaller: [0.4, 0.9], larger: [1.1, 1.4] } as const;

export type Size = keyof typeof FACTORS;
export const SIZES = Object.keys(FACTORS) as Size[];

/** The rows, with each of their sizes drawn at random. */
export function rowsAt(size: Size, seed: number): Row[] {
  const [[least, most], random] = [FACTORS[size], randomStream(seed)];
  return makeRows((listed) => Math.round(listed * (least + (most - least) * random())));
}
