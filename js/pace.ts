// Lets the collector keep up with tensors that are never disposed of.
//
// It cannot see their memory, and it runs finalisers only between tasks. So once tensors have grown by
// enough, a read leaves it ballast of that size to find, and waits for a timer.

import { bytesHeld } from './generated/wasm.js';

const STEP = 32 << 20;
const MOST_BALLAST = 256 << 20;

/** Only a full collection frees what is registered, and it takes one to find dead tensors too. */
let ballast: FinalizationRegistry<undefined> | undefined;
/** The least that was held since the last wait. */
let level = 0;

export function paced<T>(read: Promise<T>): Promise<T> {
  const held = bytesHeld();
  const growth = held - level;
  if (growth < STEP) {
    level = Math.min(level, held);
    return read;
  }
  level = held;
  ballast ??= new FinalizationRegistry(() => {});
  // It is never touched, so it takes no real memory.
  ballast.register(new ArrayBuffer(Math.min(growth, MOST_BALLAST)), undefined);
  return read.finally(() => new Promise((resume) => setTimeout(resume)));
}
