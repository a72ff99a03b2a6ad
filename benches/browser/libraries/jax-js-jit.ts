import { jit, type numpy as np } from '@jax-js/jax';
import type { Library } from '../library.js';
import startEager, { type Compile } from './jax-js.js';

/** The same programs as `jax-js`, under `jit`. Neither form is the faster on every row. */
export default function start(threads: number): Promise<Library<np.Array>> {
  return startEager(threads, jit as Compile);
}
