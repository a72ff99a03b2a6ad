// What `console.log` prints for a value.

import { Tensor } from 'tenrec';

const MOST_ITEMS = 100;
const MOST_DEPTH = 4;

/** Gives a tensor's text from wherever it is. */
export type Print = (tensor: Tensor) => string;

function listed<T>(items: ArrayLike<T>, text: (item: T) => string): string {
  const shown = Array.from({ length: Math.min(items.length, MOST_ITEMS) }, (_, at) => text(items[at] as T));
  if (items.length > MOST_ITEMS) shown.push(`… ${items.length - MOST_ITEMS} more`);
  return shown.join(shown.some((item) => item.includes('\n')) ? ',\n' : ', ');
}

function inspect(value: unknown, print: Print, depth: number): string {
  if (value instanceof Tensor) return print(value);
  if (typeof value === 'string') return depth > 0 ? JSON.stringify(value) : value;
  if (typeof value === 'function') return `[function ${value.name}]`;
  if (value instanceof Promise) return 'Promise (did you mean to await it?)';
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value);
  if (depth >= MOST_DEPTH) return '…';
  const inner = (item: unknown) => inspect(item, print, depth + 1);
  if (value instanceof Map || value instanceof Set) return `${value.constructor.name} ${inner([...value])}`;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${listed(value as unknown[], inner)}]`;
  return `{ ${listed(Object.entries(value), ([key, item]) => `${key}: ${inner(item)}`)} }`;
}

/** A value of several lines starts on a line of its own. */
export function line(values: unknown[], print: Print): string {
  const texts = values.map((value) => inspect(value, print, 0));
  return texts.join(texts.some((text) => text.includes('\n')) ? '\n' : ' ');
}
