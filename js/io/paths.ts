// Node's files, without an import that would break builds for browsers.

export const fileSystem = () => globalThis.process?.getBuiltinModule?.('node:fs/promises');

/** Whether a name is that of a file on disk, rather than something to fetch. */
export function isPath(name: string | URL): boolean {
  return fileSystem() !== undefined && !/^(https?|data|blob):/i.test(`${name}`);
}

export function nodePath(name: string | URL): string {
  return `${name}`.startsWith('file:') ? process.getBuiltinModule('node:url').fileURLToPath(name) : `${name}`;
}
