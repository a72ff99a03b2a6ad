// Firefox only looks at the GPU every 100 ms, or when something is submitted, so every read would take that long.

const INTERVAL_MS = 2;

let queue: (() => GPUQueue) | undefined;
let waiting = 0;
let nudging = false;

/** `open` gives the open GPU's queue, and throws if there is none. */
export function hurryFirefox(open: () => GPUQueue): void {
  if (globalThis.navigator?.userAgent?.includes('Firefox')) queue = open;
}

function nudge(): void {
  nudging = waiting > 0;
  if (!nudging) return;
  try {
    queue?.().submit([]);
    setTimeout(nudge, INTERVAL_MS);
  } catch {
    // What is awaited is not a GPU.
    nudging = false;
  }
}

/** In Firefox, submits nothing over and over until `result` settles. */
export function hurried<T>(result: Promise<T>): Promise<T> {
  if (!queue) return result;
  waiting++;
  if (!nudging) setTimeout(nudge, INTERVAL_MS);
  nudging = true;
  return result.finally(() => waiting--);
}
