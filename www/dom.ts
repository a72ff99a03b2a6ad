export function element<T extends Element = HTMLElement>(selector: string, within: ParentNode = document): T {
  const found = within.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function setText(selector: string, text: string, within?: ParentNode): void {
  element(selector, within).textContent = text;
}
