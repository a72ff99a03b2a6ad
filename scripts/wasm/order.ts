// Puts a module's similar functions next to each other, which makes it smaller after compression.

import { functionBodies, IMPORTS, list, number, readNumber, section, sized } from './binary.ts';

/** Functions are alike if they share runs of this many bytes. */
const RUN = 8;
/** A run that is in more functions than this tells nothing. */
const COMMON = 600;
/** How much the likeness to a function still counts once another has been placed. */
const DECAY = 0.7;

interface Piece {
  /** For each of its runs, the functions that have it. */
  runs: Piece[][];
  likeness: number;
  place: number;
}

/** The place of each function, when the one most like the last few always comes next. */
function places(bodies: Buffer[]): number[] {
  const holders = new Map<string, Piece[]>();
  const pieces = bodies.map((body) => {
    const piece: Piece = { runs: [], likeness: 0, place: 0 };
    for (let start = 0; start + RUN <= body.length; start++) {
      const run = body.toString('latin1', start, start + RUN);
      const list = holders.get(run) ?? [];
      if (list.at(-1) === piece) continue;
      list.push(piece);
      holders.set(run, list);
      piece.runs.push(list);
    }
    return piece;
  });
  const waiting = new Set(pieces);
  for (let next = pieces[0] as Piece; waiting.size > 0;) {
    next.place = pieces.length - waiting.size;
    waiting.delete(next);
    for (const list of next.runs.filter(({ length }) => length < COMMON))
      for (const other of list) other.likeness += 1 / Math.sqrt(list.length * (other.runs.length + RUN));
    let best = -1;
    for (const other of waiting) {
      if (other.likeness > best) [next, best] = [other, other.likeness];
      other.likeness *= DECAY;
    }
  }
  return pieces.map(({ place }) => place);
}

/** Names each function after its place, since Binaryen can sort them by name. */
export function withPlacesAsNames(module: Buffer): Buffer {
  // Imported functions are numbered first, and the only other import is the memory.
  const first = readNumber(section(module, IMPORTS))[0] - 1;
  const names = places(functionBodies(module)).map((place, index) =>
    Buffer.concat([number(first + index), sized(Buffer.from(`f${1e6 + place}`))]),
  );
  return Buffer.concat([
    module,
    Buffer.of(0),
    sized(sized(Buffer.from('name')), Buffer.of(1), sized(list(names))),
  ]);
}
