// The chart of docs/performance.md: a line for each row, on a logarithmic axis of speed over the best peer's.

import { isPeer } from './host.ts';
import type { Run } from './overview.ts';
import { speedUp } from './report.ts';

const [WIDTH, LINE, TOP, LEFT] = [760, 17, 58, 310];
const TICKS = [0.5, 1, 2, 4, 8, 16, 32];
const COLOURS = { ahead: '#2a7ab0', behind: '#d0552b', text: '#333', rule: '#ddd' };

const x = (ratio: number) => (LEFT + 70 * Math.log2(Math.min(Math.max(ratio, 0.5), 36) / 0.5)).toFixed(1);

/** A bar shows the first run, and dots the others. */
export function chart(title: string, runs: Run[], libraries: string[]): string {
  const peers = libraries.filter(isPeer);
  const rows = [...(runs[0]?.results.keys() ?? [])]
    .map((name) => ({
      name,
      ratios: runs.flatMap((run) => speedUp(run.results.get(name) ?? new Map(), peers) ?? []),
    }))
    .flatMap(({ name, ratios: [first, ...others] }) => (first ? { name, first, others } : []))
    .sort((a, b) => b.first - a.first);
  const height = TOP + LINE * rows.length + 8;
  const ticks = TICKS.map(
    (tick) =>
      `<path d="M${x(tick)} ${TOP - 8}V${height - 6}" stroke="${tick === 1 ? COLOURS.text : COLOURS.rule}"/>` +
      `<text x="${x(tick)}" y="${TOP - 13}" text-anchor="middle">${tick}×</text>`,
  );
  const lines = rows.map(({ name, first, others }, index) => {
    const y = TOP + LINE * index + 4;
    const colour = first < 1 ? COLOURS.behind : COLOURS.ahead;
    return (
      `<text x="${LEFT - 8}" y="${y + 4}" text-anchor="end">${name}</text>` +
      `<path d="M${x(1)} ${y}H${x(first)}" stroke="${colour}" stroke-width="11" opacity=".6"/>` +
      others.map((ratio) => `<circle cx="${x(ratio)}" cy="${y}" r="2"/>`).join('')
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="${COLOURS.text}">`,
    `<title>${title}</title><rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="12" y="20" font-size="14">${title}. Bars: the listed sizes on one thread. Dots: the other runs.</text>`,
    ...ticks,
    ...lines,
    '</svg>\n',
  ].join('\n');
}
