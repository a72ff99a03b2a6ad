// The benchmark's choice of rows, and its chart.

import { SUBJECT } from '../../benches/host.ts';
import { geometricMean, speedUp } from '../../benches/report.ts';
import { makeRows, type Row } from '../../benches/rows.ts';
import { bar, element, make, setText } from '../common/dom.ts';
import { counted, duration } from '../common/format.ts';
import type { Timed } from './bench-worker.ts';

const TITLES: Record<string, string> = {
  [SUBJECT]: 'tenrec',
  'jax-js': 'jax-js',
  'jax-js-jit': 'jax-js, jit',
  tfjs: 'TensorFlow.js',
};
export const LIBRARIES = Object.keys(TITLES);
const PEERS = LIBRARIES.slice(1);

/** The models would have to be downloaded. */
const OFFERED = makeRows().filter(({ model }) => model === undefined);
const AT_FIRST = /^(matmul (256|1024)|gelu|sum, |softmax|conv2d|add of 16, in|Adam step, MLP)/;

export function offerRows(): void {
  for (const { name } of OFFERED) {
    const box = Object.assign(make<HTMLInputElement>('input'), {
      type: 'checkbox',
      checked: AT_FIRST.test(name),
    });
    element('#rows').append(make('label', box, name));
  }
  const tally = () => setText('#chosen', `What to time: ${chosenRows().length} of ${OFFERED.length} rows`);
  element('#rows').onchange = tally;
  tally();
}

export function chosenRows(): Row[] {
  const boxes = element('#rows').querySelectorAll('input');
  return OFFERED.filter((_, index) => boxes[index]?.checked);
}

const compared = (ratio: number) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}× the speed of the best peer`;

function group({ name, timings }: Timed): HTMLElement {
  if (typeof timings === 'string') return make('div.timing', make('h3', name), make('p.problem', timings));
  const longest = Math.max(...[...timings.values()].map(({ median }) => median));
  const ratio = speedUp(timings, PEERS);
  const lines = LIBRARIES.map((library) => {
    const ms = timings.get(library)?.median;
    const cells = [TITLES[library] ?? '', bar((ms ?? 0) / longest), ms === undefined ? '–' : duration(ms)];
    return make(library === SUBJECT ? 'div.subject' : 'div', ...cells.map((cell) => make('span', cell)));
  });
  return make('div.timing', make('h3', name, make('small', ratio ? compared(ratio) : '')), ...lines);
}

export function showTimings(results: Timed[]): void {
  const ratios = results.flatMap(({ timings }) =>
    typeof timings === 'string' ? [] : (speedUp(timings, PEERS) ?? []),
  );
  const mean = geometricMean(ratios);
  setText(
    '#verdict',
    mean ? `Here tenrec has ${compared(mean)}, as a geometric mean of ${counted(ratios.length, 'row')}.` : '',
  );
  element('#timings').replaceChildren(...results.map(group));
}
