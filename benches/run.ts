import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from '../scripts/tools.ts';
import { browser } from './browser/host.ts';
import { chart } from './chart.ts';
import { shareOneCore } from './core.ts';
import { type Host, withCleanUp } from './host.ts';
import { measure } from './measure.ts';
import { native } from './native/host.ts';
import { overview, type Run } from './overview.ts';
import { duration, type Results, report } from './report.ts';
import { makeRows } from './rows.ts';
import { rowsAt, SIZES, type Size } from './sizes.ts';
import { ranking } from './sweep/ranking.ts';
import { sweep } from './sweep/sweep.ts';

const USAGE = `usage: npm run bench -- [browser|native] [--only regex] [--libs a,b] [--threads n] [--size ${SIZES.join('|')}] [--seed n]
       npm run bench -- [browser|native] --all [--seed n]
       npm run bench -- sweep [--only regex] [--all] [--threads n]`;
const HOSTS: Record<string, Host> = { browser, native };

function refuse(problem: string): never {
  console.error(`${problem}\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      only: { type: 'string' },
      libs: { type: 'string' },
      all: { type: 'boolean', default: false },
      threads: { type: 'string', default: '1' },
      size: { type: 'string', default: 'listed' },
      seed: { type: 'string', default: String(randomInt(1, 10_000)) },
    },
  });
  const [threads, seed] = (['threads', 'seed'] as const).map((option) => {
    const number = Number(values[option]);
    return Number.isInteger(number) && number > 0
      ? number
      : refuse(`--${option} takes a whole number from 1 up`);
  }) as [number, number];
  const size = SIZES.find((size) => size === values.size) ?? refuse(`Unknown size "${values.size}"`);
  return { ...values, positionals, pattern: new RegExp(values.only ?? '', 'i'), threads, size, seed };
}

type Arguments = ReturnType<typeof readArguments>;

function choose({ positionals, libs, pattern }: Arguments) {
  const hosts = positionals.length > 0 ? positionals : Object.keys(HOSTS);
  const unknownHost = hosts.find((host) => !Object.hasOwn(HOSTS, host));
  if (unknownHost !== undefined) refuse(`Unknown host "${unknownHost}"`);

  const known = [...new Set(hosts.flatMap((host) => HOSTS[host].libraries))];
  const libraries = libs?.split(',') ?? known;
  const unknownLibrary = libraries.find((library) => !known.includes(library));
  if (unknownLibrary !== undefined) refuse(`Unknown library "${unknownLibrary}": choose from ${known}`);

  if (!makeRows().some((row) => pattern.test(row.name))) refuse(`No row matches ${pattern}`);
  return { hosts, libraries };
}

function benchmark(host: Host, libraries: string[], size: Size, threads: number): Promise<Results> {
  return withCleanUp(async (defer) => {
    const runners = await host.start(libraries, threads, defer);
    if (threads === 1) shareOneCore();
    const results: Results = new Map();
    for (const row of rowsAt(size, args.seed).filter(({ name }) => args.pattern.test(name))) {
      const shapes = row.inputs.slice(0, 3).map(({ shape }) => shape.join('×'));
      process.stderr.write(`Timing ${row.name}${size === 'listed' ? '' : `, as ${shapes.join(', ')}`}: `);
      const timings = await measure(row, runners);
      console.error([...timings].map(([name, { median }]) => `${name} ${duration(median)}`).join(', '));
      results.set(row.name, timings);
    }
    return results;
  });
}

function print(title: string, tables: string): void {
  console.log(`\n## ${title}, ${cpus()[0]?.model}\n\n${tables}\n`);
}

const counted = (threads: number) => `${threads} thread${threads > 1 ? 's' : ''}`;

async function runRows(name: string, libraries: string[]): Promise<void> {
  const [host, runs] = [HOSTS[name], [] as Run[]];
  for (const threads of args.all ? new Set([1, availableParallelism()]) : [args.threads]) {
    for (const size of args.all ? SIZES : [args.size]) {
      const results = await benchmark(host, libraries, size, threads);
      const sizes = size === 'listed' ? 'listed sizes' : `${size} sizes from seed ${args.seed}`;
      print(`${name}: ${sizes}, ${counted(threads)}`, report(results, libraries, host.ratioToEachPeer));
      runs.push({ size, threads, results });
    }
  }
  if (!args.all) return;
  print(`${name}: all runs, seed ${args.seed}`, overview(runs, libraries, host.ratioToEachPeer));
  if (args.only !== undefined || args.libs !== undefined) return;
  const title = `Speed over the best ${name} peer`;
  writeFileSync(join(root, `docs/performance-${name}.svg`), chart(title, runs, libraries));
}

async function runSweep({ positionals, libs, pattern, all, threads }: Arguments): Promise<void> {
  if (positionals.length > 1 || libs !== undefined) refuse('The sweep takes no host and no --libs');
  const { timings, failures } = await withCleanUp((defer) => sweep(pattern, threads, defer));
  if (timings.length + failures.length === 0) refuse(`No case matches ${pattern}`);
  if (timings.length > 0) print(`sweep: ${counted(threads)}`, ranking(timings, all));
  for (const failure of failures) console.error(failure);
  if (failures.length > 0) process.exitCode = 1;
}

const args = readArguments();
if (args.positionals.includes('sweep')) {
  await runSweep(args);
} else {
  const { hosts, libraries } = choose(args);
  for (const name of hosts) {
    const present = HOSTS[name].libraries.filter((library) => libraries.includes(library));
    if (present.length > 0) await runRows(name, present);
  }
}
