// Writes the classes of `nn` from the binding table: a whole one for each function that is also a module, and for
// each layer with tensors, a base with its constructor and settings.

import type { Entry, Param } from './table.ts';
import { HEADER, operation, parameterLists } from './typescript.ts';

const IN_PLACE: Param = { name: 'inplace', type: 'boolean', default: false };

/** The parameters of `forward`, and the entry with only those of the constructor. */
function moduleParts(entry: Entry): [Param[], Entry] {
  const count =
    entry.positional.findLastIndex((param) => param.type === 'Tensor' && param.default === undefined) + 1;
  const positional = entry.positional.slice(count).filter(({ name }) => name !== 'training');
  return [
    entry.positional.slice(0, count),
    { ...entry, positional: entry.overwrites ? [...positional, IN_PLACE] : positional },
  ];
}

function body(entry: Entry, superArguments: (settings: string) => string, hidden: string[]): string {
  const params = [...entry.positional, ...entry.keyword];
  const defaults = params.map(({ name, default: value }) => `${name}: ${JSON.stringify(value)}`);
  const settings = `[${entry.positional.length}, { ${defaults.join(', ')} }]`;
  const field = ({ name, type, default: value }: Param) =>
    `  declare ${name}: ${type}${value === null ? ' | null' : ''};\n`;
  const fields = params.filter(({ name }) => !hidden.includes(name)).map(field);
  const constructors = parameterLists(entry, 0).map((list) => `  constructor${list};\n`);
  return `${fields.join('')}${constructors.join('')}  constructor(...args: unknown[]) { super(${superArguments(settings)}, args); }\n`;
}

function functionModule(entry: Entry): string {
  const [inputs, own] = moduleParts(entry);
  const names = inputs.map(({ name }) => name);
  const members = body(
    own,
    (settings) => `${operation([entry], entry.module ?? '')}, ${inputs.length}, ${settings}`,
    [],
  );
  const forward = `forward(${names.map((name) => `${name}: Tensor`).join(', ')}): ${entry.returns} { return this.run(${names.join(', ')}) as ${entry.returns}; }`;
  return `/** ${entry.doc} */\nexport class ${entry.module} extends FunctionModule {\n${members}  ${forward}\n}\n`;
}

function layerBase(entry: Entry): string {
  const members = body(entry, (settings) => `${operation([entry], entry.name)}, ${settings}`, [
    'bias',
    'device',
    'dtype',
  ]);
  return `export class ${entry.name} extends MadeModule {\n  declare weight: Tensor | null;\n  declare bias: Tensor | null;\n${members}}\n`;
}

/** The generated modules, by file name. */
export function modules(entries: Entry[]): [string, string][] {
  const file = (base: string, classes: string[]) =>
    `${HEADER}import { ${base} } from '../nn/declared.ts';\n${classes.join('')}`;
  return [
    ['nn.modules.ts', file('FunctionModule', entries.filter((entry) => entry.module).map(functionModule))],
    ['nn.layers.ts', file('MadeModule', entries.filter((entry) => entry.layer).map(layerBase))],
  ];
}
