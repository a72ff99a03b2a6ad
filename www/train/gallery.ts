// Some held-out digits, with what the network takes each for.

import { element, make, paint } from '../common/dom.ts';
import { digitAt, SIDE } from './digits.ts';

const SHOWN = 48;

const gallery = element('#gallery');

/** Only the opacity is set, and the dark scheme inverts the ink. */
export function inked(shades: Uint8Array): HTMLCanvasElement {
  const [canvas, image] = [make<HTMLCanvasElement>('canvas'), new ImageData(SIDE, SIDE)];
  for (const [pixel, shade] of shades.entries()) image.data[4 * pixel + 3] = shade;
  paint(canvas, image);
  return canvas;
}

export function drawDigits(digits: Uint8Array): void {
  for (let index = 0; index < SHOWN; index++) {
    const { shades, label } = digitAt(digits, index);
    const canvas = Object.assign(inked(shades), { role: 'img', ariaLabel: `A handwritten ${label}` });
    gallery.appendChild(make('li', canvas, make('span', '–'))).dataset.label = `${label}`;
  }
}

export function showGuesses(guesses: readonly number[]): void {
  gallery.querySelectorAll('li').forEach((item, index) => {
    const guess = guesses[index];
    const wrong = guess !== undefined && `${guess}` !== item.dataset.label;
    item.classList.toggle('wrong', wrong);
    element('span', item).textContent = wrong ? `${guess} ≠ ${item.dataset.label}` : `${guess ?? '–'}`;
  });
}
