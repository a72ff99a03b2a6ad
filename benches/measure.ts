import { checkAgreement } from './check.ts';
import { isPeer, LIMIT, type Runner, SUBJECT } from './host.ts';
import type { Row } from './rows.ts';
import { alternate, calibrate, type Entrant, REST_MS } from './sample.ts';

const ROUNDS = 11;
/** Where tenrec and the best peer are within this factor, noise could decide the row, so it is timed again for longer. */
const CLOSE = 1.35;
const CLOSE_ROUNDS = 41;
/** Hundreds of ticks of a page's clock, which is as coarse as 0.1 ms. */
const SAMPLE_MS = 30;
/** Long enough for V8 to replace its baseline code with optimised code. */
const WARM_UP_MS = 250;
/** A peer that is this many times slower than another is timed by its warm-up alone. */
const FAR_BEHIND = 5;

/** In milliseconds: the median for one step, and the whole first call. */
export interface Timing {
  median: number;
  first: number;
}

/** Times one row in every library that has it, and throws if their results differ. */
export async function measure(row: Row, runners: Map<string, Runner>): Promise<Map<string, Timing>> {
  const entrants: (Entrant & { name: string; first: number })[] = [];
  const results = new Map<string, Float32Array>();
  for (const [name, runner] of runners) {
    if (!(await runner.prepare(row))) continue;
    const first = await runner.time(1);
    // The second call's loss depends on the first call's update, so this checks an optimiser too.
    if (name !== LIMIT) results.set(name, await runner.read());
    entrants.push({ name, first, ...(await calibrate(runner, SAMPLE_MS, WARM_UP_MS)) });
  }
  checkAgreement(row.name, results);

  const best = () => Math.min(...entrants.flatMap(({ name, estimate }) => (isPeer(name) ? estimate : [])));
  /** Samples all but the peers that are `behind` the best by this factor. */
  async function sample(behind: number, rounds: number): Promise<void> {
    const sampled = entrants.filter(({ name, estimate }) => !isPeer(name) || estimate < behind * best());
    const medians = await alternate(sampled, rounds, REST_MS);
    for (const [index, entrant] of sampled.entries()) entrant.estimate = medians[index] as number;
  }
  await sample(FAR_BEHIND, ROUNDS);
  const own = entrants.find(({ name }) => name === SUBJECT)?.estimate ?? 0;
  if (Math.max(own / best(), best() / own) < CLOSE) await sample(CLOSE, CLOSE_ROUNDS);
  return new Map(
    entrants.map(({ name, first, estimate }) => [name, { first, median: estimate / (row.steps ?? 1) }]),
  );
}
