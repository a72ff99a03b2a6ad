// Which handles are alive, and which belong to the open scope.

import { Tensor as Handle } from './generated/wasm.js';

let open: Handle[] | undefined;

/** wasm-bindgen clears the pointer when a handle is freed. */
export function isAlive(handle: Handle): boolean {
  return Boolean((handle as unknown as { __wbg_ptr?: number }).__wbg_ptr);
}

/** The key under which a handle that belongs to a module says what it is there. */
export const OWNER = Symbol('owner');
export type Owned = { [OWNER]?: 'parameter' | 'buffer' };

export function release(handle: Handle): void {
  if (isAlive(handle) && (handle as Owned)[OWNER] === undefined) handle.free();
}

/** Makes a module's handle an ordinary one. */
export function disown<T extends object>(handle: T): T {
  (handle as Owned)[OWNER] = undefined;
  return handle;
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
