// The tables of docs/performance.md: every row, at every size and thread count.

import { isPeer, LIMIT, ONEDNN, SUBJECT } from './host.ts';
import { duration, geometricMean, type Results, speedUp, table } from './report.ts';
import type { Size } from './sizes.ts';

export interface Run {
  size: Size;
  threads: number;
  results: Results;
}

const heading = ({ size, threads }: Run) => `${size}, ${threads}`;
const fixed = (ratio: number | undefined) => ratio?.toFixed(2) ?? '–';

/** The ratios of the rows that the subject and one of `peers` both ran. */
function ratios({ results }: Run, peers: string[]): number[] {
  return [...results.values()].flatMap((row) => speedUp(row, peers) ?? []).sort((a, b) => a - b);
}

function summary(runs: Run[], peers: string[], eachPeer: boolean): string {
  const lines: [string, (run: Run) => number | undefined][] = [
    ['Geometric mean, × best peer', (run) => geometricMean(ratios(run, peers))],
    ['Median', (run) => ratios(run, peers).find((_, index, all) => index === (all.length - 1) >> 1)],
    ['Worst row', (run) => ratios(run, peers)[0]],
  ];
  for (const peer of eachPeer ? peers : [])
    lines.push([`Geometric mean, × ${peer}`, (run) => geometricMean(ratios(run, [peer]))]);
  if (eachPeer)
    lines.push([
      `matmul 1024³, × ${ONEDNN}`,
      (run) => speedUp(run.results.get('matmul 1024³') ?? new Map(), [ONEDNN]),
    ]);
  return table([
    ['Sizes, threads', ...lines.map(([title]) => title)],
    ...runs.map((run) => [heading(run), ...lines.map(([, figure]) => fixed(figure(run)))]),
  ]);
}

/** The times of the first run, and the ratios of all. */
function byRow(runs: Run[], peers: string[]): string {
  const [names, rows] = [[...(runs[0]?.results.keys() ?? [])], [...(runs[0]?.results.values() ?? [])]];
  const best = rows.map(
    (row) => [...row].filter(([name]) => isPeer(name)).sort(([, a], [, b]) => a.median - b.median)[0],
  );
  return table([
    ['Row', ...names],
    [SUBJECT, ...rows.map((row) => duration(row.get(SUBJECT)?.median))],
    ['Best peer', ...best.map((peer) => (peer ? `${peer[0]} ${duration(peer[1].median)}` : '–'))],
    ['Limit', ...rows.map((row) => duration(row.get(LIMIT)?.median))],
    ...runs.map((run) => [
      heading(run),
      ...[...run.results.values()].map((row) => fixed(speedUp(row, peers))),
    ]),
  ]);
}

export function overview(runs: Run[], libraries: string[], eachPeer: boolean): string {
  const peers = libraries.filter(isPeer);
  return `${summary(runs, peers, eachPeer)}\n\n${byRow(runs, peers)}`;
}
