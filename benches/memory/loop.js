/** 4 MB made with the least work, where the cost of memory has nowhere to hide, and with a usual amount. */
export const WORK = {
  add: (x, round) => x.add(round),
  tanh: (x, round) => x.mul(round).tanh(),
};

/** Makes 4 MB and awaits a read, over and over. It needs a library that has done nothing yet. */
export async function loop({ init, randn, scope, stats }, { work, scoped, iterations, device }) {
  await init({ device, threads: 1 });
  const x = randn([1024, 1024]);
  const step = (round) => {
    const y = WORK[work](x, round);
    // Without `ready`, only the one element would be computed.
    return [y.ready(), y.get(0, 0).item()];
  };
  const start = performance.now();
  for (let round = 0; round < iterations; round++)
    await Promise.all(scoped ? scope(() => step(round)) : step(round));
  return { ms: performance.now() - start, peakMB: stats().peakBytes / 1e6 };
}
