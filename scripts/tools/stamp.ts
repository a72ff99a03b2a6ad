import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './process.ts';

function filesIn(path: string): string[] {
  if (!statSync(join(root, path)).isDirectory()) return [path];
  return readdirSync(join(root, path))
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/** Has `make` fill `folder`, unless it was finished from what these files and folders of the repository now hold. */
export async function made(folder: string, sources: string[], make: () => Promise<void>): Promise<string> {
  const hash = createHash('sha256');
  for (const file of sources.flatMap(filesIn)) hash.update(file).update(readFileSync(join(root, file)));
  const [stamp, digest] = [join(folder, 'stamp'), hash.digest('hex')];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return folder;
  rmSync(stamp, { force: true });
  await make();
  writeFileSync(stamp, digest);
  return folder;
}
