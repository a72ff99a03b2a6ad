import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { browser } from './browser/host.js';
import { type Host, withCleanUp } from './host.js';
import { measure } from './measure.js';
import { native } from './native/host.js';
import { type Results, report } from './report.js';
import { type Row, rows } from './rows.js';
import { ranking } from './sweep/ranking.js';
import { sweep } from './sweep/sweep.js';

const USAGE = `usage: npm run bench -- [browser|native] [--only regex] [--libs a,b] [--threads n]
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
    },
  });
  const threads = Number(values.threads);
  if (!Number.isInteger(threads) || threads < 1) refuse('--threads takes a whole number from 1 up');
  return {
    positionals,
    libs: values.libs,
    pattern: new RegExp(values.only ?? '', 'i'),
    all: values.all,
    threads,
  };
}

type Arguments = ReturnType<typeof readArguments>;

function choose({ positionals, libs, pattern, all }: Arguments) {
  if (all) refuse('--all is for the sweep');
  const hosts = positionals.length > 0 ? positionals : Object.keys(HOSTS);
  const unknownHost = hosts.find((host) => !Object.hasOwn(HOSTS, host));
  if (unknownHost !== undefined) refuse(`Unknown host "${unknownHost}"`);

  const known = [...new Set(hosts.flatMap((host) => HOSTS[host].libraries))];
  const libraries = libs?.split(',') ?? known;
  const unknownLibrary = libraries.find((library) => !known.includes(library));
  if (unknownLibrary !== undefined) refuse(`Unknown library "${unknownLibrary}": choose from ${known}`);

  const chosenRows = rows.filter((row) => pattern.test(row.name));
  if (chosenRows.length === 0) refuse(`No row matches ${pattern}`);
  return { hosts, libraries, chosenRows };
}

function benchmark(host: Host, libraries: string[], chosenRows: Row[], threads: number): Promise<string> {
  return withCleanUp(async (defer) => {
    const runners = await host.start(libraries, threads, defer);
    const results: Results = new Map();
    for (const row of chosenRows) {
      console.error(`Timing ${row.name}`);
      results.set(row.name, await measure(row, runners));
    }
    return report(results, [...runners.keys()], host.ratioToEachPeer);
  });
}

function print(title: string, threads: number, tables: string): void {
  console.log(
    `\n## ${title}: float32, ${threads} thread${threads > 1 ? 's' : ''}, ${cpus()[0]?.model}\n\n${tables}\n`,
  );
}

async function runRows(args: Arguments): Promise<void> {
  const { hosts, libraries, chosenRows } = choose(args);
  for (const name of hosts) {
    const present = HOSTS[name].libraries.filter((library) => libraries.includes(library));
    if (present.length === 0) continue;
    print(name, args.threads, await benchmark(HOSTS[name], present, chosenRows, args.threads));
  }
}

async function runSweep({ positionals, libs, pattern, all, threads }: Arguments): Promise<void> {
  if (positionals.length > 1 || libs !== undefined) refuse('The sweep takes no host and no --libs');
  const { timings, failures } = await withCleanUp((defer) => sweep(pattern, threads, defer));
  if (timings.length + failures.length === 0) refuse(`No case matches ${pattern}`);
  if (timings.length > 0) print('sweep', threads, ranking(timings, all));
  for (const failure of failures) console.error(failure);
  if (failures.length > 0) process.exitCode = 1;
}

const args = readArguments();
await (args.positionals.includes('sweep') ? runSweep(args) : runRows(args));
