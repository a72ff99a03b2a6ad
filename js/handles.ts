// Which handles are alive, and which belong to the open scope.

import { Tensor as Handle } from './generated/wasm.js';

let open: Handle[] | undefined;

/** wasm-bindgen clears the pointer when a handle is freed. */
export function isAlive(handle: Handle): boolean {
  return Boolean((handle as unknown as { __wbg_ptr?: number }).__wbg_ptr);
}

export function release(handle: Handle): void {
  if (isAlive(handle)) handle.free();
}

/** Gives the new handles in an operation's result to the open scope. */
export function track<T>(result: T): T {
  if (open === undefined) return result;
  if (result instanceof Handle) open.push(result);
  else if (Array.isArray(result)) result.forEach(track);
  return result;
}

/** Runs `body`, adding the handles that it makes to `made`. */
export function collecting<T>(made: Handle[], body: () => T): T {
  const outer = open;
  open = made;
  try {
    return body();
  } finally {
    open = outer;
  }
}
