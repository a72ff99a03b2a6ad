import type { Row } from './rows.js';

export interface Input {
  shape: number[];
  values: Float32Array<ArrayBuffer>;
}

/** A row's random inputs. The seed is fixed, so every library, in any process, gets the same ones. */
export function makeInputs(row: Pick<Row, 'inputs'>): Input[] {
  let state = 0x9e3779b9;
  /** Marsaglia's xorshift32, scaled to [0, 1). */
  function random(): number {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  }
  return row.inputs.map(({ shape, centre = 0, scale = 1, classes }) => {
    const draw = classes ? () => Math.floor(random() * classes) : () => centre + (2 * random() - 1) * scale;
    return { shape, values: new Float32Array(shape.reduce((a, b) => a * b, 1)).map(draw) };
  });
}
