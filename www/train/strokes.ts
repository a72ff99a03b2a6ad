// Draws strokes, and turns them into a picture like those that the network learnt from.

import { PIXELS, SIDE } from './digits.ts';

/** From 0 to 1 across and down the pad. */
export type Point = [x: number, y: number];

/** MNIST's digits fit a square of this many pixels, and have their centre of mass in the middle. */
const FITTED = 20;
const PEN_PIXELS = 2.4;

export function trace(context: CanvasRenderingContext2D, strokes: Point[][], width: number): void {
  Object.assign(context, { lineWidth: width, lineCap: 'round', lineJoin: 'round' });
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  for (const stroke of strokes) {
    context.beginPath();
    // The hair's breadth makes a dot of a stroke with one point.
    for (const [index, [x, y]] of [...stroke.slice(0, 1), ...stroke].entries())
      context.lineTo(x + (index === 0 ? 0.01 : 0), y);
    context.stroke();
  }
}

const small = Object.assign(document.createElement('canvas'), { width: SIDE, height: SIDE }).getContext(
  '2d',
  {
    willReadFrequently: true,
  },
) as CanvasRenderingContext2D;

function shadesOf(strokes: Point[][], [centreX, centreY]: Point, scale: number): Uint8Array {
  const placed = ([x, y]: Point): Point => [
    SIDE / 2 + (x - centreX) * scale,
    SIDE / 2 + (y - centreY) * scale,
  ];
  trace(
    small,
    strokes.map((stroke) => stroke.map(placed)),
    PEN_PIXELS,
  );
  const { data } = small.getImageData(0, 0, SIDE, SIDE);
  return Uint8Array.from({ length: PIXELS }, (_, pixel) => data[4 * pixel + 3] ?? 0);
}

export function toDigit(strokes: Point[][]): Uint8Array {
  const span = (axis: 0 | 1) => {
    const values = strokes.flat().map((point) => point[axis]);
    const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
    return { middle: (low + high) / 2, length: high - low };
  };
  const [across, down] = [span(0), span(1)];
  const scale = (FITTED - PEN_PIXELS) / Math.max(across.length, down.length, 0.05);
  const boxed = shadesOf(strokes, [across.middle, down.middle], scale);
  const mean = (position: (pixel: number) => number) =>
    boxed.reduce((sum, shade, pixel) => sum + shade * position(pixel), 0) /
    boxed.reduce((sum, shade) => sum + shade, 0);
  const [x, y] = [mean((pixel) => pixel % SIDE), mean((pixel) => Math.floor(pixel / SIDE))];
  return shadesOf(
    strokes,
    [across.middle + (x - SIDE / 2) / scale, down.middle + (y - SIDE / 2) / scale],
    scale,
  );
}
