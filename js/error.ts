export type ErrorCode =
  | 'shape'
  | 'dimension'
  | 'dtype'
  | 'argument'
  | 'index'
  | 'arithmetic'
  | 'gradient'
  | 'device'
  | 'limit'
  | 'out-of-memory'
  | 'file'
  | 'format'
  | 'aborted'
  | 'disposed'
  | 'init';

/** Every failure of tenrec's. Its message is `operation: cause`. */
export class TensorError extends Error {
  override readonly name = 'TensorError';
  readonly code: ErrorCode;
  readonly op: string;

  constructor(code: ErrorCode, op: string, cause: string, options?: ErrorOptions) {
    super(`${op}: ${cause}`, options);
    this.code = code;
    this.op = op;
  }
}

export function camelCase(name: string): string {
  return name.replace(/^r#|^_/, '').replace(/_([a-z0-9])/g, (_, letter: string) => letter.toUpperCase());
}

const FREEING = '. A loop that never awaits frees nothing by itself: use scope(), using or dispose() in it';

/** What Rust gives for a failure. If it is about an argument, `cause` lacks the name of the parameter at `param`. */
interface Failure {
  tenrecCode?: ErrorCode;
  op: string;
  cause: string;
  param?: number;
}

/** A `TensorError` for a failure from Rust, in the name of `op` if one is given. Anything else stays as it is. */
export function translate(thrown: unknown, op?: { name: string; params: readonly string[] }): unknown {
  // A panic is a bare trap, since its messages are not worth their download.
  if (thrown instanceof WebAssembly.RuntimeError)
    return new Error(`${op?.name ?? 'read'}: this is a bug in tenrec: ${thrown.message}`, { cause: thrown });
  const failure = thrown as Failure | undefined;
  if (!failure?.tenrecCode) return thrown;
  const subject = failure.param === undefined ? '' : `${op?.params[failure.param]} `;
  const advice = failure.tenrecCode === 'out-of-memory' ? FREEING : '';
  return new TensorError(
    failure.tenrecCode,
    op?.name ?? camelCase(failure.op),
    subject + failure.cause + advice,
  );
}

/** A `TensorError` in the name of `op`, the function that the user called, with `lead` before its cause. Anything else stays as it is. */
export function renamed(thrown: unknown, op: string, lead = ''): unknown {
  if (!(thrown instanceof TensorError)) return thrown;
  return new TensorError(thrown.code, op, lead + thrown.message.slice(thrown.op.length + 2));
}

/** A promise that rejects in the name of `op`. */
export function promised<T>(op: string, promise: Promise<T>): Promise<T> {
  return promise.catch((error) => Promise.reject(renamed(error, op)));
}

/** Runs `body` in the name of `op`. */
export function named<T>(op: string, body: () => T): T {
  try {
    return body();
  } catch (error) {
    throw renamed(error, op);
  }
}
