import type { Runner } from './host.ts';

/** Lets the last library's threads stop spinning before the next one starts. */
export const REST_MS = 10;
/** A stall in the warm-up leaves too few calls for a page's clock, so a shorter sample is taken again with more. */
const SHORTEST_MS = 0.5;

/** A library that is ready to be sampled. */
export interface Entrant {
  runner: Pick<Runner, 'time'>;
  /** How many calls fill a sample. */
  calls: number;
  /** The milliseconds that a call took at the end of the warm-up. */
  estimate: number;
}

/** Warms a library up, and finds how many calls fill a sample. */
export async function calibrate(
  runner: Entrant['runner'],
  sampleMs: number,
  warmUpMs: number,
): Promise<Entrant> {
  let calls = 1;
  let estimate = 0;
  for (let spent = 0; spent < warmUpMs;) {
    const elapsed = await runner.time(calls);
    spent += elapsed;
    estimate = elapsed / calls;
    calls = Math.ceil(calls * Math.min(10, sampleMs / elapsed));
  }
  return { runner, calls, estimate };
}

async function sample(entrant: Entrant): Promise<number> {
  for (; ; entrant.calls *= 4) {
    const elapsed = await entrant.runner.time(entrant.calls);
    if (elapsed >= SHORTEST_MS) return elapsed / entrant.calls;
  }
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] as number;

/**
 * Each entrant's milliseconds for a call, from one sample a round. They are compared with the first entrant round
 * by round. On a machine with slow spells, separate medians could each come from a different kind of spell.
 */
export async function alternate(entrants: Entrant[], rounds: number, restMs: number): Promise<number[]> {
  const samples = entrants.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      // Each round starts one library later, so that a slow spell of the machine falls on all alike.
      const i = (round + turn) % entrants.length;
      if (restMs > 0) await new Promise((resolve) => setTimeout(resolve, restMs));
      samples[i]?.push(await sample(entrants[i] as Entrant));
    }
  }
  const [first = []] = samples;
  return samples.map(
    (times) => median(first) * median(times.map((time, round) => time / (first[round] as number))),
  );
}
