import type { Device } from '../../pkg/index.js';
import type { Input } from '../inputs.ts';
import type { Row } from '../rows.ts';

/** One call of a row. `dispose` frees what the calls share, such as an optimiser. */
export interface Call<T> {
  (): T;
  dispose?(): void;
}

/** What the page needs from a library whose tensors are `T`. */
export interface Library<T, Result = T> {
  /** The dtypes of inputs that it does not have. */
  lacks?: Input['dtype'][];
  upload(input: Input): T;
  /** Waits until a tensor is computed. A library that computes at the call leaves it out, and pays no `await`. */
  force?(tensor: T | Result): Promise<unknown>;
  /** The elements in row-major order. The tensor stays alive. */
  read(tensor: T | Result): Promise<ArrayLike<number>>;
  free(tensor: T | Result): void;
  /** Sets up a row, untimed, from inputs that it borrows; `undefined` if the library lacks the operation. */
  prepare(row: Row, inputs: T[]): Call<Result> | undefined | Promise<Call<Result> | undefined>;
}

/** The default export of each file in `libraries/`. Only those that the site compares can use a GPU. */
export type Start = (threads: number, device: Device) => Promise<Library<unknown>>;

/** Where the page finds a file that the host has downloaded. */
export const modelUrl = (path: string) => `/models/${path}`;

/** Applies `step` to its own result `steps` times, freeing each intermediate at once. */
export function chain<T extends { dispose(): void }>(start: T, steps: number, step: (x: T) => T): T {
  let x = step(start);
  for (let i = 1; i < steps; i++) {
    const next = step(x);
    x.dispose();
    x = next;
  }
  return x;
}

/** Sets the number of cores that this page sees, for a library that sizes its thread pool by it. */
export function reportCores(cores: number): void {
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: cores });
}
