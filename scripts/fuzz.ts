// Fuzzes the parsers: `fuzz.ts [TARGET [SECONDS]]`. An input that fails is kept in `fuzz/artifacts/`.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cargoFuzz, root, run } from './tools.ts';

/** What each target starts from: texts, which it takes after one byte of sizes, or folders of files. */
const SEEDS: Record<string, { texts?: string[]; folders?: string[]; longest: number }> = {
  einsum: { texts: ['ij,jk->ik', '...ii,...j', 'a...b, b..., zc -> ...az'], longest: 200 },
  slices: {
    texts: ['1:-1,...,::2', '_, -1, 5::-3', '-9223372036854775807::9223372036854775807'],
    longest: 200,
  },
  files: { folders: ['tests/fixtures/files', 'tests/fixtures/optim'], longest: 4096 },
};

const [only, seconds = '600'] = process.argv.slice(2);
if (only && !Object.hasOwn(SEEDS, only)) throw new Error(`The targets are ${Object.keys(SEEDS).join(', ')}`);

for (const [target, { texts = [], folders = [], longest }] of Object.entries(SEEDS)) {
  if (only && only !== target) continue;
  const corpus = join(root, 'fuzz/corpus', target);
  mkdirSync(corpus, { recursive: true });
  for (const [index, text] of texts.entries()) writeFileSync(join(corpus, `seed-${index}`), `m${text}`);
  const limits = [`-max_total_time=${seconds}`, `-max_len=${longest}`, '-timeout=60'];
  // The parsers are safe Rust, so no sanitizer is needed. The variable lets a stable compiler stand in for nightly.
  run(
    cargoFuzz(),
    ['run', '--sanitizer=none', '--codegen-units=16', target, corpus, ...folders, '--', ...limits],
    { env: { RUSTC_BOOTSTRAP: '1' } },
  );
}
