// Writes the functions, methods and types of the package from the binding table.

import { camelCase } from '../../js/error.ts';
import { byName, type Entry, isFunction, isMethod, type Param } from './table.ts';

type Group = [Entry, ...Entry[]];

export const HEADER = `// Generated from src/js/table/. Do not edit.
import { asFunction, asMethod, inPlace, operation } from '../call.ts';
import type { Generator } from '../generator.ts';
import type { Optimizer } from '../optimizer.ts';
import type { Tensor } from '../tensor.ts';
import type { Device, DeviceInfo, DType, DTypeName, Index, KernelProfile, List, Operand, Scalar, Stats, Subscripted } from '../types.ts';
import type { Resource } from './wasm.js';
/** With returnIndices, a pair of the values and their positions. */
type Pooled = Tensor & [Tensor, Tensor];
type Callback = (...args: never[]) => unknown;
`;

const isOptional = (param: Param) => param.default !== undefined;
const identifier = (name: string) => (['var', 'function'].includes(name) ? `${name}_` : name);

function declare(param: Param): string {
  return isOptional(param)
    ? `${identifier(param.name)}?: ${param.type} | null`
    : `${identifier(param.name)}: ${param.type}`;
}

function optionsType(params: Param[]): string {
  const numpy: Record<string, string> = { dim: 'axis', keepdim: 'keepdims' };
  const field = (param: Param) => {
    const about = param.default === null ? '' : `/** By default ${JSON.stringify(param.default)}. */ `;
    return (
      about +
      declare(param) +
      (numpy[param.name] && isOptional(param) ? `; ${numpy[param.name]}?: ${param.type} | null` : '')
    );
  };
  return `{ ${params.map(field).join('; ')} }`;
}

/** The parameter lists of an entry: one for each place where the options can begin. */
export function parameterLists(entry: Entry, skip: number): string[] {
  const positional = entry.positional.slice(skip);
  if (entry.variadic) return ['<I extends Index[]>(...indices: I)'];
  const required = positional.filter((param) => !isOptional(param) && param.name !== 'dim');
  const lists = [];
  const firstOption = positional.findLastIndex((param) => required.includes(param)) + 1;
  for (let count = positional.length; count >= firstOption; count--) {
    const rest = [...positional.slice(count), ...entry.keyword];
    const whole = count === positional.length;
    // Before a required options object, a parameter can be undefined but not left out.
    const given = positional
      .slice(0, count)
      .map((param) =>
        whole || !isOptional(param) ? declare(param) : `${declare(param).replace('?', '')} | undefined`,
      );
    lists.push(
      `(${[...given, ...(rest.length > 0 ? [`options${whole ? '?' : ''}: ${optionsType(rest)}`] : [])].join(', ')})`,
    );
  }
  return lists;
}

function signatures(group: Group, prefix: string, skip: number, returns?: string): string {
  const each = (entry: Entry) => {
    const type = returns ?? (skip === 0 ? entry.returns.replace('this', 'Tensor') : entry.returns);
    return parameterLists(entry, skip).map((list) => `  /** ${entry.doc} */\n  ${prefix}${list}: ${type};\n`);
  };
  return group.flatMap(each).join('');
}

/** The expression for an operation, with its overloads. */
export function operation([entry, ...overloads]: Group, name: string): string {
  const kinds: Record<string, string> = {
    Tensor: 'tensor',
    this: 'this',
    'Promise<this>': 'promise of this',
  };
  const gives = kinds[entry.returns] ?? (entry.returns.startsWith('Promise') ? 'promise' : 'value');
  const need = (param: Param) => {
    if (param.type === 'null') return '0';
    if (isOptional(param)) return 'O';
    if (param.type === 'Scalar') return 'N';
    return param.type === 'Tensor'
      ? 'T'
      : param.type.startsWith('number') && !param.type.includes('[')
        ? 'N'
        : 'R';
  };
  const params = [...entry.positional, ...entry.keyword].map((param) => param.name).join(' ');
  const texts = [name, gives, params, entry.positional.map(need).join('')].map((text) => `'${text}'`);
  return `/* @__PURE__ */ operation(${[entry.index, ...texts, ...overloads.map((overload) => operation([overload], name))].join(', ')})`;
}

