// A GPU in Node, from the optional `webgpu` package, which is Chromium's Dawn.

import { TensorError } from './error.ts';

interface Dawn {
  create(flags: string[]): object;
  globals: Record<string, unknown>;
}

/** wgpu tells errors apart by these classes, whenever one comes. */
const ERRORS = ['GPUValidationError', 'GPUOutOfMemoryError', 'GPUInternalError'];

const host = globalThis as unknown as Record<string, unknown> & { navigator?: { gpu?: object } };

/** It is held for good, since Dawn shuts down when it is collected. */
let gpu: object | undefined;
let borrowers = 0;
let lent: (() => void)[] = [];

const needsDawn = () => !host.Window && !host.WorkerGlobalScope && globalThis.process?.getBuiltinModule;

function loadDawn(): object {
  // Not an import, which bundlers would try to resolve.
  const load = process.getBuiltinModule('node:module').createRequire(import.meta.url);
  const { create, globals } = load('webgpu') as Dawn;
  for (const name of ERRORS) host[name] ??= globals[name];
  // Dawn's sets of features can be iterated, but lack this method of a set.
  const features = (globals.GPUSupportedFeatures as SetConstructor).prototype;
  features.values ??= features[Symbol.iterator];
  return host.navigator?.gpu ?? create([]);
}

/** Why Node has no WebGPU, if it has none. The first call loads Dawn. */
export function whyNoWebGpu(): string | undefined {
  if (!needsDawn()) return undefined;
  try {
    gpu ??= loadDawn();
    return undefined;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'MODULE_NOT_FOUND' && message.includes("'webgpu'"))
      return 'a GPU in Node needs the webgpu package: npm install webgpu';
    return `the webgpu package, which gives Node a GPU, did not load: ${message}`;
  }
}

/** Sets a property, unless it is there, and gives the function that takes it away. */
function lend(target: object, name: string, value: unknown): () => void {
  if (name in target) return () => {};
  Object.defineProperty(target, name, { value, configurable: true, writable: true });
  return () => Reflect.deleteProperty(target, name);
}

/**
 * Runs `open`, which opens a GPU. wgpu looks for `navigator.gpu`, and only where there is a `Window`. Node has
 * them just until `open` settles, so that other libraries do not take it for a browser.
 */
export async function withWebGpu<T>(op: string, open: () => Promise<T>): Promise<T> {
  if (borrowers === 0) {
    if (!needsDawn()) return open();
    const missing = whyNoWebGpu();
    if (missing) throw new TensorError('device', op, missing);
    lent = [lend(host, 'Window', {}), lend(host, 'navigator', {})];
    lent.push(lend(host.navigator as object, 'gpu', gpu));
  }
  borrowers++;
  try {
    return await open();
  } finally {
    if (--borrowers === 0) for (const takeBack of lent) takeBack();
  }
}
