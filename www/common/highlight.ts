// Colours code that is only read: JavaScript, Rust, WGSL and commands, which are alike enough for one pattern.

import { element, make } from './dom.ts';

const KEYWORDS =
  'alias|as|async|await|break|class|const|continue|else|export|extends|false|fn|for|from|function|if|impl|import|' +
  'in|interface|let|loop|mut|new|null|of|pub|return|struct|switch|true|type|use|var|while|yield';

/** The groups are named as the playground's editor names its classes, so that both take the same colours. */
const TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|(?<=\s)# .*|\/\*[\s\S]*?\*\/)/.source,
    /(?<string>'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`[^`]*`)/.source,
    `(?<keyword>(?<!\\.)\\b(?:${KEYWORDS})\\b|@\\w+)`,
    /(?<number>\b\d[\w.]*(?:-\d+)?)/.source,
    /(?<call>\b\w+!?(?=\())/.source,
  ].join('|'),
  'g',
);

function highlighted(code: string): DocumentFragment {
  const result = new DocumentFragment();
  let end = 0;
  for (const { 0: text, index, groups = {} } of code.matchAll(TOKEN)) {
    result.append(
      code.slice(end, index),
      make(`span.tok-${Object.keys(groups).find((kind) => groups[kind])}`, text),
    );
    end = index + text.length;
  }
  result.append(code.slice(end));
  return result;
}

/** A block of code that a keyboard can scroll. */
export function codeBlock(code: string): HTMLElement {
  return Object.assign(make('pre.code', highlighted(code.trimEnd())), { tabIndex: 0 });
}

/** Shows the file that does a page's computing. */
export function showSource(code: string): void {
  element('#source').append(codeBlock(code));
}
