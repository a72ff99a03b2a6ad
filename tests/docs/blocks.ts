// The fenced blocks of the README and the manual.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked, type Tokens } from 'marked';
import { root } from '../../scripts/tools.ts';

export interface Block {
  /** The path of its page. */
  page: string;
  line: number;
  /** What follows the opening fence. */
  language: string;
  code: string;
}

export const read = (path: string) => readFileSync(join(root, path), 'utf8');

function blocksOf(page: string): Block[] {
  const [text, blocks] = [read(page), [] as Block[]];
  marked.walkTokens(marked.lexer(text), (token) => {
    if (token.type !== 'code') return;
    const line = text.slice(0, text.indexOf(token.raw)).split('\n').length;
    blocks.push({ page, line, language: token.lang ?? '', code: token.text });
  });
  return blocks;
}

export const blocks = [
  'README.md',
  ...readdirSync(join(root, 'docs')).flatMap((file) => (file.endsWith('.md') ? `docs/${file}` : [])),
].flatMap(blocksOf);

/** The code in the first column of a page's first table. */
export function firstColumn(page: string): string[] {
  const table = marked.lexer(read(page)).find(({ type }) => type === 'table') as Tokens.Table;
  return table.rows.flatMap(([cell]) =>
    cell.tokens.flatMap((token) => (token.type === 'codespan' ? [token.text] : [])),
  );
}
