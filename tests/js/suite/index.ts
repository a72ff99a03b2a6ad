// The test bodies that run in Node and in a browser. Each takes the name of the default device.

import { init, manualSeed } from 'tenrec';
import { calls } from './calls.ts';
import { complex } from './complex.ts';
import { creation } from './creation.ts';
import { devices, twoDevices } from './devices.ts';
import { errors } from './errors.ts';
import { exhaustion } from './exhaustion.ts';
import { fft } from './fft.ts';
import { files, longFiles } from './files.ts';
import { float64 } from './float64.ts';
import { fusion } from './fusion.ts';
import { largeTensors } from './gpu.ts';
import { gradients } from './gradients.ts';
import { indexing } from './indexing.ts';
import { kernels } from './kernels.ts';
import { lifetime } from './lifetime.ts';
import { linalg } from './linalg.ts';
import { cpuMemory, longMemory, memory } from './memory.ts';
import { longMisuse, misuse } from './misuse/index.ts';
import { nn } from './nn.ts';
import { numerics } from './numerics.ts';
import { optim } from './optim.ts';
import { overlap } from './overlap.ts';
import { platform } from './platform.ts';
import { random } from './random.ts';
import { reads } from './reads.ts';

const EVERYWHERE = {
  creation,
  reads,
  overlap,
  calls,
  indexing,
  errors,
  lifetime,
  gradients,
  random,
  devices,
  kernels,
  numerics,
  memory,
  complex,
  fft,
  files,
  float64,
  linalg,
  nn,
  optim,
  platform,
};
const GROUPS = {
  cpu: { ...EVERYWHERE, cpuMemory, misuse, exhaustion },
  gpu: { ...EVERYWHERE, twoDevices, fusion },
};

/** What `npm run test:long` runs in their place. */
const LONG_GROUPS = {
  cpu: { longFiles, longMemory, longMisuse },
  gpu: { largeTensors, longMemory },
};

const groupsFor = (device, long) => (long ? LONG_GROUPS : GROUPS)[device];

/** The tests for a device. A `fresh` one must run in a process or page of its own. */
export function casesFor(device, long) {
  return Object.entries(groupsFor(device, long)).flatMap(([group, bodies]) =>
    Object.keys(bodies).map((name) => ({
      device,
      group,
      name,
      long,
      fresh: long || [memory, cpuMemory, misuse, exhaustion].includes(bodies),
    })),
  );
}

/** Gives the figures that the test measured, if any. */
export async function runCase({ device, group, name, long }) {
  await init({ device });
  manualSeed(0);
  return groupsFor(device, long)[group][name](device);
}
