// Times every operation natively beside PyTorch, to find the ones that are far behind.

import { join } from 'node:path';
import { type Defer, SUBJECT } from '../host.ts';
import { type Ask, pythonProgram, rustProgram, scratchFolder, startChild } from '../native/child.ts';
import { alternate, calibrate, type Entrant, REST_MS } from '../sample.ts';
import { compare, type Digest } from './compare.ts';
import { canTranspose, inputSpecs, SIZES, type Size, writeInputs } from './inputs.ts';
import type { CaseTiming } from './ranking.ts';

const SAMPLE_MS = 2;
/** The other library has just filled the cache, and a large input takes many passes to win it back. */
const SETTLED_CALLS = 64;
const LONGEST_SAMPLE_MS = 15;
/** A case gets 5 rounds, or 3 if those would take longer than this. */
const CASE_MS = 100;
/** About how many elements of a case's results are compared. */
const COMPARED = 8192;

/** The names of each operation's inputs. */
type Operations = Record<string, string[]>;

interface Case {
  title: string;
  operation: string;
  transposed: boolean;
}

/** Sets both children to a size, and gives their operations, which must be the same. */
async function resize(children: Ask[], { rows, cols }: Size): Promise<Operations> {
  const [own, theirs] = await Promise.all(
    children.map((ask) => ask<Operations>({ method: 'resize', rows, cols })),
  );
  const different = Object.keys({ ...own, ...theirs }).filter((name) => `${own[name]}` !== `${theirs[name]}`);
  if (different.length > 0)
    throw new Error(`Rust and Python list these differently: ${different.join(', ')}`);
  return own;
}

function listCases(operations: Operations, size: Size): Case[] {
  const specs = inputSpecs(size);
  return Object.entries(operations).flatMap(([operation, inputs]) => {
    const title = `${operation}, ${size.name}`;
    const cases = [{ title, operation, transposed: false }];
    if (inputs.some((name) => canTranspose(specs[name]))) {
      cases.push({ title: `${title}, transposed`, operation, transposed: true });
    }
    return cases;
  });
}

/** Prepares a case in both children, and throws if either refuses it or their results differ. */
async function prepare(children: Ask[], title: string, operation: string, inputs: object[]): Promise<void> {
  const request = { method: 'prepare', operation, inputs, compared: COMPARED };
  const [own, theirs] = await Promise.all(children.map((ask) => ask<Digest[] | string>(request)));
  if (typeof own === 'string') throw new Error(`${title}: ${SUBJECT} failed: ${own}`);
  if (typeof theirs === 'string') throw new Error(`${title}: pytorch failed: ${theirs}`);
  compare(title, own, theirs);
}

async function time(children: Ask[], threads: number): Promise<number[]> {
  const entrants: Entrant[] = [];
  for (const ask of children) {
    entrants.push(await calibrate({ time: (calls) => ask({ method: 'time', calls }) }, SAMPLE_MS, SAMPLE_MS));
  }
  for (const entrant of entrants) {
    entrant.calls = Math.max(
      entrant.calls,
      Math.min(SETTLED_CALLS, Math.floor(LONGEST_SAMPLE_MS / entrant.estimate)),
    );
  }
  const round = entrants.reduce((sum, { calls, estimate }) => sum + calls * estimate, 0);
  return alternate(entrants, 5 * round > CASE_MS ? 3 : 5, threads > 1 ? REST_MS : 0);
}

/** Times the cases whose titles match. One that fails its check is reported and not timed. */
export async function sweep(pattern: RegExp, threads: number, defer: Defer) {
  const children = [
    startChild(SUBJECT, rustProgram('tenrec-sweep'), threads, defer),
    startChild('pytorch', pythonProgram('sweep_pytorch.py'), threads, defer),
  ];
  const scratch = scratchFolder(defer);
  const timings: CaseTiming[] = [];
  const failures: string[] = [];
  for (const size of SIZES) {
    const operations = await resize(children, size);
    const cases = listCases(operations, size).filter(({ title }) => pattern.test(title));
    if (cases.length === 0) continue;
    console.error(`Timing ${cases.length} cases of ${size.name} elements`);
    const specs = inputSpecs(size);
    writeInputs(specs, scratch);
    for (const { title, operation, transposed } of cases) {
      const inputs = operations[operation].map((name) => ({
        path: join(scratch, name),
        shape: specs[name].shape,
        dtype: specs[name].dtype ?? 'float32',
        transposed: transposed && canTranspose(specs[name]),
      }));
      try {
        await prepare(children, title, operation, inputs);
      } catch (error) {
        failures.push((error as Error).message);
        continue;
      }
      const [own, pytorch] = await time(children, threads);
      timings.push({ title, own, pytorch });
    }
  }
  return { timings, failures };
}
