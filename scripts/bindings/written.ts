// The public calls that are written in TypeScript, found by following the exports of js/index.ts.

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type ESTree, parseSync } from 'rolldown/utils';
import { root } from '../tools.ts';

export interface Written {
  /** Such as `io`, or empty at the top level. */
  namespace: string;
  /** Such as `io.loadNpy`, or `x.data` for a tensor's method. */
  name: string;
  call: string;
  doc: string;
}

type Signature = Pick<ESTree.Function, 'params' | 'returnType'> & { async?: boolean };

function parse(file: string) {
  const text = readFileSync(file, 'utf8');
  const { program, comments } = parseSync(file, text);
  const source = ({ start, end }: ESTree.Span) => text.slice(start, end);

  function doc({ start }: ESTree.Span): string {
    const comment = comments.findLast(({ end }) => end <= start);
    const adjacent = comment?.value.startsWith('*') && text.slice(comment.end, start).trim() === '';
    return adjacent && comment
      ? comment.value
          .replace(/^\s*\*/gm, '')
          .replace(/\s+/g, ' ')
          .trim()
      : '';
  }

  function parameter(param: ESTree.ParamPattern): string {
    if (param.type === 'Identifier') return param.name + (param.optional ? '?' : '');
    if (param.type === 'AssignmentPattern') return `${parameter(param.left)}?`;
    if (param.type === 'RestElement') return `...${parameter(param.argument)}`;
    return param.type === 'TSParameterProperty' ? parameter(param.parameter) : 'options';
  }

  function call(name: string, { params, returnType, async }: Signature): string {
    const awaited = async || (returnType && source(returnType.typeAnnotation).startsWith('Promise'));
    return `${awaited ? 'await ' : ''}${name}(${params.map(parameter).join(', ')})`;
  }

  return { program, source, doc, call };
}

/** What one declaration adds. Only what has a doc comment is public. */
function declared(parsed: ReturnType<typeof parse>, node: ESTree.Declaration, prefix: string, doc: string) {
  const { source, call } = parsed;
  const item = (name: string, call: string, doc: string) => ({ name, call, doc });
  const method = (owner: string, member: ESTree.Span & { key: ESTree.Span }, signature: Signature) => {
    const name = `${owner}.${source(member.key)}`;
    return item(name, call(name, signature), parsed.doc(member));
  };
  if (node.type === 'VariableDeclaration')
    return node.declarations.map(({ id }) => item(prefix + source(id), prefix + source(id), doc));
  const name = 'id' in node && node.id ? source(node.id) : '';
  if (node.type === 'FunctionDeclaration' || node.type === 'TSDeclareFunction')
    return [item(prefix + name, call(prefix + name, node), doc)];
  if (node.type === 'TSInterfaceDeclaration' && name === 'Tensor')
    return node.body.body.flatMap((member) =>
      member.type === 'TSMethodSignature' ? method('x', member, member) : [],
    );
  if (node.type !== 'ClassDeclaration') return [];

  const methods = node.body.body.flatMap((member) => (member.type === 'MethodDefinition' ? [member] : []));
  const own = methods.find(({ kind }) => kind === 'constructor')?.value;
  const made = own ? call(`new ${prefix}${name}`, own) : `${prefix}${name}`;
  const instance = name.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase());
  const shown = methods.filter(
    ({ kind, computed, accessibility }) => kind === 'method' && !computed && !accessibility,
  );
  return [item(prefix + name, made, doc), ...shown.map((member) => method(instance, member, member.value))];
}

function exported(file: string, namespace: string, only?: string[]): Written[] {
  const parsed = parse(file);
  const prefix = namespace && `${namespace}.`;
  const follow = ({ value }: { value: string }, namespace: string, names?: string[]) =>
    value.includes('/generated/')
      ? []
      : exported(join(dirname(file), value.replace(/js$/, 'ts')), namespace, names);

  return parsed.program.body.flatMap((node): Written[] => {
    if (node.type === 'ExportAllDeclaration')
      return follow(node.source, node.exported ? prefix + parsed.source(node.exported) : namespace, only);
    if (node.type !== 'ExportNamedDeclaration') return [];
    if (node.source) {
      const values = node.specifiers.filter(({ exportKind }) => exportKind !== 'type');
      return follow(
        node.source,
        namespace,
        values.map(({ local }) => parsed.source(local)),
      );
    }
    const { declaration } = node;
    if (!declaration) return [];
    const [{ id } = {}] =
      declaration.type === 'VariableDeclaration' ? declaration.declarations : [declaration];
    if (only && !(id && only.includes(parsed.source(id)))) return [];
    const overload = declaration.type === 'TSDeclareFunction' ? 'The same, in another form.' : '';
    const items = declared(parsed, declaration, prefix, parsed.doc(node) || overload);
    return items.filter(({ doc }) => doc).map((item) => ({ ...item, namespace }));
  });
}

export const written = () => exported(join(root, 'js/index.ts'), '');
