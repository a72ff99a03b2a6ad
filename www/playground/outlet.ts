// How a program prints and draws. Each output has a numbered slot, which keeps the order while GPU reads are awaited.

import { arange, noGrad, scope, Tensor, tensor, toImageData } from 'tenrec';
import type { Series } from '../common/chart.ts';
import { line } from './inspect.ts';

/** These bounds keep a runaway program from flooding the page, which must stay free to stop it. */
const [MOST_SLOTS, MOST_CHARACTERS, MOST_POINTS, MOST_SERIES, REDRAW_MS] = [300, 20_000, 2000, 12, 16];

export type Output =
  | { kind: 'text'; text: string }
  | { kind: 'plot'; title: string; series: Series[]; log: boolean }
  | { kind: 'picture'; title: string; image: ImageData };

export interface Placed {
  slot: number;
  output: Output;
}

type Numbers = Tensor | number[] | Float32Array;

const text = (text: string): Output => ({ kind: 'text', text: text.slice(0, MOST_CHARACTERS) });
const isNumbers = (value: unknown) =>
  value instanceof Tensor || Array.isArray(value) || ArrayBuffer.isView(value);

/** Evenly spaced elements of a list, as they are at the call. */
function sampled(numbers: Numbers): { length: number; values: Promise<ArrayLike<number>> } {
  const read = () => {
    const list = numbers instanceof Tensor ? numbers : tensor(numbers, { device: 'cpu' });
    if (list.ndim !== 1)
      throw new Error(`plot: it takes one dimension, and not the shape [${list.shape.join(', ')}]`);
    const some = list.get(`::${Math.ceil(list.length / MOST_POINTS) || 1}`).float();
    return { length: list.length, values: some.data() as Promise<Float32Array> };
  };
  return scope(() => noGrad(read));
}

export class Outlet {
  #slots = 0;
  #titled = new Map<string, { slot: number; turn: number; sentAt: number }>();
  #pending = new Set<Promise<void>>();
  readonly #send: (placed: Placed) => void;

  constructor(send: (placed: Placed) => void) {
    this.#send = send;
  }

  log = (...values: unknown[]): void => {
    const slot = this.#claim();
    if (slot === undefined) return;
    const copies: Promise<Tensor>[] = [];
    const now = line(values, (x) => {
      if (x.device === 'cpu') return x.toString();
      copies.push(x.detach().toDevice('cpu'));
      return `\0${copies.length - 1}\0\n`;
    });
    const filled = (tensors: Tensor[]) => now.replace(/\0(\d+)\0\n/g, (_, index) => `${tensors[index]}`);
    if (copies.length === 0) this.#send({ slot, output: text(now) });
    else
      this.#track(Promise.all(copies).then((tensors) => this.#send({ slot, output: text(filled(tensors)) })));
  };

  /** Draws a list of numbers, or an object of several. */
  plot = (
    y: Numbers | Record<string, Numbers>,
    options: { x?: Numbers; title?: string; log?: boolean } = {},
  ) => {
    const lists = isNumbers(y) ? { y } : y;
    if (!lists || !Object.values(lists).every(isNumbers) || typeof lists !== 'object')
      throw new Error('plot: it takes a tensor, an array, or an object of those');
    const reads = Object.entries(lists as Record<string, Numbers>)
      .slice(0, MOST_SERIES)
      .map(([name, numbers]) => {
        const { length, values } = sampled(numbers);
        const x = sampled(options.x ?? arange(length, { device: 'cpu' }));
        if (x.length !== length)
          throw new Error(`plot: x has ${x.length} elements, and ${name} has ${length}`);
        return Promise.all([x.values, values]).then(([x, y]) => ({ name, x, y }));
      });
    const title = `${options.title ?? ''}`;
    return this.#draw(
      Promise.all(reads).then((series) => ({ kind: 'plot', title, series, log: !!options.log })),
      title,
    );
  };

  show = (picture: Tensor, title = '') =>
    this.#draw(
      toImageData(picture).then((image) => ({ kind: 'picture', title: `${title}`, image })),
      `${title}`,
    );

  /** Waits for the outputs that the program did not wait for. */
  async flush(): Promise<void> {
    await Promise.all(this.#pending);
  }

  #claim(): number | undefined {
    const slot = this.#slots++;
    if (slot === MOST_SLOTS)
      this.#send({ slot, output: text(`Only the first ${MOST_SLOTS} outputs are shown.`) });
    return slot < MOST_SLOTS ? slot : undefined;
  }

  #track(work: Promise<void>): Promise<void> {
    this.#pending.add(work);
    // One that fails stays, for `flush` to report.
    work.then(
      () => this.#pending.delete(work),
      () => {},
    );
    return work;
  }

  #draw(made: Promise<Output>, title: string): Promise<void> {
    const place = this.#titled.get(title) ?? { slot: this.#claim() ?? -1, turn: 0, sentAt: -REDRAW_MS };
    if (title && place.slot >= 0) this.#titled.set(title, place);
    const turn = ++place.turn;
    return this.#track(
      made.then(async (output) => {
        const wait = place.sentAt + REDRAW_MS - performance.now();
        if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
        if (place.slot < 0 || turn !== place.turn) return;
        place.sentAt = performance.now();
        this.#send({ slot: place.slot, output });
      }),
    );
  }
}
