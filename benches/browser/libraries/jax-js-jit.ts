import { jit, type numpy as np } from '@jax-js/jax';
import type { Device } from '../../../pkg/index.js';
import type { Library } from '../library.ts';
import startEager, { type Compile } from './jax-js.ts';

/** The same programs as `jax-js`, under `jit`. Neither form is the faster on every row. */
export default function start(threads: number, device: Device): Promise<Library<np.Array>> {
  return startEager(threads, device, jit as Compile);
}
