// Runs programs from a page's button, and shows what they print and draw.

import type { Device } from 'tenrec';
import { chart } from '../common/chart.ts';
import { element, make, paint, setText } from '../common/dom.ts';
import { duration } from '../common/format.ts';
import { Remote, Stopped } from '../common/remote.ts';
import { setStatus, showFailure } from '../common/status.ts';
import type { Output, Placed } from './outlet.ts';
import ProgramWorker from './worker.js?worker';
import type { api } from './worker.ts';

export type Result = Awaited<ReturnType<typeof api.run>>;

const remote = new Remote<typeof api>(ProgramWorker);
const outputs = element('#outputs');
let running = false;

function rendered(output: Output): HTMLElement {
  if (output.kind === 'text') return make('pre', output.text);
  const { title } = output;
  const caption = title ? [make('figcaption', title)] : [];
  if (output.kind === 'plot')
    return make('figure', ...caption, chart(output.series, { label: title || 'A plot', log: output.log }));
  const canvas = Object.assign(make<HTMLCanvasElement>('canvas'), {
    role: 'img',
    ariaLabel: title || 'A picture',
  });
  paint(canvas, output.image);
  return make('figure', ...caption, canvas);
}

function place({ slot, output }: Placed): void {
  while (outputs.children.length <= slot) outputs.append(make('div'));
  outputs.children[slot]?.replaceChildren(rendered(output));
}

function setRunning(on: boolean): void {
  running = on;
  setText('#toggle', on ? 'Stop' : 'Run');
}

/** Gives whether there was a program to stop. */
export function stop(): boolean {
  const wasRunning = running;
  remote.stop();
  setRunning(false);
  if (wasRunning) setStatus('idle', 'Stopped');
  return wasRunning;
}

/** Gives nothing if the program was stopped, or could not start. */
export async function run(device: Device, code: string): Promise<Result | undefined> {
  stop();
  setRunning(true);
  outputs.replaceChildren();
  setStatus('busy', 'Running…');
  try {
    const result = await remote.call('run', { device, code }, place);
    stop();
    if (result.failure) setStatus('failed', 'It stopped at an error');
    else setStatus('done', `Finished in ${duration(result.ms)}`);
    return result;
  } catch (error) {
    if (!(error instanceof Stopped)) stop();
    showFailure(error, 'It could not run: ');
    return undefined;
  }
}
