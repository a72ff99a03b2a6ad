// Builds the npm package in pkg/. With --quick it builds one larger variant, for development.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'rolldown';
import { modules } from './bindings/modules.ts';
import { reference } from './bindings/reference.ts';
import { readTable } from './bindings/table.ts';
import { typescript } from './bindings/typescript.ts';
import { addWasmTarget, root, run } from './tools.ts';
import { compile, compileTable, type Tuning } from './wasm/compile.ts';
import { mended } from './wasm/glue.ts';

interface Variant {
  file: string;
  features: string[];
}

const SCRIPTS = ['index', 'worker'];
/** Modules print the names of their classes. */
const KEEP = { keepNames: { class: true, function: false } };
/** Lines stay short, since Node prints the whole of the one that an uncaught error came from. Only their indents go. */
const MINIFY = { compress: KEEP, mangle: KEEP, codegen: { removeWhitespace: false } };
const { quick = false } = parseArgs({ options: { quick: { type: 'boolean' } } }).values;
const { variants, ...tuning } = JSON.parse(readFileSync(join(root, 'pkg.json'), 'utf8')) as Tuning & {
  variants: [Variant, ...Variant[]];
};
const [pkg, generated] = [join(root, 'pkg'), join(root, 'js/generated')];

addWasmTarget();
// Link-time optimisation keeps only one core busy, so the variants are built side by side.
const wanted = quick ? [variants[0]] : variants;
const outs = await Promise.all(wanted.map(({ features }) => compile({ features, quick }, tuning)));
const first = outs[0] as string;
const table = await readTable(await compileTable({ features: variants[0].features, quick }));

for (const folder of [pkg, generated]) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
}
const glue = (out: string) => readFileSync(join(out, 'wasm.js'), 'utf8');
for (const [index, { file }] of variants.entries()) {
  const out = outs[index] ?? first;
  if (glue(out) !== glue(first)) throw new Error(`${file} needs other glue than ${variants[0].file}`);
  copyFileSync(join(out, 'wasm_bg.wasm'), join(pkg, file));
}
writeFileSync(join(generated, 'wasm.js'), mended(glue(first)));
copyFileSync(join(first, 'wasm.d.ts'), join(generated, 'wasm.d.ts'));
for (const [file, code] of [...typescript(table), ...modules(table)])
  writeFileSync(join(generated, file), code);
writeFileSync(join(root, 'docs/reference.md'), reference(table));

run('npx', ['tsc', '--project', 'js']);
copyFileSync(join(generated, 'wasm.d.ts'), join(pkg, 'generated/wasm.d.ts'));
for (const script of SCRIPTS) {
  const { output } = await build({
    input: join(root, `js/${script}.ts`),
    write: false,
    experimental: { attachDebugInfo: 'none' },
    output: { minify: !quick && MINIFY, comments: { annotation: true, jsdoc: false, legal: false } },
  });
  writeFileSync(join(pkg, `${script}.js`), quick ? output[0].code : output[0].code.replace(/^\t+/gm, ''));
}
