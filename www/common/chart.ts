// Line charts. The plot is a unit square that CSS stretches, so the labels stay the size of other text.

import { make } from './dom.ts';

export interface Series {
  name: string;
  x: ArrayLike<number>;
  y: ArrayLike<number>;
}

export interface ChartOptions {
  label: string;
  log?: boolean;
  /** Values that the axes reach, whatever the data. */
  x?: number[];
  y?: number[];
  formatY?: (value: number) => string;
}

interface Axis {
  ticks: number[];
  /** From 0 to 1. */
  place(value: number): number;
}

function short(value: number): string {
  const magnitude = Math.abs(value);
  const plain = magnitude === 0 || (magnitude >= 1e-3 && magnitude < 1e6);
  return plain ? `${Number(value.toPrecision(6))}` : value.toExponential(2).replace(/\.?0*e\+?/, 'e');
}

/** An axis over some values, with ticks at round numbers. If `outward`, it starts and ends on a tick. */
function axis(lists: ArrayLike<number>[], outward: boolean, log = false): Axis {
  const scaled = log ? Math.log10 : Number;
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of lists.flatMap((list) => Array.from(list, scaled)).filter(Number.isFinite))
    [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) [low, high] = [0, 1];
  if (high - low <= 1e-9 * Math.abs(high))
    [low, high] = [low - (Math.abs(low) || 1), high + (Math.abs(low) || 1)];

  const rough = high / 5 - low / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(log ? 1 : 0, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
  const [first, last] = outward
    ? [Math.floor(low / step), Math.ceil(high / step)]
    : [Math.ceil(low / step), Math.floor(high / step)];
  if (outward) [low, high] = [first * step, last * step];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return {
    ticks: log ? ticks.map((tick) => 10 ** tick) : ticks,
    place: (value) => (scaled(value) - low) / (high - low),
  };
}

function shape(tag: string, attributes: Record<string, string>): SVGElement {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** The line has a gap wherever a point cannot be placed. */
function path({ x, y }: Series, across: Axis, up: Axis): string {
  let joined = false;
  return Array.from(y, (value, index) => {
    const point = [across.place(x[index] ?? Number.NaN), 1 - up.place(value)];
    const command = joined ? 'L' : 'M';
    joined = point.every(Number.isFinite);
    return joined ? `${command}${point.map((part) => part.toFixed(4)).join(' ')}h0` : '';
  }).join('');
}

function labels(name: string, { ticks, place }: Axis, format = short): HTMLElement {
  const made = make(`div.${name}`);
  made.ariaHidden = 'true';
  for (const tick of ticks)
    made.appendChild(make('span', format(tick))).style.setProperty('--at', `${100 * place(tick)}%`);
  return made;
}

export function chart(series: Series[], options: ChartOptions): HTMLElement {
  const across = axis([options.x ?? [], ...series.map(({ x }) => x)], false);
  const up = axis([options.y ?? [], ...series.map(({ y }) => y)], true, options.log);
  const plot = shape('svg', {
    viewBox: '0 0 1 1',
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': options.label,
  });
  plot.append(
    shape('path', { class: 'grid', d: up.ticks.map((tick) => `M0 ${1 - up.place(tick)}H1`).join('') }),
    ...series.map((one, index) =>
      shape('path', { class: `line series-${index % 4}`, d: path(one, across, up) }),
    ),
  );
  const made = make('div.chart', labels('y-axis', up, options.formatY), plot, labels('x-axis', across));
  if (series.length > 1)
    made.append(
      make('div.legend', ...series.map(({ name }, index) => make(`span.series-${index % 4}`, name))),
    );
  return made;
}
