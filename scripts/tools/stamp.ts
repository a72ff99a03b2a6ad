import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const digest = (file: string) => createHash('sha256').update(readFileSync(file)).digest('hex');

/** Whether `folder` was finished from the present contents of `source`. */
export function isCurrent(folder: string, source: string): boolean {
  const stamp = join(folder, 'stamp');
  return existsSync(stamp) && readFileSync(stamp, 'utf8') === digest(source);
}

export function markCurrent(folder: string, source: string): void {
  writeFileSync(join(folder, 'stamp'), digest(source));
}
