// Makes a module compress better and address memory more simply, without changing what it does.

import { readFileSync, writeFileSync } from 'node:fs';
import { start } from '../tools.ts';
import { IMPORTS, section, withSection } from './binary.ts';
import { withLocalsAligned } from './locals.ts';
import { withPlacesAsNames } from './order.ts';

/** Binaryen's other optimisations make the module smaller before compression, and larger after it. */
const PASSES = [
  // Moves constant offsets into the loads and stores. Only a stack that is overflowing reaches the lowest kilobyte.
  ...['--low-memory-unused', '--optimize-added-constants'],
  ...['--duplicate-function-elimination', '--remove-unused-brs', '--merge-blocks', '--code-folding'],
  ...['--reorder-functions-by-name', '--strip-debug'],
];

/** wasm-bindgen's names for imports end in hashes, which do not compress. Each is led by its length. */
function withShortImports(module: Buffer, glue: string): [Buffer, string] {
  const names = new Map<string, string>();
  const imports = section(module, IMPORTS)
    .toString('latin1')
    .replace(/(?<=_bg\.js).(__wb\w+)/gs, (_, name: string) => {
      const short = `w${names.size}`;
      names.set(name, short);
      return String.fromCharCode(short.length) + short;
    });
  return [
    withSection(module, IMPORTS, Buffer.from(imports, 'latin1')),
    glue.replace(/\b__wb\w+(?=: function)/g, (name) => names.get(name) ?? name),
  ];
}

/** Rewrites a module that has no names, and its glue. */
export async function shrink(file: string, glue: string): Promise<void> {
  writeFileSync(file, withPlacesAsNames(readFileSync(file)));
  await start('npx', ['wasm-opt', file, ...PASSES, '-o', file]);
  const [module, code] = withShortImports(withLocalsAligned(readFileSync(file)), readFileSync(glue, 'utf8'));
  writeFileSync(file, module);
  writeFileSync(glue, code);
}
