// Runs the self-check and then the benchmark, and shows each result as it comes.

import { element, make, setText } from '../common/dom.ts';
import { counted } from '../common/format.ts';
import { type Lane, withLane } from '../common/lane.ts';
import { Remote, Stopped } from '../common/remote.ts';
import { setStatus, showFailure } from '../common/status.ts';
import BenchWorker from './bench-worker.js?worker';
import type { api as benchApi, Timed } from './bench-worker.ts';
import { CHECK_NAMES } from './check-names.ts';
import CheckWorker from './check-worker.js?worker';
import type { Checked, api as checkApi } from './check-worker.ts';
import { asText, facts } from './report.ts';
import { chosenRows, LIBRARIES, offerRows, showTimings } from './timings.ts';

const [checker, bencher] = [
  new Remote<typeof checkApi>(CheckWorker),
  new Remote<typeof benchApi>(BenchWorker),
];
const report = element<HTMLTextAreaElement>('#report');
let lane: Lane;
let checks: Checked[] = [];
let timings: Timed[] = [];
let running = false;

function checkItem(name: string): HTMLElement {
  const checked = checks.find((check) => check.name === name);
  if (!checked) return make('li', make('span.mark'), name);
  const word = checked.passed ? 'passed' : 'failed';
  const mark = Object.assign(make('span.mark', checked.passed ? '✓' : '✗'), { role: 'img', ariaLabel: word });
  return make(`li.${word}`, mark, name, make('small', checked.detail));
}

function show(): void {
  element('#checks').replaceChildren(...CHECK_NAMES.map(checkItem));
  showTimings(timings);
  report.value = asText(lane, checks, timings);
  setText('#copy', 'Copy');
}

function setRunning(on: boolean): void {
  checker.stop();
  bencher.stop();
  running = on;
  setText('#toggle', on ? 'Stop' : 'Run the tests');
}

async function selfCheck(): Promise<void> {
  setStatus('busy', 'Checking the answers…');
  await checker.call('check', typeof lane.all.gpu === 'string' ? 'cpu' : 'gpu', (checked) => {
    checks.push(checked);
    show();
  });
  checker.stop();
}

async function benchmark(): Promise<void> {
  const rows = chosenRows();
  const announce = () => {
    const next = rows.find((row) => !timings.some(({ name }) => name === row.name));
    if (next) setStatus('busy', `Timing ${rows.indexOf(next) + 1} of ${rows.length}: ${next.name}`);
  };
  if (rows.length === 0) return;
  announce();
  await bencher.call('bench', { device: lane.device, libraries: LIBRARIES, rows }, (timed) => {
    timings.push(timed);
    show();
    announce();
  });
}

async function start(): Promise<void> {
  [checks, timings] = [[], []];
  setRunning(true);
  show();
  try {
    await selfCheck();
    await benchmark();
    const failed = checks.filter(({ passed }) => !passed).length;
    if (failed > 0) setStatus('failed', `Finished, but ${counted(failed, 'check')} failed`);
    else setStatus('done', `Finished. All ${checks.length} checks passed.`);
  } catch (error) {
    if (error instanceof Stopped) return;
    showFailure(error, 'The tests could not run: ');
  }
  setRunning(false);
}

function describe(): void {
  element('#facts').replaceChildren(
    ...facts(lane).flatMap(([name, value]) => [make('dt', name), make('dd', value)]),
  );
  const subject =
    typeof lane.all.gpu === 'string'
      ? 'With no GPU to check, the CPU’s float32 is compared with its float64.'
      : 'Each result on the GPU is compared with the CPU’s.';
  setText('#check-about', `${subject} The figure is the largest relative difference.`);
  const backend = lane.device === 'gpu' ? 'its WebGPU backend' : 'its WebAssembly backend and one thread';
  const warning = lane.emulated ? ' On an emulated GPU, the larger rows take minutes.' : '';
  setText(
    '#bench-about',
    `Each library has ${backend}, and their answers must agree. Shorter is better.${warning}`,
  );
}

offerRows();
element('#toggle').onclick = () => {
  if (!running) return start();
  setRunning(false);
  setStatus('idle', 'Stopped');
};
element('#copy').onclick = async () => {
  try {
    await navigator.clipboard.writeText(report.value);
    setText('#copy', 'Copied');
  } catch {
    report.select();
    setText('#copy', 'Selected: copy it by hand');
  }
};
withLane((chosen) => {
  [lane, timings] = [chosen, []];
  setRunning(false);
  describe();
  show();
  setStatus('idle', 'Ready');
});
