import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, toolsFolder, which } from './process.ts';

/** The folder of the environment `name`, with `packages` from conda-forge installed in it. */
export function conda(name: string, packages: readonly string[]): string {
  const prefix = join(toolsFolder, name);
  // Written last, so that an interrupted install, or a changed list, is taken up again.
  const stamp = join(prefix, '.installed');
  const wanted = packages.join(' ');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return prefix;

  if (!which('micromamba')) {
    throw new Error(
      `micromamba is needed to install ${wanted}, and is not on PATH. ` +
        'Install it with your package manager, then run this again.',
    );
  }
  console.error(`Installing ${wanted} into ${prefix}`);
  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  run('micromamba', [verb, ...flags, '--prefix', prefix, ...packages]);
  writeFileSync(stamp, wanted);
  return prefix;
}
