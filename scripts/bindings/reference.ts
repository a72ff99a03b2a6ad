// Writes the JavaScript reference page from the binding table.

import { camelCase } from '../../js/error.js';
import { type Entry, isFunction, isMethod, type Param } from './table.js';

const INTRODUCTION = `# JavaScript reference

\`npm run build\` writes this page from the binding table. [The guide](guide.md) covers \`init\`, \`tensor\`, \`scope\` and
the rest that is written in TypeScript.

A function whose first parameter is a tensor is a method too, and a name after \`x.\` is only a method. Optional
parameters can be named in a final object, and those in braces must be. "In place" means that there is also a method
whose name ends in an underscore.
`;

function parameter({ name, type, default: value }: Param): string {
  if (value === undefined) return name;
  return value === null
    ? `${name}?`
    : `${name} = ${type.startsWith("'") ? `'${value}'` : JSON.stringify(value)}`;
}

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
  const cells = [
    `\`${entry.returns.startsWith('Promise') ? 'await ' : ''}${owner}${entry.name}${call}\``,
    notes.filter(Boolean).join(' '),
  ];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
}

export function reference(entries: Entry[]): string {
  const shown = entries.filter((entry) => !entry.internal);
  const section = (title: string) =>
    `\n## ${title}\n\n| Call | Meaning |\n| --- | --- |\n${shown
      .filter((entry) => entry.section === title)
      .map(row)
      .join('')}`;
  return INTRODUCTION + [...new Set(shown.map((entry) => entry.section))].map(section).join('');
}
