// The switch between the CPU and the GPU, and what every page says about them. The choice lasts for the visit.

import type { Device } from 'tenrec';
import { chosen, element, setText } from './dom.ts';
import { counted } from './format.ts';
import LaneWorker from './lane-worker.js?worker';
import type { api, Info, Lanes } from './lane-worker.ts';
import { Remote } from './remote.ts';
import { showFailure } from './status.ts';
import { stored } from './stored.ts';

export interface Lane {
  device: Device;
  /** Whether it is a GPU that the browser emulates, which is far slower than the CPU lane. */
  emulated: boolean;
  all: Lanes;
}

const radio = (device: Device) => element<HTMLInputElement>(`#lanes input[value=${device}]`);

export function describeCpu({ simd, threads }: Info<'cpu'>): string {
  return `WebAssembly with ${simd === 'relaxed-simd' ? 'relaxed SIMD' : 'SIMD'}, on ${counted(threads, 'thread')}`;
}

export function describeGpu({ adapter: { name, software } }: Info<'gpu'>): string {
  return ['WebGPU', name, software && 'emulated in software'].filter(Boolean).join(', ');
}

function current(all: Lanes): Lane {
  const device = chosen<Device>('lane');
  const gpu = device === 'gpu' && typeof all.gpu !== 'string' ? all.gpu : undefined;
  setText('#lane-detail', gpu ? describeGpu(gpu) : describeCpu(all.cpu));
  return { device, emulated: gpu?.adapter.software ?? false, all };
}

function offer({ gpu }: Lanes): void {
  radio('cpu').checked = true;
  radio('gpu').disabled = typeof gpu === 'string';
  if (typeof gpu === 'string') {
    setText('#lane-note', `No GPU: ${gpu}.`);
    return;
  }
  if (gpu.adapter.software)
    setText('#lane-note', 'This browser emulates its GPU, so the CPU is much faster.');
  radio('gpu').checked = (stored('lane') ?? (gpu.adapter.software ? 'cpu' : 'gpu')) === 'gpu';
}

/** Calls `use` once the lanes are known, and again at each change. Until then, the page's fieldsets are disabled. */
export async function withLane(use: (lane: Lane) => void): Promise<void> {
  const remote = new Remote<typeof api>(LaneWorker);
  try {
    const all = await remote.call('probe', undefined);
    offer(all);
    for (const fieldset of document.querySelectorAll('fieldset')) fieldset.disabled = false;
    element('#lanes').onchange = () => {
      stored('lane', chosen('lane'));
      use(current(all));
    };
    use(current(all));
  } catch (error) {
    setText('#lane-detail', 'No device');
    showFailure(error, 'tenrec could not start: ');
  } finally {
    remote.stop();
  }
}
