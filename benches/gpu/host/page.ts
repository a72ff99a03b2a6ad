import { type Kind, type Library, SIDE } from './library.ts';

/**
 * What follows each step: nothing, so that a library may fuse and batch; a submit, which gives the step kernels of its
 * own; a submit and a wait; or a copy to the host.
 */
export type Wait = 'chained' | 'forced' | 'awaited' | 'read';

declare global {
  interface Window {
    run(library: string, kind: Kind, wait: Wait, steps: number): Promise<number[]>;
  }
}

/** The steps in a chain, after which it is submitted. */
const CHAIN = 50;
const START = new Float32Array(SIDE * SIDE).map((_, i) => Math.sin(i));
/** Its rows sum to 1, so that a long chain of products neither overflows nor vanishes. */
const WEIGHTS = new Float32Array(SIDE * SIDE).map(
  (_, i) => (1 + ((i + Math.floor(i / SIDE)) % SIDE)) / ((SIDE * (SIDE + 1)) / 2),
);

let started: Promise<Library<unknown>> | undefined;

window.run = async (name, kind, wait, steps) => {
  // Hidden from Vite, so that a page loads one library.
  const path = `./libraries/${name}.ts`;
  started ??= import(/* @vite-ignore */ path).then((module) => module.default());
  const library = await started;
  const [w, step] = [library.upload(WEIGHTS), library.steps[kind]];
  let x = library.upload(START);
  const submitted = [];
  for (let i = 1; i <= steps; i++) {
    x = step(x, w);
    if (wait === 'read') await library.read(x);
    else if (wait === 'awaited') await library.force(x);
    else if (wait === 'forced' || i % CHAIN === 0) submitted.push(library.force(x));
  }
  await Promise.all(submitted);
  const values = Array.from(await library.read(x));
  library.free(x);
  library.free(w);
  return values;
};
