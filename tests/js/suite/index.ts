// The test bodies that run in Node and in a browser. Each takes the name of the default device.

import { init } from 'tenrec';
import { calls } from './calls.js';
import { complex } from './complex.js';
import { creation } from './creation.js';
import { devices, twoDevices } from './devices.js';
import { errors } from './errors.js';
import { exhaustion } from './exhaustion.js';
import { fft } from './fft.js';
import { files, longFiles } from './files.js';
import { float64 } from './float64.js';
import { fusion } from './fusion.js';
import { largeTensors } from './gpu.js';
import { gradients } from './gradients.js';
import { indexing } from './indexing.js';
import { kernels } from './kernels.js';
import { lifetime } from './lifetime.js';
import { linalg } from './linalg.js';
import { cpuMemory, longMemory, memory } from './memory.js';
import { longMisuse, misuse } from './misuse/index.js';
import { nn } from './nn.js';
import { numerics } from './numerics.js';
import { optim } from './optim.js';
import { overlap } from './overlap.js';
import { platform } from './platform.js';
import { random } from './random.js';
import { reads } from './reads.js';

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
  return groupsFor(device, long)[group][name](device);
}
