// The file of digits that the page is served: one record after another, each an image and then its label.

export const DIGITS_FILE = 'digits.bin';
export const SIDE = 28;
export const PIXELS = SIDE * SIDE;
export const CLASSES = 10;
export const RECORD = PIXELS + 1;
/** The first records are never trained on. */
export const HELD_OUT = 2000;

export async function fetchDigits(): Promise<Uint8Array> {
  const response = await fetch(DIGITS_FILE);
  if (!response.ok) throw new Error(`the server answered ${response.status} for ${DIGITS_FILE}`);
  return new Uint8Array(await response.arrayBuffer());
}

export function digitAt(digits: Uint8Array, index: number): { shades: Uint8Array; label: number } {
  const start = index * RECORD;
  return { shades: digits.slice(start, start + PIXELS), label: digits[start + PIXELS] ?? 0 };
}
