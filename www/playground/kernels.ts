// The list of the kernels that a program ran. On a GPU, each opens to show its shader.

import { bar, element, make, setText } from '../common/dom.ts';
import { count, counted, duration, size } from '../common/format.ts';
import { codeBlock } from '../common/highlight.ts';
import { indented } from './indent.ts';
import type { Kernel } from './worker.ts';

const cells = (...contents: (string | Node)[]) => contents.map((content) => make('span', content));

/** Scrolls to the part that was written for this program, past the declarations. */
function showShader(details: HTMLElement, wgsl: string): void {
  const code = indented(wgsl);
  const block = details.appendChild(codeBlock(code));
  const lines = code.split('\n');
  const fused = lines.findIndex((line) => line.startsWith('fn evaluate'));
  block.scrollTop = fused < 0 ? 0 : (fused + 0.6) * Number.parseFloat(getComputedStyle(block).lineHeight);
}

function row({ name, runs, bytes, ms, wgsl }: Kernel, longest: number): HTMLElement {
  const time = duration(ms ?? undefined);
  const contents = cells(name, count(runs), size(bytes), time, bar(longest && (ms ?? 0) / longest));
  if (wgsl === null) return make('div.kernel', ...contents);
  const details = make('details', make('summary.kernel', ...contents));
  details.addEventListener('toggle', () => showShader(details, wgsl), { once: true });
  return details;
}

function summary(kernels: Kernel[]): string {
  const runs = counted(
    kernels.reduce((sum, kernel) => sum + kernel.runs, 0),
    'kernel',
  );
  if (kernels.length === 0) return 'No kernel ran. Work waits until something reads its result.';
  if (kernels[0]?.wgsl === null)
    return `${runs} ran as SIMD loops on the CPU. On the GPU, each also shows its WGSL.`;
  const untimed = kernels.some(({ ms }) => ms === null) ? ' This GPU does not tell their times.' : '';
  return `${runs} ran on the GPU, from ${counted(kernels.length, 'shader')}. Open one to read its WGSL.${untimed}`;
}

/** With no list, there is no finished run to tell of. */
export function showKernels(kernels?: Kernel[]): void {
  setText(
    '#kernel-summary',
    kernels ? summary(kernels) : 'The kernels of a run are listed here when it ends.',
  );
  const longest = Math.max(...(kernels ?? []).map(({ ms }) => ms ?? 0));
  const rows = (kernels ?? []).map((kernel) => row(kernel, longest));
  const head = make('div.kernel.head', ...cells('Routine', 'Runs', 'Memory', 'Time', ''));
  element('#kernels').replaceChildren(...(rows.length > 0 ? [head, ...rows] : []));
}
