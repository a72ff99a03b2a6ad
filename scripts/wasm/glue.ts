// Mends the two places where wasm-bindgen's glue hands WebGPU a view of the shared memory.
//
// The specification allows such views. But Dawn in Node refuses them or crashes, and Deno reads dynamic offsets from the
// start of a view's buffer, so that kernels would silently get each other's parameters.

const MENDS: [RegExp, string][] = [
  [/(setBindGroup\(.*, )(getArrayU32FromWasm0\(\w+, \w+\)), .*\);/, '$1Array.from($2));'],
  [
    /(arg0\.writeBuffer\(.*, )(getArrayU8FromWasm0\(\w+, \w+\))(, .*\);)/,
    '$1globalThis.process?.versions?.node ? $2.slice() : $2$3',
  ],
];

export function mended(glue: string): string {
  return MENDS.reduce((code, [call, better]) => {
    if (!call.test(code)) throw new Error(`The glue has no call like ${call} to mend`);
    return code.replace(call, better);
  }, glue);
}
