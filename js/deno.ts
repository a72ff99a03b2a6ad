// Where Deno differs from browsers and Node.

const host = globalThis as unknown as {
  Deno?: { permissions: { querySync?(permission: object): { state: string } } };
  GPUComputePassEncoder?: { prototype: { setBindGroup(...args: unknown[]): void } };
};

/** An environment variable. Deno would ask for permission to read it, or throw, so there it needs that already. */
export function environment(variable: string): string | undefined {
  const permission = host.Deno?.permissions.querySync?.({ name: 'env', variable });
  return (permission?.state ?? 'granted') === 'granted' ? globalThis.process?.env?.[variable] : undefined;
}

/**
 * Deno 2.8 reads dynamic offsets from the start of an array's buffer, wherever the array begins. Ours lie in
 * wasm's memory, so kernels would silently get each other's parameters. This hands it a copy.
 */
export function mendDenoOffsets(): void {
  const pass = host.Deno && host.GPUComputePassEncoder?.prototype;
  if (!pass) return;
  const { setBindGroup } = pass;
  pass.setBindGroup = function (...args) {
    if (args[2] instanceof Uint32Array && args[2].byteOffset > 0) args[2] = args[2].slice();
    setBindGroup.apply(this, args);
  };
}
