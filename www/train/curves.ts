// The figures and the two curves of a run.

import { chart } from '../common/chart.ts';
import { element, setText } from '../common/dom.ts';
import { percent } from '../common/format.ts';
import type { Progress } from './worker.ts';

/** The rate is over this many of the latest steps, which leaves out the start, when shaders compile. */
const RATE_WINDOW = 50;

export function showCurves(history: readonly Progress[]): void {
  const last = history.at(-1);
  const tests = history.flatMap(({ step, test }) => (test ? [{ step, accuracy: test.accuracy }] : []));
  const accuracy = tests.at(-1)?.accuracy;
  const recent = history.slice(-RATE_WINDOW);
  const rate = (1000 * recent.length) / recent.reduce((sum, { ms }) => sum + ms, 0);
  setText('#accuracy', accuracy === undefined ? '–' : percent(accuracy));
  setText('#loss', last?.loss.toFixed(3) ?? '–');
  setText('#step', last ? `${last.step} / ${last.steps}` : '–');
  setText('#rate', last ? rate.toFixed(rate < 100 ? 1 : 0) : '–');

  const x = [0, last?.steps ?? 200];
  element('#loss-chart').replaceChildren(
    chart([{ name: 'Loss', x: history.map(({ step }) => step), y: history.map(({ loss }) => loss) }], {
      label: 'The loss at each step',
      log: true,
      x,
      y: [0.01, 10],
    }),
  );
  element('#accuracy-chart').replaceChildren(
    chart([{ name: 'Accuracy', x: tests.map(({ step }) => step), y: tests.map((test) => test.accuracy) }], {
      label: 'The held-out accuracy as training goes on',
      x,
      y: [0.8, 1],
      formatY: (share) => percent(share, 0),
    }),
  );
}
