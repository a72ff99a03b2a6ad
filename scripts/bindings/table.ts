// Reads the binding table out of the built wasm, and its documentation out of the Rust source.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { camelCase } from '../../js/error.ts';
import { root } from '../tools.ts';

export interface Param {
  name: string;
  type: string;
  /** `undefined` if the parameter is required. */
  default: unknown;
}

/** The attributes that an entry in `src/js/table/` may have. */
interface Attributes {
  /** Starts a section of the reference. */
  section?: string;
  /** Only a method, only a function, or only a property. */
  method?: true;
  function?: true;
  getter?: true;
  /** The entry that assigning to the property calls. */
  setter?: string;
  /** Only for the package's own TypeScript. */
  internal?: true;
  /** Only in this namespace, or there as well. */
  namespace?: string;
  also?: string;
  /** A constructor, whose class extends this one. */
  class?: string;
  /** The class in `nn` that holds its optional arguments, and whether that has an `inplace` option. */
  module?: string;
  overwrites?: true;
  /** It makes the tensors of the layer of its name. */
  layer?: true;
  alias?: string;
  /** It also has a form that ends in an underscore. */
  in_place?: true;
  /** Its last parameter takes the rest of the arguments. */
  variadic?: true;
  /** A more exact type than Rust's gives. */
  returns?: string;
}

export interface Entry extends Attributes {
  index: number;
  name: string;
  positional: Param[];
  keyword: Param[];
  returns: string;
  section: string;
  doc: string;
}

interface Described {
  name: string;
  attributes: string[];
  positional: Param[];
  keyword: Param[];
  returns: string;
  source: string;
}

/** The first paragraph of each public Rust function's documentation, by its name. */
function rustDocs(): Map<string, string> {
  const docs = new Map<string, string>();
  const files = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' });
  for (const file of files
    .filter((file) => /^(tensor|ops|autograd|nn|optim|io|linalg|fft)\b.*\.rs$/.test(file))
    .sort()) {
    const source = readFileSync(join(root, 'src', file), 'utf8');
    for (const [, comment = '', name = ''] of source.matchAll(
      /((?:^ *\/\/\/.*\n)+)(?: *#\[.*\n)* *(?:pub fn |(?=[a-z]\w* = ))(\w+)/gm,
    )) {
      const [paragraph = ''] = comment.replace(/^ *\/\/\/ ?/gm, '').split('\n\n');
      // A function that only points to another is no source of documentation.
      if (!paragraph.startsWith('[`')) docs.set(name, paragraph.trim().replace(/\n/g, ' '));
    }
  }
  return docs;
}

export async function readTable(folder: string): Promise<Entry[]> {
  const module = await import(pathToFileURL(join(folder, 'wasm.js')).href);
  module.initSync({ module: readFileSync(join(folder, 'wasm_bg.wasm')) });
  const docs = rustDocs();
  let section = '';
  return (module.describe() as Described[]).map((described, index) => {
    const pairs = described.attributes.map(
      (text) => /^(\w+)(?:\s*=\s*r?#*"(.*)"#*)?$/s.exec(text)?.slice(1) ?? [text],
    );
    const attributes: Attributes = Object.fromEntries(pairs.map(([key, value]) => [key, value ?? true]));
    const own = pairs.filter(([key]) => key === 'doc').map(([, line]) => line?.trim());
    const called = [...described.source.matchAll(/(\w+)\s*\(/g)].map(([, name = '']) => name);
    const namesakes = called.filter((name) => name.startsWith(described.name));
    const names = described.name.endsWith('_like')
      ? [described.name]
      : [...namesakes, ...called, `${described.name}_async`];
    const doc = own.join(' ') || names.map((name) => docs.get(name)).find(Boolean);
    if (!doc && !attributes.internal) throw new Error(`${described.name} has no documentation`);
    section = attributes.section ?? section;
    const renamed = (params: Param[]) => params.map((param) => ({ ...param, name: camelCase(param.name) }));
    return {
      returns: described.returns,
      ...attributes,
      index,
      name: camelCase(described.name),
      positional: renamed(described.positional),
      keyword: renamed(described.keyword),
      section,
      doc: (doc ?? '').replace(/`\w+`/g, (code) => `\`${camelCase(code.slice(1, -1))}\``),
    };
  });
}

/** Whether the entry's first parameter is a tensor that it can be called on. */
export function isMethod(entry: Entry): boolean {
  const onTensor = ['Tensor', 'Operand'].includes(entry.positional[0]?.type ?? '');
  return onTensor && !entry.function && !entry.internal && !entry.namespace;
}

export function isFunction(entry: Entry): boolean {
  return !entry.method && !entry.getter && !entry.layer;
}

/** The entries as lists of overloads, one for each name. */
export function byName(entries: Entry[]): [Entry, ...Entry[]][] {
  const groups = new Map<string, [Entry, ...Entry[]]>();
  for (const entry of entries)
    groups.set(entry.name, [...(groups.get(entry.name) ?? []), entry] as [Entry, ...Entry[]]);
  return [...groups.values()];
}
