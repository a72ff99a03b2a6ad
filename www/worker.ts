// Runs one training, away from the page's thread.

import { type Device, type DeviceInfo, deviceInfo, init, type Tensor, tensor } from 'tenrec';
import { HELD_OUT, PIXELS, RECORD } from './digits.js';
import { type Digits, type Progress, train } from './train.js';

export interface Job {
  device: Device;
  digits: Uint8Array;
}

export type Report =
  | (Progress & { seconds: number })
  | { type: 'device'; info: DeviceInfo }
  | { type: 'done' }
  | { type: 'failed'; reason: string };

const report = (message: Report) => postMessage(message);

function unpack(records: Tensor): Digits {
  return { images: records.slice(0, PIXELS, 1).div(255), labels: records.select(1, PIXELS).long() };
}

async function run({ device, digits }: Job): Promise<void> {
  await init({ device });
  report({ type: 'device', info: deviceInfo() });
  const records = tensor(digits).reshape([-1, RECORD]);
  let since = performance.now();
  for await (const progress of train(unpack(records.slice(HELD_OUT)), unpack(records.slice(0, HELD_OUT)))) {
    report({ ...progress, seconds: (performance.now() - since) / 1000 });
    since = performance.now();
  }
  report({ type: 'done' });
}

addEventListener('message', ({ data }: MessageEvent<Job>) => {
  run(data).catch((error: Error) => report({ type: 'failed', reason: error.message }));
});
