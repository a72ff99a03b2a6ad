import { setTimeout as sleep } from 'node:timers/promises';
import { checkAgreement } from './check.js';
import type { Runner } from './host.js';
import type { Row } from './rows.js';

const ROUNDS = 11;
/** Hundreds of ticks of a page's clock, which is as coarse as 0.1 ms. */
const SAMPLE_MS = 30;
/** Long enough for V8 to replace its baseline code with optimised code. */
const WARM_UP_MS = 250;
/** Lets the last library's threads stop spinning before the next one starts. */
const REST_MS = 10;

/** In milliseconds: the median for one step, and the whole first call. */
export interface Timing {
  median: number;
  first: number;
}

/** Warms a library up, and finds how many calls fill a sample. */
async function calibrate(runner: Runner): Promise<number> {
  let calls = 1;
  for (let spent = 0; spent < WARM_UP_MS; ) {
    const elapsed = await runner.time(calls);
    spent += elapsed;
    calls = Math.ceil(calls * Math.min(10, SAMPLE_MS / elapsed));
  }
  return calls;
}

/** Times one row in every library that has it, and throws if their results differ. */
export async function measure(row: Row, runners: Map<string, Runner>): Promise<Map<string, Timing>> {
  const entrants = [];
  const results = new Map<string, Float32Array>();
  for (const [name, runner] of runners) {
    if (!(await runner.prepare(row))) continue;
    const first = await runner.time(1);
    // The second call's loss depends on the first call's update, so this checks an optimiser too.
    results.set(name, await runner.read());
    entrants.push({ name, runner, first, calls: await calibrate(runner), samples: [] as number[] });
  }
  checkAgreement(row, results);

  for (let round = 0; round < ROUNDS; round++) {
    // Each round starts one library later, so that a slow spell of the machine falls on all alike.
    const start = round % entrants.length;
    for (const { runner, calls, samples } of [...entrants.slice(start), ...entrants.slice(0, start)]) {
      await sleep(REST_MS);
      samples.push((await runner.time(calls)) / calls / row.steps);
    }
  }
  return new Map(entrants.map(({ name, first, samples }) => [name, { first, median: median(samples) }]));
}

function median(samples: number[]): number {
  return [...samples].sort((a, b) => a - b)[samples.length >> 1];
}
