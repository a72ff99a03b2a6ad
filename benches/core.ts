import { readFileSync } from 'node:fs';
import { output } from '../scripts/tools/process.ts';

function descendants(parent: number): number[] {
  const children =
    output('pgrep', ['--parent', `${parent}`])
      ?.split('\n')
      .map(Number) ?? [];
  return children.flatMap((child) => [child, ...descendants(child)]);
}

/**
 * On Linux, keeps every process that this one has started to one core. A virtual machine's cores can differ
 * twofold in speed for minutes, and each library would stay on whichever it began on.
 */
export function shareOneCore(): void {
  if (process.platform !== 'linux') return;
  const core = readFileSync('/proc/self/status', 'utf8').match(/^Cpus_allowed_list:.*?(\d+)$/m)?.[1] ?? '0';
  // A process may have ended since it was listed.
  for (const pid of descendants(process.pid))
    output('taskset', ['--all-tasks', '--pid', '--cpu-list', core, `${pid}`]);
}
