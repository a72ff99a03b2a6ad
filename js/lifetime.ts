// Freeing tensors at once, and the other stretch of code that has to be synchronous: `noGrad`.

import { TensorError } from './error.ts';
import { setGradEnabled } from './generated/internal.ts';
import { Tensor as Handle } from './generated/wasm.js';
import { collecting, release, track } from './handles.ts';
import { checkFunction } from './signature.ts';

const kept = new WeakSet<Handle>();

/** The tensors in a value, through arrays, maps, sets and objects' own fields. */
function tensorsIn(value: unknown): Set<Handle> {
  const tensors = new Set<Handle>();
  const reached = new Set([value]);
  for (const item of reached) {
    if (item instanceof Handle) tensors.add(item);
    else if (typeof item === 'object' && item !== null && !ArrayBuffer.isView(item)) {
      for (const inner of item instanceof Map || item instanceof Set ? item.values() : Object.values(item))
        reached.add(inner);
    }
  }
  return tensors;
}

function synchronously<T>(op: string, body: () => T, advice: string): T {
  checkFunction(op, body);
  const result = body();
  if (!(result instanceof Promise)) return result;
  // This error is the one to report, and not what the rest of the function then runs into.
  result.catch(() => {});
  throw new TensorError(
    'argument',
    op,
    `the function must not return a promise; across an await, use ${advice}`,
  );
}

/** Runs a synchronous function, and disposes of the tensors that it made, but for those that it returns or keeps. */
export function scope<T>(body: () => T): T {
  const made: Handle[] = [];
  let result: T | undefined;
  try {
    result = collecting(made, () => synchronously('scope', body, '`using` or dispose()'));
    return result;
  } finally {
    const inside = result instanceof Handle ? undefined : tensorsIn(result);
    for (const handle of made) {
      if (handle === result || inside?.has(handle)) track(handle);
      else if (!kept.has(handle)) release(handle);
    }
  }
}

/** Lets a tensor, or all those in an array or object, outlive every scope. */
export function keep<T>(tensors: T): T {
  for (const handle of tensorsIn(tensors)) kept.add(handle);
  return tensors;
}

/** Disposes of tensors, and of all those in arrays and objects. */
export function dispose(...tensors: unknown[]): void {
  tensorsIn(tensors).forEach(release);
}

/** Runs a synchronous function without recording gradients. */
export function noGrad<T>(body: () => T): T {
  const before = setGradEnabled(false);
  try {
    return synchronously('noGrad', body, 'detach() or requiresGrad_(false)');
  } finally {
    setGradEnabled(before);
  }
}
