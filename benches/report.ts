import { isPeer, SUBJECT } from './host.ts';
import type { Timing } from './measure.ts';

/** Timings by row name, then by library. */
export type Results = Map<string, Map<string, Timing>>;

/** A heading, a cell for each row, and what goes beneath them. */
type Column = string[];

const MISSING = '–';

export function duration(ms: number | undefined): string {
  if (ms === undefined) return MISSING;
  if (ms === 0) return '<100 µs';
  const [value, unit] = ms < 1 ? [ms * 1000, 'µs'] : ms < 1000 ? [ms, 'ms'] : [ms / 1000, 's'];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

function timeColumns(results: Results, libraries: string[], field: keyof Timing): Column[] {
  const rows = [...results.values()];
  return libraries.map((library) => [library, ...rows.map((row) => duration(row.get(library)?.[field]))]);
}

export function geometricMean(ratios: number[]): number | undefined {
  if (ratios.length === 0) return undefined;
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

/** The time of the fastest of `peers` over the subject's, if both ran the row. */
export function speedUp(row: Map<string, Timing>, peers: string[]): number | undefined {
  const times = peers.flatMap((peer) => row.get(peer)?.median ?? []);
  const own = row.get(SUBJECT)?.median;
  return own && times.length > 0 ? Math.min(...times) / own : undefined;
}

/** The speed-up row by row, then its geometric mean. */
function ratioColumn(results: Results, title: string, peers: string[]): Column {
  const ratios = [...results.values()].map((row) => speedUp(row, peers));
  const mean = geometricMean(ratios.flatMap((ratio) => ratio ?? []));
  return [`× ${title}`, ...[...ratios, mean].map((ratio) => ratio?.toFixed(2) ?? MISSING)];
}

/** A Markdown table, aligned so that it reads in a terminal too. */
export function table(columns: Column[]): string {
  const widths = columns.map((column) => Math.max(...column.map((cell) => cell.length)));
  const line = (cells: string[]) =>
    `| ${cells.map((cell, i) => cell[i === 0 ? 'padEnd' : 'padStart'](widths[i] ?? 0)).join(' | ')} |`;
  const [heading, ...body] = (columns[0] ?? []).map((_, row) =>
    line(columns.map((column) => column[row] ?? '')),
  );
  const rule = line(widths.map((width, i) => (i === 0 ? '-' : ':').padStart(width, '-')));
  return [heading, rule, ...body].join('\n');
}

export function report(results: Results, libraries: string[], ratioToEachPeer: boolean): string {
  const names = [...results.keys()];
  const warm = [['Median', ...names], ...timeColumns(results, libraries, 'median')];
  const first = [['First call', ...names], ...timeColumns(results, libraries, 'first')];
  const peers = libraries.filter(isPeer);
  const notes = [];
  if (libraries.includes(SUBJECT) && peers.length > 0) {
    warm[0]?.push('geometric mean');
    warm.push(ratioColumn(results, 'best peer', peers));
    if (ratioToEachPeer) warm.push(...peers.map((peer) => ratioColumn(results, peer, [peer])));
    notes.push(`× is the peer's time over ${SUBJECT}'s: above 1, ${SUBJECT} is faster.`);
  }
  return [table(warm), ...notes, table(first)].join('\n\n');
}
