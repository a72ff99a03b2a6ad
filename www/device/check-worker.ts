// Compares the GPU lane with the CPU lane. With no GPU, it compares the CPU's float32 with its float64.

import { type Device, init, type Tensor, tensor } from 'tenrec';
import { makeInputs } from '../../benches/inputs.ts';
import { expose } from '../common/expose.ts';
import { CHECK_NAMES, type CheckName } from './check-names.ts';
import { CHECKS } from './checks.ts';

/** Relative to the largest element. The lanes sum in different orders. */
const TOLERANCE = 1e-4;

export interface Checked {
  name: CheckName;
  passed: boolean;
  /** The largest difference, or what went wrong. */
  detail: string;
}

/** Gives the result on the CPU, as float64. The inputs come from the host, so both sides start from the same bits. */
async function compute(name: CheckName, device: Device, dtype: 'float32' | 'float64'): Promise<Tensor> {
  const inputs: { shape: number[] }[] = [];
  const result = CHECKS[name]((...shape) => {
    // Each input continues the stream of those before it.
    inputs.push({ shape });
    return tensor(makeInputs({ inputs }).at(-1)?.values ?? [], { shape, device, dtype });
  });
  return (await result.toDevice('cpu')).double();
}

async function compare(name: CheckName, device: Device): Promise<Checked> {
  try {
    const expected = await compute(name, 'cpu', device === 'gpu' ? 'float32' : 'float64');
    const actual = await compute(name, device, 'float32');
    const difference = await actual.sub(expected).abs().max().div(expected.abs().max()).item();
    return {
      name,
      passed: difference <= TOLERANCE,
      detail: difference === 0 ? 'exact' : difference.toExponential(0),
    };
  } catch (error) {
    return { name, passed: false, detail: (error as Error).message };
  }
}

async function check(device: Device, report: (checked: Checked) => void): Promise<void> {
  await init({ device });
  for (const name of CHECK_NAMES) report(await compare(name, device));
}

export const api = expose({ check });
