// The text that is searched: typed, opened from a file, or the sample.

import { element, setText } from '../common/dom.ts';
import { onFile } from '../common/files.ts';
import { count, counted } from '../common/format.ts';
import { setStatus } from '../common/status.ts';
import sample from './sample.txt?raw';

const MOST_SENTENCES = 2000;
const MOST_FILE_BYTES = 500_000;
/** More than the model reads of any sentence. */
const MOST_CHARACTERS = 2000;
/** The end of a long line in the middle of a sentence, as in a file that is wrapped to a width. */
const WRAPPED = /\n(?<=.{59}[\p{L},]\n)(?=\p{L})/gu;

const text = element<HTMLTextAreaElement>('#text');
const segmenter = new Intl.Segmenter('en', { granularity: 'sentence' });
let origin = '';

export let sentences: string[] = [];

function split(): void {
  const found = new Set<string>();
  for (const { segment } of segmenter.segment(text.value.replace(WRAPPED, ' '))) {
    if (/[\p{L}\p{N}]/u.test(segment)) found.add(segment.trim().slice(0, MOST_CHARACTERS));
    if (found.size > MOST_SENTENCES) break;
  }
  sentences = [...found].slice(0, MOST_SENTENCES);
  const amount =
    found.size > MOST_SENTENCES
      ? `The first ${count(MOST_SENTENCES)} sentences`
      : counted(found.size, 'sentence');
  setText('#about', `${amount}${origin}`);
}

export function watchCorpus(onChange: () => void): void {
  const set = (value: string, from: string) => {
    [text.value, origin] = [value, from];
    split();
  };
  const useSample = () => set(sample.trim(), ' of a sample. Replace them with your own.');
  useSample();
  text.oninput = () => {
    origin = '';
    split();
  };
  text.onchange = onChange;
  element('#sample').onclick = () => {
    useSample();
    onChange();
  };
  onFile(async (file) => {
    const value = await file
      .slice(0, MOST_FILE_BYTES)
      .text()
      .catch(() => '\0');
    if (value.includes('\0')) return setStatus('failed', `${file.name} cannot be read as plain text.`);
    set(value, ` from ${file.size > MOST_FILE_BYTES ? 'the start of ' : ''}${file.name}`);
    onChange();
  });
}
