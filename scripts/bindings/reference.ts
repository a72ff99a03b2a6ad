// Writes the JavaScript reference page from the binding table, and from the calls that are written in TypeScript.

import { camelCase } from '../../js/error.ts';
import { type Entry, isFunction, isMethod, type Param } from './table.ts';
import { type Written, written } from './written.ts';

const INTRODUCTION = `# JavaScript reference

\`npm run build\` writes this page from the doc comments, which your editor shows too, with the types. For Rust,
\`cargo doc --no-deps --open\` writes [the reference](../target/doc/tenrec/index.html).

A function whose first parameter is a tensor is a method too, and a name after \`x.\` is only a method. Optional
parameters can be named in a final object, and those in braces must be. "In place" means that there is also a method
whose name ends in an underscore.
`;

/** By namespace. */
const TITLES: Record<string, string> = {
  '': 'Start-up, lifetimes and the platform',
  autograd: 'Gradients',
  io: 'Files',
  nn: 'Modules',
  optim: 'Optimisers',
};

function parameter({ name, type, default: value }: Param): string {
  if (value === undefined) return name;
  return value === null
    ? `${name}?`
    : `${name} = ${type.startsWith("'") ? `'${value}'` : JSON.stringify(value)}`;
}

const cellsOf = (call: string, meaning: string) => `| \`${call}\` | ${meaning.replaceAll('|', '\\|')} |\n`;

const section = (title: string, rows: string[]) =>
  `\n## ${title}\n\n| Call | Meaning |\n| --- | --- |\n${rows.join('')}`;

function row(entry: Entry): string {
  const onlyMethod = isMethod(entry) && !isFunction(entry);
  const params = entry.positional
    .slice(onlyMethod ? 1 : 0)
    .filter(({ type }) => type !== 'null')
    .map(parameter);
  if (entry.keyword.length > 0) params.push(`{ ${entry.keyword.map(parameter).join(', ')} }`);
  const owner = onlyMethod
    ? 'x.'
    : `${entry.class || entry.layer ? 'new ' : ''}${entry.namespace ? `${entry.namespace}.` : ''}`;
  const call = entry.getter ? '' : `(${entry.variadic ? '...' : ''}${params.join(', ')})`;
  const words = [...entry.positional, ...entry.keyword].filter(({ type }) => type.startsWith("'"));
  const notes = [
    entry.doc,
    ...words.map(({ name, type }) => `\`${name}\` is \`${type}\`.`),
    entry.in_place && 'In place.',
    entry.alias && `Alias: \`${camelCase(entry.alias)}\`.`,
    entry.module && `As a module: \`nn.${entry.module}\`.`,
    entry.also && `Also in \`${entry.also}\`.`,
  ];
  const awaited = entry.returns.startsWith('Promise') ? 'await ' : '';
  return cellsOf(`${awaited}${owner}${entry.name}${call}`, notes.filter(Boolean).join(' '));
}

/** The rows of each title, in the order in which the titles first come. */
function sections(rows: [title: string, row: string][]): string {
  const under = (title: string) => rows.flatMap(([own, row]) => (own === title ? [row] : []));
  return [...new Set(rows.map(([title]) => title))].map((title) => section(title, under(title))).join('');
}

/** The section that a call written in TypeScript joins. */
function titleOf({ namespace, name }: Written): string {
  if (name.startsWith('x.')) return 'Read';
  return TITLES[namespace.split('.')[0] ?? ''] ?? namespace;
}

export function reference(entries: Entry[]): string {
  const shown = entries.filter((entry) => !entry.internal);
  const inTable = new Set(
    shown.flatMap(({ namespace, name }) => (namespace ? `${namespace}.${name}` : [name, `x.${name}`])),
  );
  const others = written().filter(
    ({ name, call }, at, all) => !inTable.has(name) && all[at - 1]?.call !== call,
  );
  return (
    INTRODUCTION +
    sections([
      ...shown.map((entry): [string, string] => [entry.section, row(entry)]),
      ...others.map((item): [string, string] => [titleOf(item), cellsOf(item.call, item.doc)]),
    ])
  );
}
