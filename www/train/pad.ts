// The pad, which takes a pointer or the keyboard.

import { element } from '../common/dom.ts';
import { inked } from './gallery.ts';
import { type Point, toDigit, trace } from './strokes.ts';

const PEN_WIDTH = 0.075;
const KEY_STEP = 0.0625;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Pad {
  /** What is on it, as the network sees it. */
  shades: Uint8Array | undefined;
  #canvas = element<HTMLCanvasElement>('#pad');
  #context = this.#canvas.getContext('2d') as CanvasRenderingContext2D;
  #strokes: Point[][] = [];
  #pen: Point = [0.5, 0.25];
  #down = false;
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    const canvas = this.#canvas;
    // So that a screen reader passes the arrow keys on.
    canvas.role = 'application';
    const under = ({ offsetX, offsetY }: PointerEvent): Point => [
      offsetX / canvas.clientWidth,
      offsetY / canvas.clientHeight,
    ];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#down = false;
      this.#move(under(event), true);
    };
    canvas.onpointermove = (event) =>
      canvas.hasPointerCapture(event.pointerId) && this.#move(under(event), true);
    canvas.onlostpointercapture = canvas.onblur = () => this.#move(this.#pen, false);
    canvas.onkeydown = (event) => {
      const [[x, y], arrow] = [this.#pen, ARROWS[event.key]];
      if (arrow) this.#move([x + arrow[0] * KEY_STEP, y + arrow[1] * KEY_STEP], this.#down);
      else if (event.key === ' ') this.#move(this.#pen, !this.#down);
      else return;
      event.preventDefault();
    };
  }

  /** Replaces the drawing with a picture, or with nothing. */
  set(shades?: Uint8Array): void {
    [this.#strokes, this.#down, this.shades] = [[], false, shades];
    trace(this.#context, [], 0);
    if (shades) this.#context.drawImage(inked(shades), 0, 0, this.#canvas.width, this.#canvas.height);
    this.#onChange();
  }

  #move(to: Point, down: boolean): void {
    if (down && !this.#down) this.#strokes.push([]);
    [this.#pen, this.#down] = [to.map((part) => Math.max(0, Math.min(1, part))) as Point, down];
    const marker = element('#pen');
    Object.assign(marker.style, { left: `${100 * this.#pen[0]}%`, top: `${100 * this.#pen[1]}%` });
    marker.classList.toggle('down', down);
    if (!down) return;

    this.#strokes.at(-1)?.push(this.#pen);
    const { width } = this.#canvas;
    const enlarged = this.#strokes.map((stroke) => stroke.map(([x, y]): Point => [x * width, y * width]));
    trace(this.#context, enlarged, PEN_WIDTH * width);
    this.shades = toDigit(this.#strokes);
    this.#onChange();
  }
}
