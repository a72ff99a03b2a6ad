// Starts and stops training, and shows what it reports.

import { clearCurve, plotLoss } from './chart.js';
import { fetchDigits } from './digits.js';
import { element, setText } from './dom.js';
import { drawDigits, showGuesses } from './gallery.js';
import { chosenLane, offerLanes, showDevice } from './lanes.js';
import type { Job, Report } from './worker.js';

/** The rate is over this many of the latest steps, which leaves out the start, when shaders compile. */
const RATE_WINDOW = 50;

let worker: Worker | undefined;
let stepSeconds: number[] = [];

function stop(status: string): void {
  // Ending the worker takes effect at once, and frees all its tensors.
  worker?.terminate();
  worker = undefined;
  setText('#toggle', 'Start training');
  setText('#status', status);
}

function show(report: Report): void {
  switch (report.type) {
    case 'device':
      showDevice(report.info);
      break;
    case 'step': {
      stepSeconds = [...stepSeconds, report.seconds].slice(-RATE_WINDOW);
      const rate = stepSeconds.length / stepSeconds.reduce((sum, seconds) => sum + seconds);
      setText('#rate', rate.toFixed(rate < 100 ? 1 : 0));
      setText('#loss', report.loss.toFixed(3));
      setText('#step', `Step ${report.step} of ${report.steps}`);
      plotLoss(report.step, report.steps, report.loss);
      break;
    }
    case 'test':
      setText('#accuracy', `${(100 * report.accuracy).toFixed(1)}%`);
      showGuesses(report.guesses);
      break;
    case 'done':
      stop('Finished');
      break;
    case 'failed':
      stop(`Training failed: ${report.reason}`);
  }
}

function reset(status: string): void {
  stop(status);
  stepSeconds = [];
  for (const figure of ['#accuracy', '#loss', '#rate']) setText(figure, '–');
  setText('#step', 'Step 0');
  clearCurve();
  showGuesses([]);
  showDevice();
}

function start(digits: Uint8Array): void {
  reset('Training…');
  setText('#toggle', 'Stop');
  worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
  worker.onmessage = ({ data }: MessageEvent<Report>) => show(data);
  worker.onerror = () => stop('Training failed: its worker could not run');
  worker.postMessage({ device: chosenLane(), digits } satisfies Job);
}

try {
  const [digits] = await Promise.all([fetchDigits(), offerLanes()]);
  drawDigits(digits);
  element('#toggle').onclick = () => (worker ? stop('Stopped') : start(digits));
  element('#lanes').onchange = () => (worker ? start(digits) : reset('Ready'));
  element<HTMLFieldSetElement>('#controls').disabled = false;
  setText('#status', 'Ready');
} catch (error) {
  setText('#status', `Loading failed: ${(error as Error).message}`);
}
