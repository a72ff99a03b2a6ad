export { duration } from '../../benches/report.ts';

export const count = (n: number) => n.toLocaleString('en');

export const counted = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

export const percent = (share: number, digits = 1) => `${(100 * share).toFixed(digits)}%`;

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'KB', 'MB', 'GB', 'TB'][power]}`;
}
