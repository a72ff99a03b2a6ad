// The tensors that the sweep's operations choose from, by naming their parameters after them.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeInputs } from '../inputs.ts';
import type { InputSpec } from '../rows.ts';

export interface Size {
  name: string;
  rows: number;
  cols: number;
  /** The short side of a product, which keeps its cost near that of the other operations. */
  inner: number;
  /** Square matrices with as many elements in all as `rows` × `cols`. */
  batch: number[];
}

export const SIZES: Size[] = [
  { name: '1k', rows: 25, cols: 40, inner: 16, batch: [10, 10, 10] },
  { name: '4M', rows: 2000, cols: 2000, inner: 128, batch: [400, 100, 100] },
];

export interface Spec extends InputSpec {
  dtype?: 'float16' | 'int32' | 'int64' | 'bool';
  /** Rewrites the random values of each row. */
  arrange?(row: Float32Array): void;
  /** Stays contiguous in the transposed cases. */
  rowMajor?: boolean;
}

/** Turns values in ±1 into a random permutation, for writes whose result would depend on their order. */
function permute(row: Float32Array): void {
  for (let i = 0; i < row.length; i++) {
    const j = Math.min(i, Math.floor(((row[i] + 1) / 2) * (i + 1)));
    row[i] = row[j];
    row[j] = i;
  }
}

export function inputSpecs({ rows, cols, inner, batch }: Size): Record<string, Spec> {
  const shape = [rows, cols];
  const flat = [rows * cols];
  return {
    // Short of ±1, where atanh and erfinv are infinite.
    x: { shape, scale: 0.99 },
    y: { shape },
    row_major: { shape, rowMajor: true },
    // Written to in place, by operations that give the same result however often they run.
    target: { shape },
    wide: { shape, scale: 100 },
    positive: { shape, centre: 3, scale: 1.9 },
    unit: { shape, centre: 0.5, scale: 0.49 },
    // Its products neither overflow nor become denormal.
    near_one: { shape, centre: 1, scale: 0.002 },
    half: { shape, dtype: 'float16' },
    mask: { shape, classes: 2, dtype: 'bool' },
    other_mask: { shape, classes: 2, dtype: 'bool' },
    ints: { shape, classes: 2 ** 16, dtype: 'int32' },
    bits: { shape, classes: 8, dtype: 'int32' },
    index: { shape, classes: cols, dtype: 'int64' },
    shuffled: { shape, arrange: permute, dtype: 'int64' },
    order: { shape: [rows], arrange: permute, dtype: 'int64' },
    labels: { shape: [rows], classes: cols, dtype: 'int64' },
    flat: { shape: flat },
    other_flat: { shape: flat },
    flat_index: { shape: flat, classes: rows * cols, dtype: 'int64' },
    row: { shape: [cols] },
    sorted_row: { shape: [cols], arrange: (row) => row.sort() },
    column: { shape: [rows] },
    quarter: { shape: [rows >> 1, cols >> 1] },
    two_by_two: { shape: [2, 2] },
    thin: { shape: [cols, inner] },
    weight: { shape: [inner, cols] },
    bias: { shape: [inner] },
    batch: { shape: batch },
    other_batch: { shape: batch },
    points: { shape: [rows, 16] },
    other_points: { shape: [cols, 16] },
  };
}

export function canTranspose({ shape, rowMajor }: Spec): boolean {
  return shape.length > 1 && !rowMajor;
}

/** Writes the inputs' values as raw float32, each to a file of its name in `folder`. */
export function writeInputs(specs: Record<string, Spec>, folder: string): void {
  const inputs = makeInputs({ inputs: Object.values(specs) });
  for (const [i, [name, { arrange }]] of Object.entries(specs).entries()) {
    const { shape, values } = inputs[i];
    const width = shape[shape.length - 1];
    if (arrange) for (let at = 0; at < values.length; at += width) arrange(values.subarray(at, at + width));
    writeFileSync(join(folder, name), values);
  }
}
