// Finding and making elements. Text only ever goes in as text, never as HTML.

export function element<T extends Element = HTMLElement>(selector: string, within: ParentNode = document): T {
  const found = within.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function setText(selector: string, text: string): void {
  element(selector).textContent = text;
}

/** A new element. `name` is a tag and then its classes, as in `p.muted`. */
export function make<T extends HTMLElement = HTMLElement>(name: string, ...children: (Node | string)[]): T {
  const [tag = '', ...classes] = name.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children);
  return made as T;
}

/** The value of the chosen radio button of a group. */
export function chosen<T extends string>(group: string): T {
  return element<HTMLInputElement>(`input[name=${group}]:checked`).value as T;
}

/** A bar that is filled to a share from 0 to 1. */
export function bar(share: number): HTMLElement {
  const made = make('span.bar');
  made.style.setProperty('--share', `${Math.max(0, Math.min(1, share))}`);
  return made;
}

export function paint(canvas: HTMLCanvasElement, image: ImageData): void {
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
}
