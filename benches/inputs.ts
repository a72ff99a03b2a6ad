import type { InputSpec, Row } from './rows.ts';

export interface Input extends Pick<InputSpec, 'shape' | 'dtype'> {
  values: Float32Array<ArrayBuffer>;
}

/** Marsaglia's xorshift32, scaled to [0, 1). */
export function randomStream(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b9) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** A row's random inputs. The seed is fixed, so every library, in any process, gets the same ones. */
export function makeInputs(row: Pick<Row, 'inputs'>): Input[] {
  const random = randomStream(1);
  return row.inputs.map(({ shape, dtype, centre = 0, scale = 1, classes }) => {
    const draw = classes ? () => Math.floor(random() * classes) : () => centre + (2 * random() - 1) * scale;
    return { shape, dtype, values: new Float32Array(shape.reduce((a, b) => a * b, 1)).map(draw) };
  });
}
