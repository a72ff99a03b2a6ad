// Tells LLVM which functions to compile for size: all but those that the time goes in.
//
// Rust can only say so for a whole crate, or for one function without the generic code that it uses.

import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';

/** Functions that keep their own small frames have much the same bytes, and so compress better. */
const FOR_SIZE = ['minsize', 'optsize', 'inline-max-stacksize=0'];

/** Of the crate's own such functions, those with more lines of IR than this are not inlined anywhere. */
const LONG = 30;

/** The lines of `-forceattrs-csv-path` for the LLVM IR in `file`, where a comment names each function. */
export async function attributes(file: string, isFast: (name: string) => boolean): Promise<string> {
  let [name, inlined, symbol, length, lines] = ['', false, '', 0, ''];
  for await (const line of createInterface(createReadStream(file))) {
    if (line === '}') {
      const apart = length > LONG && /^<*tenrec::(?!cpu|kernel|layout)/.test(name) ? ['noinline'] : [];
      if (!inlined && !isFast(name))
        lines += [...FOR_SIZE, ...apart].map((attribute) => `${symbol},${attribute}\n`).join('');
      [name, inlined, symbol] = ['', false, ''];
    } else if (symbol) length++;
    else if (line.startsWith('define ')) [symbol, length] = [/@"?([^"(]+)/.exec(line)?.[1] ?? '', 0];
    else if (line.startsWith('; Function Attrs')) inlined = line.includes('alwaysinline');
    else if (line.startsWith('; ')) name = line.slice(2);
  }
  return lines;
}