const namesOf = ([entry]: Group) => [entry.name, ...(entry.alias ? [camelCase(entry.alias)] : [])];

/** A function that is also a method shares its operation, which keeps the download small. */
function functions(entries: Entry[], shared: Group[]): string {
  const source = (group: Group, name: string) =>
    shared.some((other) => other.length === group.length && other[0] === group[0])
      ? `ofMethod('${name}')`
      : `asFunction(${operation(group, name)})`;
  const exported = (group: Group, name: string) => {
    const [entry] = group;
    if (entry.class) {
      const constructors = parameterLists(entry, 0).map((list) => `  constructor${list};\n`);
      return `import { ${entry.class} as ${name}Base } from '../${entry.class.toLowerCase()}.ts';
const new${name} = /* @__PURE__ */ asFunction<(...args: unknown[]) => Resource>(${operation(group, name)});
/** ${entry.doc} */
export class ${name} extends ${name}Base {\n${constructors.join('')}  constructor(...args: unknown[]) { super(new${name}(...args)); }\n}\n`;
    }
    return `/** ${entry.doc} */
const ${identifier(name)}: {\n${signatures(group, '', 0)}} = /* @__PURE__ */ ${source(group, name)};
export { ${identifier(name)} as ${name} };\n`;
  };
  return (
    `${HEADER}import { ofMethod } from './methods.ts';\n` +
    byName(entries)
      .flatMap((group) => namesOf(group).map((name) => exported(group, name)))
      .join('')
  );
}

function methods(entries: Entry[]): string {
  let [types, values, accessors] = ['', '', ''];
  for (const group of byName(entries.filter(isMethod))) {
    const [entry] = group;
    if (entry.getter) {
      const setter = entries.find(({ name }) => name === camelCase(entry.setter ?? ''));
      types += `  /** ${entry.doc} */\n  ${setter ? '' : 'readonly '}${entry.name}: ${entry.returns};\n`;
      const set = setter ? `, set: asMethod(${operation([setter], entry.name)})` : '';
      accessors += `  ${entry.name}: { get: asMethod(${operation(group, entry.name)})${set} },\n`;
      continue;
    }
    for (const name of namesOf(group)) {
      types += signatures(group, name, 1);
      const own = operation(group, name);
      values += entry.in_place ? `  ...inPlace(${own}),\n` : `  ${own},\n`;
      if (!entry.in_place) continue;
      types += signatures([{ ...entry, doc: `\`${name}\` in place.` }], `${name}_`, 1, 'this');
    }
  }
  return `${HEADER}export interface Methods {\n${types}}
const operations = new Map([\n${values}].map((op) => [op.name, op]));
export const ofMethod = <T>(name: string) => asFunction<T>(operations.get(name)!);
export const methods = Object.fromEntries([...operations].map(([name, op]) => [name, asMethod(op)])) as Record<keyof Methods, ReturnType<typeof asMethod>>;
export const accessors = {\n${accessors}};\n`;
}

/** The generated modules, by file name. */
export function typescript(entries: Entry[]): Map<string, string> {
  const homes = (entry: Entry) =>
    [entry.internal ? 'internal' : (entry.namespace ?? 'functions'), entry.also ?? []].flat();
  const exported = entries.filter(isFunction);
  const shared = byName(entries.filter(isMethod));
  const modules = [...new Set(exported.flatMap(homes))].map(
    (home) =>
      [
        `${home}.ts`,
        functions(
          exported.filter((entry) => homes(entry).includes(home)),
          shared,
        ),
      ] as const,
  );
  return new Map([...modules, ['methods.ts', methods(entries)]]);
}
