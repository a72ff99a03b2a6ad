// Builds the npm package in pkg/. With --quick it builds one unoptimised variant, for development.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { brotliCompressSync } from 'node:zlib';
import { build } from 'rolldown';
import { modules } from './bindings/modules.js';
import { reference } from './bindings/reference.js';
import { readTable } from './bindings/table.js';
import { typescript } from './bindings/typescript.js';
import { isCurrent, markCurrent } from './tools/stamp.js';
import { root, run, start, wasmBindgen, wasmRustEnv } from './tools.js';

interface Variant {
  file: string;
  features: string[];
  maxBrotliBytes: number;
}

const TARGET = 'wasm32-unknown-unknown';
const { quick } = parseArgs({ options: { quick: { type: 'boolean' } } }).values;
const { variants, rustcFlags } = JSON.parse(readFileSync(join(root, 'pkg.json'), 'utf8')) as {
  variants: [Variant, ...Variant[]];
  rustcFlags: string[];
};
const [pkg, generated] = [join(root, 'pkg'), join(root, 'js/generated')];

/** Builds a variant, and gives the folder that holds its module and glue. */
async function compile({ features, maxBrotliBytes }: Variant): Promise<string> {
  // Each set of flags has a folder of its own, or they would rebuild each other's dependencies.
  const [folder, profile] = [join(root, 'target', features.join('+')), quick ? 'wasm-quick' : 'wasm'];
  const env = {
    ...wasmRustEnv(),
    CARGO_TARGET_DIR: folder,
    RUSTFLAGS: `-Ctarget-feature=${features.map((feature) => `+${feature}`)}`,
  };
  await start(
    'cargo',
    [
      'rustc',
      '--locked',
      '--lib',
      '--crate-type=cdylib',
      '--features=js',
      `--target=${TARGET}`,
      `--profile=${profile}`,
      '--',
      ...rustcFlags,
    ],
    { env },
  );

  const [linked, out] = [join(folder, TARGET, profile, 'tenrec.wasm'), join(folder, `${profile}-bindings`)];
  const module = join(out, 'wasm_bg.wasm');
  if (!isCurrent(out, linked)) {
    run(wasmBindgen(), [
      linked,
      '--target=web',
      '--omit-default-module-path',
      '--out-name=wasm',
      `--out-dir=${out}`,
    ]);
    if (!quick) {
      await start('npx', ['wasm-opt', '-O1', '--strip-debug', module, '-o', module]);
      const size = brotliCompressSync(readFileSync(module)).length;
      console.log(`${features.join(' + ')}: ${size} bytes after brotli`);
      if (size > maxBrotliBytes) throw new Error(`That is over the budget of ${maxBrotliBytes} in pkg.json`);
    }
    markCurrent(out, linked);
  }
  return out;
}

// Link-time optimisation keeps only one core busy, so the variants are built side by side.
const outs = await Promise.all((quick ? [variants[0]] : variants).map(compile));
const first = outs[0] as string;
const glue = readFileSync(join(first, 'wasm.js'), 'utf8');
const built = variants.map((variant, index) => ({ ...variant, out: outs[index] ?? first }));

for (const folder of [pkg, generated]) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
}
for (const { file, out } of built) {
  if (readFileSync(join(out, 'wasm.js'), 'utf8') !== glue)
    throw new Error(`${file} needs other glue than ${variants[0].file}`);
  copyFileSync(join(out, 'wasm_bg.wasm'), join(pkg, file));
}
for (const file of ['wasm.js', 'wasm.d.ts']) copyFileSync(join(first, file), join(generated, file));

const table = await readTable(join(generated, 'wasm.js'), join(pkg, variants[0].file));
for (const [file, code] of [...typescript(table), ...modules(table)])
  writeFileSync(join(generated, file), code);
writeFileSync(join(root, 'docs/reference.md'), reference(table));

run('npx', ['tsc', '--project', 'js']);
copyFileSync(join(generated, 'wasm.d.ts'), join(pkg, 'generated/wasm.d.ts'));
await build({
  input: join(root, 'js/index.ts'),
  output: { file: join(pkg, 'index.js'), comments: { annotation: true, jsdoc: false, legal: false } },
});
