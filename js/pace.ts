// Lets the collector keep up with tensors that are never disposed of.
//
// It cannot see their memory, and it runs finalisers only between tasks. So once tensors have grown by
// enough, a read leaves it ballast of that size to find, and waits for the next task.

import { bytesHeld } from './generated/wasm.js';

const STEP = 32 << 20;
const MOST_BALLAST = 256 << 20;
/** After this many waits that freed nothing, the collector is behind, and is given time to finish marking. */
const PATIENCE = 4;
const CATCH_UP_MS = 4;

/** Only a full collection frees what is registered, and it takes one to find dead tensors too. */
let ballast: FinalizationRegistry<undefined> | undefined;
/** The least that was held since the last wait. */
let level = 0;
let fruitless = 0;

/** A message, since a timer takes 1 to 4 ms, and a second in a background tab. */
function nextTask(resume: () => void): void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    resume();
  };
  port2.postMessage(null);
}

export function paced<T>(read: Promise<T>): Promise<T> {
  const held = bytesHeld();
  const growth = held - level;
  if (growth < STEP) {
    if (growth < -STEP / 2) fruitless = 0;
    level = Math.min(level, held);
    return read;
  }
  level = held;
  ballast ??= new FinalizationRegistry(() => {});
  // It is never touched, so it takes no real memory.
  ballast.register(new ArrayBuffer(Math.min(growth, MOST_BALLAST)), undefined);
  const brief = ++fruitless <= PATIENCE && typeof MessageChannel === 'function';
  return read.finally(
    () => new Promise<void>(brief ? nextTask : (resume) => setTimeout(resume, CATCH_UP_MS)),
  );
}
