// Starts and stops training, and has the network read the pad.

import { bar, chosen, element, make, setText } from '../common/dom.ts';
import { percent } from '../common/format.ts';
import { showSource } from '../common/highlight.ts';
import { type Lane, withLane } from '../common/lane.ts';
import { coalesced, Remote, Stopped } from '../common/remote.ts';
import { setStatus, showFailure } from '../common/status.ts';
import { showCurves } from './curves.ts';
import { CLASSES, digitAt, fetchDigits, HELD_OUT } from './digits.ts';
import { drawDigits, showGuesses } from './gallery.ts';
import { Pad } from './pad.ts';
import source from './train.js?raw';
import TrainWorker from './worker.js?worker';
import type { api, Job, Progress } from './worker.ts';

const remote = new Remote<typeof api>(TrainWorker);
let history: Progress[] = [];
let training = false;
let frame = 0;

function showChances(chances: number[] = []): void {
  const best = Math.max(...chances);
  setText('#guess', chances.length > 0 ? `${chances.indexOf(best)}` : '?');
  const hint =
    history.length > 0 ? 'The network is ready for your digit.' : 'Train the network, and it will read this.';
  setText(
    '#reading',
    chances.length > 0 ? `The network is ${best > 0.99 ? 'over 99%' : percent(best, 0)} sure.` : hint,
  );
  element('#chances').replaceChildren(
    ...Array.from({ length: CLASSES }, (_, digit) => make('div', bar(chances[digit] ?? 0), `${digit}`)),
  );
}

const readPad = coalesced(async () => {
  const { shades } = pad;
  try {
    showChances(shades && history.length > 0 ? await remote.call('read', shades) : undefined);
  } catch (error) {
    showFailure(error, 'Reading failed: ');
  }
});
const pad = new Pad(readPad);

function show(progress: Progress): void {
  history.push(progress);
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => showCurves(history));
  if (!progress.test) return;
  showGuesses(progress.test.guesses);
  readPad();
}

function setTraining(on: boolean): void {
  training = on;
  setText('#toggle', on ? 'Stop' : 'Start training');
}

function reset(): void {
  remote.stop();
  history = [];
  setTraining(false);
  showCurves(history);
  showGuesses([]);
  showChances();
}

async function start({ device }: Lane, digits: Uint8Array): Promise<void> {
  reset();
  setTraining(true);
  setStatus('busy', 'Training…');
  try {
    const job: Job = { device, digits, network: chosen('network'), epochs: Number(chosen('epochs')) };
    const finished = await remote.call('train', job, show);
    showCurves(history);
    setStatus(finished ? 'done' : 'idle', finished ? 'Finished. Now draw a digit.' : 'Stopped');
  } catch (error) {
    if (error instanceof Stopped) return;
    showFailure(error, 'Training failed: ');
  }
  setTraining(false);
  readPad();
}

reset();
showSource(source);
try {
  const digits = await fetchDigits();
  drawDigits(digits);
  element('#clear').onclick = () => pad.set();
  element('#borrow').onclick = () => pad.set(digitAt(digits, Math.floor(Math.random() * HELD_OUT)).shades);
  withLane((lane) => {
    element('#toggle').onclick = () =>
      training ? remote.call('halt', undefined).catch(showFailure) : start(lane, digits);
    if (training) return start(lane, digits);
    reset();
    setStatus('idle', 'Ready');
  });
} catch (error) {
  showFailure(error, 'The digits could not be loaded: ');
}
