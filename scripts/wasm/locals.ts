// Numbers every function's locals from the same index, however many parameters it has. The first is the frame
// pointer, which most instructions use, so the same code is then the same bytes everywhere.

import type { IFunctionEntry, IOperatorInformation, ITypeEntry } from 'wasmparser';
// @ts-expect-error The package declares two of these as const enums, and exports them all the same.
import { BinaryReader, BinaryReaderState, OperatorCode } from 'wasmparser';
import { CODE, functionBodies, list, number, readNumber, sized, withSection } from './binary.ts';

const FIRST_LOCAL = 8;
/** Older versions of V8 refuse a function that has more locals than bytes. */
const SHORT = 3 * FIRST_LOCAL;
const I32 = 0x7f;
const USES = [OperatorCode.local_get, OperatorCode.local_set, OperatorCode.local_tee];

export function withLocalsAligned(module: Buffer): Buffer {
  const originals = functionBodies(module);
  const reader = new BinaryReader();
  reader.setData(Uint8Array.from(module).buffer, 0, module.length);
  const [arities, signatures, bodies]: [number[], number[], Buffer[]] = [[], [], []];
  let [params, padding, body]: [number, number, Buffer[]] = [0, 0, []];
  for (let start = 0; reader.read(); start = reader.position) {
    const bytes = module.subarray(start, reader.position);
    switch (reader.state) {
      case BinaryReaderState.ERROR:
        throw reader.error;
      case BinaryReaderState.TYPE_SECTION_ENTRY:
        arities.push((reader.result as ITypeEntry).params?.length ?? 0);
        break;
      case BinaryReaderState.FUNCTION_SECTION_ENTRY:
        signatures.push(arities[(reader.result as IFunctionEntry).typeIndex] as number);
        break;
      case BinaryReaderState.BEGIN_FUNCTION_BODY: {
        // It starts with its groups of locals, which unused ones now lead.
        const old = originals[bodies.length] as Buffer;
        const [groups, next] = readNumber(old);
        params = signatures[bodies.length] as number;
        padding = groups === 0 || old.length < SHORT ? 0 : Math.max(FIRST_LOCAL - params, 0);
        const lead = padding === 0 ? [number(groups)] : [number(groups + 1), Buffer.of(padding, I32)];
        body = [...lead, old.subarray(next, reader.position - (old.byteOffset - module.byteOffset))];
        break;
      }
      case BinaryReaderState.CODE_OPERATOR: {
        const { code, localIndex = 0 } = reader.result as IOperatorInformation;
        const moves = USES.includes(code) && localIndex >= params;
        body.push(...(moves ? [Buffer.of(code), number(localIndex + padding)] : [bytes]));
        break;
      }
      case BinaryReaderState.END_FUNCTION_BODY:
        bodies.push(sized(Buffer.concat(body)));
    }
  }
  return withSection(module, CODE, list(bodies));
}
