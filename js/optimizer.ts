import { RESOURCE } from './call.js';
import { lr, setLr, step, zeroGrad } from './generated/internal.js';
import type { Resource } from './generated/wasm.js';

/** Moves parameters against their gradients. Its state is no handle, so no `scope` frees it. */
export abstract class Optimizer {
  readonly [RESOURCE]: Resource;

  protected constructor(resource: Resource) {
    this[RESOURCE] = resource;
  }

  /** The learning rate. Changing it compiles nothing. */
  get lr(): number {
    return lr(this);
  }

  set lr(rate: number) {
    setLr(this, rate);
  }

  /** Updates every parameter that has a gradient. */
  step(): void {
    step(this);
  }

  /** Clears the gradients. */
  zeroGrad(): void {
    zeroGrad(this);
  }
}
