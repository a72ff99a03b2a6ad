// Shows a page of docs/. The README's table of them is the list of contents.

import { marked, type Token } from 'marked';
import readme from '../../README.md?raw';
import { element, make } from '../common/dom.ts';
import { codeBlock } from '../common/highlight.ts';

const PAGES = import.meta.glob<string>('./*.md', { base: '../../docs', query: '?raw', import: 'default' });
const CHARTS = import.meta.glob<string>('./*.svg', {
  base: '../../docs',
  query: '?url',
  import: 'default',
  eager: true,
});
const CONTENTS = [...readme.slice(readme.indexOf('\n## Docs')).matchAll(/\[(.+?)\]\(docs\/([\w-]+)\.md\)/g)];

const main = element('#main');
const current = new URLSearchParams(location.search).get('page') ?? CONTENTS[0]?.[2];

function mendLink(link: HTMLAnchorElement): void {
  const target = link.getAttribute('href') ?? '';
  if (/^[\w-]+\.md/.test(target)) link.href = `?page=${target.replace('.md', '')}`;
  // The rest of the repository is not on the site.
  else if (target.startsWith('../')) link.replaceWith(...link.childNodes);
}

function mendImage(token: Token): void {
  if (token.type === 'image') token.href = CHARTS[`./${token.href}`];
}

function show(markdown: string): void {
  // The repository's own pages, and never a visitor's text.
  main.innerHTML = marked.parse(markdown, { async: false, walkTokens: mendImage });
  main.querySelectorAll('a').forEach(mendLink);
  for (const block of main.querySelectorAll('pre')) block.replaceWith(codeBlock(block.textContent));
  for (const table of main.querySelectorAll('table')) table.tabIndex = 0;
  for (const heading of main.querySelectorAll('h2, h3'))
    heading.id = heading.textContent
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  document.title = `${element('h1', main).textContent} · tenrec`;
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

for (const [, title = '', page] of CONTENTS) {
  const link = Object.assign(make('a', title), {
    href: `?page=${page}`,
    ariaCurrent: page === current ? 'page' : null,
  });
  element('#contents').append(link);
}
const missing = '# No such page\n\nChoose one from the list.';
const unloaded = '# The page could not be loaded\n\nCheck your connection, and reload.';
show((await PAGES[`./${current}.md`]?.().catch(() => unloaded)) ?? missing);
