import { RESOURCE } from './call.ts';
import { named } from './error.ts';
import * as internal from './generated/internal.ts';
import type { Resource } from './generated/wasm.js';
import { type Tensors, tensorColumns } from './io/save.ts';
import type { Tensor } from './tensor.ts';

/** Sets an optimiser's learning rates. Making one sets those of epoch 0. */
export abstract class LRScheduler {
  readonly [RESOURCE]: Resource;

  protected constructor(resource: Resource) {
    this[RESOURCE] = resource;
  }

  /** The number of steps so far. */
  get lastEpoch(): number {
    return internal.lastEpoch(this);
  }

  /** Sets the rates of the next epoch. Call it after the optimiser's step. Only `ReduceLROnPlateau` takes a metric. */
  step(metric?: number): void {
    named('step', () => internal.stepScheduler(this, metric));
  }

  /** The rates that it last set, one for each group. */
  getLastLr(): number[] {
    return named('getLastLr', () => internal.lastLr(this));
  }

  /** How far it has come. The schedule's own options are no part of it. */
  stateDict(): Record<string, Tensor> {
    return Object.fromEntries(named('stateDict', () => internal.schedulerState(this)));
  }

  /** Goes on from a state, or changes nothing. The present rates are part of the optimiser's state. */
  loadStateDict(state: Tensors): void {
    named('loadStateDict', () => internal.loadSchedulerState(this, ...tensorColumns('loadStateDict', state)));
  }
}
