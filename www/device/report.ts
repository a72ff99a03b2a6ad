// What is known of the device, and all the results as Markdown.

import type { Timing } from '../../benches/measure.ts';
import { report, table } from '../../benches/report.ts';
import { size } from '../common/format.ts';
import { describeCpu, describeGpu, type Lane } from '../common/lane.ts';
import type { Timed } from './bench-worker.ts';
import type { Checked } from './check-worker.ts';
import { LIBRARIES } from './timings.ts';

export function facts({ all: { cpu, gpu } }: Lane): [name: string, value: string][] {
  const ofGpu: [string, string][] =
    typeof gpu === 'string'
      ? [['GPU', `None: ${gpu}`]]
      : [
          ['GPU', describeGpu(gpu)],
          ['Features in use', gpu.features.join(', ') || 'Baseline WebGPU'],
          ['Largest binding', size(gpu.limits.maxBufferBytes)],
        ];
  const isolation = crossOriginIsolated ? 'Yes, so threads can run' : 'No, so the CPU lane has one thread';
  return [
    ['CPU', describeCpu(cpu)],
    ['Cores', `${navigator.hardwareConcurrency}`],
    ['Isolated page', isolation],
    ...ofGpu,
  ];
}

export function asText(lane: Lane, checks: Checked[], results: Timed[]): string {
  const lines = [['Browser', navigator.userAgent], ...facts(lane)].map(
    ([name, value]) => `- ${name}: ${value}`,
  );
  const parts = ['# tenrec on this device', lines.join('\n')];
  if (checks.length > 0) {
    const against =
      typeof lane.all.gpu === 'string' ? 'float32 against float64 on the CPU' : 'the GPU against the CPU';
    parts.push(
      `## Self-check: ${against}`,
      table([
        ['Check', ...checks.map(({ name }) => name)],
        ['Result', ...checks.map(({ passed }) => (passed ? 'passed' : 'FAILED'))],
        ['Difference', ...checks.map(({ detail }) => detail)],
      ]),
    );
  }
  const timed = new Map<string, Map<string, Timing>>();
  if (results.length > 0)
    parts.push(`## Benchmark: float32, ${lane.device === 'gpu' ? 'WebGPU' : 'wasm, one thread'}`);
  for (const { name, timings } of results) {
    if (typeof timings === 'string') parts.push(`${name}: ${timings}`);
    else timed.set(name, timings);
  }
  if (timed.size > 0) parts.push(report(timed, LIBRARIES, false));
  return `${parts.join('\n\n')}\n`;
}
