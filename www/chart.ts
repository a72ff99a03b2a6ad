// The loss curve. Its plot is a unit square that CSS stretches, so the labels stay the size of other text.

import { element, setText } from './dom.js';

/** The powers of ten at the top and the bottom of the plot, to match the labels in the page. */
const TOP = 1;
const BOTTOM = -2;

const curve = element<SVGPolylineElement>('#curve');

export function clearCurve(): void {
  curve.points.clear();
}

export function plotLoss(step: number, steps: number, loss: number): void {
  const point = element<SVGSVGElement>('#plot').createSVGPoint();
  point.x = step / steps;
  point.y = Math.min(1, Math.max(0, (TOP - Math.log10(loss)) / (TOP - BOTTOM)));
  curve.points.appendItem(point);
  setText('#last-step', `${steps}`);
}
