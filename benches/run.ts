import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { browser } from './browser/host.js';
import type { Host } from './host.js';
import { measure } from './measure.js';
import { native } from './native/host.js';
import { type Results, report } from './report.js';
import { type Row, rows } from './rows.js';

const USAGE = 'usage: npm run bench -- [browser|native] [--only regex] [--libs a,b] [--threads n]';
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
      threads: { type: 'string', default: '1' },
    },
  });
  const hosts = positionals.length > 0 ? positionals : Object.keys(HOSTS);
  const unknownHost = hosts.find((host) => !Object.hasOwn(HOSTS, host));
  if (unknownHost !== undefined) refuse(`Unknown host "${unknownHost}"`);

  const known = [...new Set(hosts.flatMap((host) => HOSTS[host].libraries))];
  const libraries = values.libs?.split(',') ?? known;
  const unknownLibrary = libraries.find((library) => !known.includes(library));
  if (unknownLibrary !== undefined) refuse(`Unknown library "${unknownLibrary}": choose from ${known}`);

  const pattern = new RegExp(values.only ?? '', 'i');
  const chosenRows = rows.filter((row) => pattern.test(row.name));
  if (chosenRows.length === 0) refuse(`No row matches ${pattern}`);

  const threads = Number(values.threads);
  if (!Number.isInteger(threads) || threads < 1) refuse('--threads takes a whole number from 1 up');
  return { hosts, libraries, chosenRows, threads };
}

async function benchmark(
  host: Host,
  libraries: string[],
  chosenRows: Row[],
  threads: number,
): Promise<string> {
  const cleanUps: (() => unknown)[] = [];
  try {
    const runners = await host.start(libraries, threads, (cleanUp) => cleanUps.unshift(cleanUp));
    const results: Results = new Map();
    for (const row of chosenRows) {
      console.error(`Timing ${row.name}`);
      results.set(row.name, await measure(row, runners));
    }
    return report(results, [...runners.keys()], host.ratioToEachPeer);
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

const { hosts, libraries, chosenRows, threads } = readArguments();
for (const name of hosts) {
  const present = HOSTS[name].libraries.filter((library) => libraries.includes(library));
  if (present.length === 0) continue;
  const tables = await benchmark(HOSTS[name], present, chosenRows, threads);
  console.log(
    `\n## ${name}: float32, ${threads} thread${threads > 1 ? 's' : ''}, ${cpus()[0]?.model}\n\n${tables}\n`,
  );
}
