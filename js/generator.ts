import { RESOURCE } from './call.js';
import { newGenerator, seedGenerator } from './generated/internal.js';
import type { Resource } from './generated/wasm.js';

export function randomSeed(): number {
  return Math.floor(Math.random() * 2 ** 53);
}

/** A stream of random numbers, which is the same on every device for one seed. */
export class Generator {
  readonly [RESOURCE]: Resource;

  constructor(seed: number | bigint = randomSeed()) {
    this[RESOURCE] = newGenerator(seed);
  }

  /** Starts the stream of `seed` from its beginning. */
  manualSeed(seed: number | bigint): this {
    seedGenerator(this, seed);
    return this;
  }
}
