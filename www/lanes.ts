// The switch between the CPU and the GPU, and what the page says about each.

import { type Device, type DeviceInfo, deviceInfo, init } from 'tenrec';
import { element, setText } from './dom.js';

const radio = (device: Device) => element<HTMLInputElement>(`input[value=${device}]`);

export function chosenLane(): Device {
  return radio('gpu').checked ? 'gpu' : 'cpu';
}

export function showDevice(info = deviceInfo(chosenLane())): void {
  setText('#device', info.device.toUpperCase());
  if (info.device === 'cpu') {
    setText('#device-detail', `WebAssembly, ${info.simd === 'relaxed-simd' ? 'relaxed SIMD' : 'SIMD'}`);
  } else {
    const { name, software } = info.adapter;
    setText('#device-detail', ['WebGPU', software && 'software', name].filter(Boolean).join(', '));
  }
}

/** Offers the lanes that this browser has, and selects the faster. */
export async function offerLanes(): Promise<void> {
  const gpu: DeviceInfo | Error = await init({ device: 'gpu' }).then(
    () => deviceInfo(),
    (error: Error) => error,
  );
  await init();
  if (gpu instanceof Error) {
    radio('gpu').disabled = true;
    setText('#lane-note', `The GPU lane is not available: ${gpu.message.replace(/^init: /, '')}.`);
  } else if (gpu.device === 'gpu' && gpu.adapter.software) {
    setText('#lane-note', 'This browser emulates its GPU in software, so the CPU lane is much faster here.');
  }
  radio(deviceInfo().device).checked = true;
  showDevice();
}
