/** The side of every matrix. It is small, so that a software adapter keeps up. */
export const SIDE = 16;

/** The operations in each kind of step. A step makes a new `x` of the same shape from the last, and a fixed `w`. */
export const OPERATIONS = { add: 1, gelu: 9, reduction: 2, matmul: 1, softmax: 1, dense: 3 };

export type Kind = keyof typeof OPERATIONS;

/** What the page needs from a library whose tensors are `T`. */
export interface Library<T> {
  upload(values: Float32Array<ArrayBuffer>): T;
  /** Each frees `x`, and whatever else it made on the way. */
  steps: Record<Kind, (x: T, w: T) => T>;
  /** Submits the work for a tensor at once, and tells when that has run. */
  force(x: T): Promise<unknown>;
  read(x: T): Promise<ArrayLike<number>>;
  free(x: T): void;
}

/** Makes steps of `functions` that only compute. */
export function stepsOf<T>(
  functions: Library<T>['steps'],
  wrap: (compute: (x: T, w: T) => T, kind: Kind) => (x: T, w: T) => T,
): Library<T>['steps'] {
  const steps = Object.entries(functions).map(([kind, compute]) => [kind, wrap(compute, kind as Kind)]);
  return Object.fromEntries(steps);
}

/** Steps for a library whose tensors are disposed of, and whose `scope` does that for intermediate ones. */
export function disposingSteps<T extends { dispose(): void }>(
  functions: Library<T>['steps'],
  scope: (body: () => T) => T,
): Library<T>['steps'] {
  return stepsOf(functions, (compute, kind) => (x, w) => {
    const y = OPERATIONS[kind] > 1 ? scope(() => compute(x, w)) : compute(x, w);
    x.dispose();
    return y;
  });
}
