import { RESOURCE } from './call.ts';
import { named } from './error.ts';
import { generatorState, newGenerator, seedGenerator, setGeneratorState } from './generated/internal.ts';
import type { Resource } from './generated/wasm.js';
import type { Tensor } from './tensor.ts';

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

  /** Its seed and its place in the stream, as two uint64s on the CPU. */
  getState(): Tensor {
    return named('getState', () => generatorState(this));
  }

  /** Goes on from where `getState` was called. */
  setState(state: Tensor): this {
    named('setState', () => setGeneratorState(this, state));
    return this;
  }

  /** Its state, in the form that a checkpoint takes. */
  stateDict(): { state: Tensor } {
    return { state: named('stateDict', () => generatorState(this)) };
  }

  loadStateDict(state: Readonly<Record<string, Tensor>>): void {
    named('loadStateDict', () => setGeneratorState(this, state?.state as Tensor));
  }
}
