/** Ways to make 4 MB, from the least work, where the cost of memory has nowhere to hide, to more usual amounts. */
export const WORK = {
  add: (_, x, round) => x.add(round),
  tanh: (_, x, round) => x.mul(round).tanh(),
  randn: ({ randn }, x) => randn(x.shape),
};

/** Makes 4 MB and awaits a read, over and over. It needs a library that has done nothing yet. */
export async function loop(tenrec, { work, scoped, iterations, device }) {
  const { init, randn, scope, stats } = tenrec;
  await init({ device, threads: 1 });
  const x = randn([1024, 1024]);
  const step = (round) => {
    const y = WORK[work](tenrec, x, round);
    // Without `ready`, only the one element would be computed.
    return [y.ready(), y.get(0, 0).item()];
  };
  const start = performance.now();
  for (let round = 0; round < iterations; round++)
    await Promise.all(scoped ? scope(() => step(round)) : step(round));
  return { ms: performance.now() - start, peakMB: stats().peakBytes / 1e6 };
}
