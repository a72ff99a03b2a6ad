// Where Deno differs from browsers and Node.

const host = globalThis as unknown as {
  Deno?: { permissions: { querySync?(permission: object): { state: string } } };
};

/** An environment variable. Deno would ask for permission to read it, or throw, so there it needs that already. */
export function environment(variable: string): string | undefined {
  const permission = host.Deno?.permissions.querySync?.({ name: 'env', variable });
  return (permission?.state ?? 'granted') === 'granted' ? globalThis.process?.env?.[variable] : undefined;
}
