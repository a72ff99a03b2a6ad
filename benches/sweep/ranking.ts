import { SUBJECT } from '../host.ts';
import { duration, geometricMean, table } from '../report.ts';

const WORST = 25;

/** The median milliseconds of one case. */
export interface CaseTiming {
  title: string;
  own: number;
  pytorch: number;
}

/** The cases from the worst down, and a summary of all of them. */
export function ranking(timings: CaseTiming[], all: boolean): string {
  const ranked = timings.map((timing) => ({ ...timing, ratio: timing.pytorch / timing.own }));
  ranked.sort((a, b) => a.ratio - b.ratio);
  const shown = all ? ranked : ranked.slice(0, WORST);
  const ratios = ranked.map(({ ratio }) => ratio);
  const behind = ratios.filter((ratio) => ratio < 0.5).length;
  const columns = [
    ['Case', ...shown.map(({ title }) => title)],
    [SUBJECT, ...shown.map(({ own }) => duration(own))],
    ['pytorch', ...shown.map(({ pytorch }) => duration(pytorch))],
    ['ratio', ...shown.map(({ ratio }) => ratio.toFixed(ratio < 0.1 ? 4 : 2))],
  ];
  return [
    table(columns),
    `The ratio is PyTorch's time over ${SUBJECT}'s: above 1, ${SUBJECT} is faster.`,
    `${ratios.length} cases: geometric mean ${geometricMean(ratios)?.toFixed(2)}, ${behind} more than 2x behind.`,
  ].join('\n\n');
}
