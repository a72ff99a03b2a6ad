// The framing of a wasm module: numbers in LEB128, and parts led by their length.

export const [IMPORTS, CODE] = [2, 10];
const HEADER = 8;

/** The number at `start`, and where it ends. */
export function readNumber(bytes: Buffer, start = 0): [number, number] {
  const byte = bytes.readUInt8(start);
  if (byte < 128) return [byte, start + 1];
  const [higher, end] = readNumber(bytes, start + 1);
  return [byte - 128 + 128 * higher, end];
}

export const number = (value: number): Buffer =>
  value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of((value % 128) + 128), number(value >> 7)]);

export function sized(...parts: Buffer[]): Buffer {
  const whole = Buffer.concat(parts);
  return Buffer.concat([number(whole.length), whole]);
}

export const list = (items: Buffer[]): Buffer => Buffer.concat([number(items.length), ...items]);

/** Each part from `start` on, with the first of the `lead` bytes that come before its length. */
function* parts(bytes: Buffer, start: number, lead: number): Generator<[number, Buffer]> {
  while (start < bytes.length) {
    const [length, next] = readNumber(bytes, start + lead);
    yield [bytes.readUInt8(start), bytes.subarray(next, next + length)];
    start = next + length;
  }
}

export function section(module: Buffer, wanted: number): Buffer {
  return new Map(parts(module, HEADER, 1)).get(wanted) as Buffer;
}

export function withSection(module: Buffer, wanted: number, content: Buffer): Buffer {
  const sections = [...parts(module, HEADER, 1)];
  const written = sections.flatMap(([id, old]) => [Buffer.of(id), sized(id === wanted ? content : old)]);
  return Buffer.concat([module.subarray(0, HEADER), ...written]);
}

export function functionBodies(module: Buffer): Buffer[] {
  const code = section(module, CODE);
  return [...parts(code, readNumber(code)[1], 0)].map(([, body]) => body);
}
