import { jit, type numpy as np } from '@jax-js/jax';
import type { Library } from '../library.ts';
import startEager from './jax-js.ts';

/** Each step is under `jit`. */
export default function start(): Promise<Library<np.Array>> {
  return startEager((compute) => jit(compute));
}
