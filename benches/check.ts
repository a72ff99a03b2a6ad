/** Relative to the largest element. Libraries sum in different orders and approximate `tanh` differently. */
const TOLERANCE = 2e-4;

/** Throws unless every library's result matches the first one's, element by element. */
export function checkAgreement(
  title: string,
  results: Map<string, Float32Array>,
  tolerance = TOLERANCE,
): void {
  const [first, ...others] = results;
  if (!first) return;
  const [reference, expected] = first;
  const allowed = tolerance * expected.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  for (const [name, actual] of others) {
    const subject = `${title}: ${name} and ${reference} disagree`;
    if (actual.length !== expected.length) {
      throw new Error(`${subject}: ${actual.length} elements against ${expected.length}`);
    }
    // Negated so that a NaN counts as a difference.
    const at = actual.findIndex((value, i) => !(Math.abs(value - (expected[i] as number)) <= allowed));
    if (at >= 0) throw new Error(`${subject} at element ${at}: ${actual[at]} against ${expected[at]}`);
  }
}
