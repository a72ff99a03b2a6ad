// Finds out which lanes this browser has.

import { type Device, type DeviceInfo, deviceInfo, init } from 'tenrec';
import { expose } from './expose.ts';

export type Info<D extends Device> = Extract<DeviceInfo, { device: D }>;

export interface Lanes {
  cpu: Info<'cpu'>;
  /** The GPU, or why there is none. */
  gpu: Info<'gpu'> | string;
}

function whyNoGpu(error: Error): string {
  if (!isSecureContext) return 'browsers offer WebGPU only to pages on HTTPS or localhost';
  if (!navigator.gpu) return 'this browser has no WebGPU, or has it turned off';
  if (error.message.includes('no GPU adapter'))
    return 'this browser has WebGPU, but offers no adapter. Hardware acceleration may be off';
  return error.message.replace(/^init: /, '');
}

async function probe(): Promise<Lanes> {
  await init({ device: 'cpu' });
  const cpu = deviceInfo() as Info<'cpu'>;
  return { cpu, gpu: await init({ device: 'gpu' }).then(() => deviceInfo() as Info<'gpu'>, whyNoGpu) };
}

export const api = expose({ probe });
