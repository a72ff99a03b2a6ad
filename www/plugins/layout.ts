// A page's file holds only its `<main>`. This puts that in the layout that all pages share.

import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Plugin } from 'vite';

const HOME = { file: 'index.html', name: 'Tensors with PyTorch’s answers' };
const MENU = [
  { file: 'train.html', name: 'Train' },
  { file: 'search.html', name: 'Search' },
  { file: 'images.html', name: 'Images' },
  { file: 'playground.html', name: 'Playground' },
  { file: 'device.html', name: 'Your device' },
  { file: 'manual.html', name: 'Manual' },
];
export const PAGES = [HOME, ...MENU];

const partial = (name: string) => readFileSync(new URL(`../common/${name}.html`, import.meta.url), 'utf8');

function laidOut(main: string, file: string): string {
  const link = (page: typeof HOME) =>
    `<a href="./${page.file}"${page.file === file ? ' aria-current="page"' : ''}>${page.name}</a>`;
  return partial('layout')
    .replace('{title}', PAGES.find((page) => page.file === file)?.name ?? '')
    .replace('<!-- menu -->', MENU.map(link).join(''))
    .replace('<!-- main -->', () => main)
    .replace('<!-- lane -->', partial('lane'));
}

export const layoutPlugin: Plugin = {
  name: 'layout',
  transformIndexHtml: { order: 'pre', handler: (main, { filename }) => laidOut(main, basename(filename)) },
};
