// Some held-out digits, with what the network takes each for.

import { PIXELS, RECORD, SIDE } from './digits.js';
import { element, setText } from './dom.js';

const SHOWN = 48;

const gallery = element('#gallery');

export function drawDigits(digits: Uint8Array): void {
  const template = element<HTMLTemplateElement>('#digit');
  for (let index = 0; index < SHOWN; index++) {
    const record = digits.subarray(index * RECORD, (index + 1) * RECORD);
    const item = element('li', document.importNode(template.content, true));
    item.dataset.label = `${record[PIXELS]}`;
    // Only the opacity is set, and the dark theme inverts the ink.
    const image = new ImageData(SIDE, SIDE);
    for (const [pixel, shade] of record.subarray(0, PIXELS).entries()) image.data[4 * pixel + 3] = shade;
    const canvas = element<HTMLCanvasElement>('canvas', item);
    canvas.getContext('2d')?.putImageData(image, 0, 0);
    canvas.ariaLabel = `A handwritten ${item.dataset.label}`;
    gallery.append(item);
  }
}

export function showGuesses(guesses: readonly number[]): void {
  gallery.querySelectorAll('li').forEach((item, index) => {
    const guess = guesses[index];
    const wrong = guess !== undefined && `${guess}` !== item.dataset.label;
    item.classList.toggle('wrong', wrong);
    setText('span', wrong ? `${guess} ≠ ${item.dataset.label}` : `${guess ?? '–'}`, item);
  });
}
