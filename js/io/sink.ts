// Takes the bytes that Rust writes to every kind of target.

import { allocate } from '../arrays.ts';
import { renamed, TensorError } from '../error.ts';
import { Files } from './feed.ts';
import { fileSystem, isPath, nodePath } from './paths.ts';

/** Where a file is saved: a stream, which is closed afterwards, or in Node a path. */
export type Target = string | URL | WritableStream<Uint8Array>;

type Write = (bytes: Uint8Array) => unknown;

interface Sink {
  write: Write;
  finish(): Promise<Uint8Array | undefined>;
  discard(error: unknown): Promise<unknown>;
}

function inMemory(op: string): Sink {
  const parts: Uint8Array[] = [];
  const finish = async () => {
    const whole = allocate(
      op,
      Uint8Array,
      parts.reduce((length, part) => length + part.length, 0),
    );
    let offset = 0;
    for (const part of parts) {
      whole.set(part, offset);
      offset += part.length;
    }
    return whole;
  };
  return { write: (bytes) => parts.push(bytes), finish, discard: async () => {} };
}

function toStream(stream: WritableStream<Uint8Array>): Sink {
  const writer = stream.getWriter();
  return {
    write: (bytes) => writer.write(bytes),
    finish: async () => void (await writer.close()),
    discard: (error) => writer.abort(error),
  };
}

/** Writes beside the path, and renames the finished file over it. */
async function onDisk(given: string): Promise<Sink> {
  const files = fileSystem();
  // A link stays one, and the file that it leads to is replaced.
  const path = await files.realpath(given).catch(() => given);
  const old = await files.stat(path).catch(() => undefined);
  // A device or a pipe is written to, and never replaced.
  const direct = old && !old.isFile();
  const draft = direct ? path : path.replace(/[^/\\]*$/, `.${crypto.randomUUID()}.tmp`);
  const file = await files.open(draft, direct ? 'w' : 'wx', old?.mode);
  return {
    write: (bytes) => file.writeFile(bytes),
    async finish() {
      if (!direct) await file.sync();
      await file.close();
      if (!direct) await files.rename(draft, path);
      return undefined;
    },
    discard: () => file.close().finally(() => direct || files.unlink(draft)),
  };
}

/** Has `produce` write a file, and gives its bytes if there is no target. It is called at once. */
export async function save(
  op: string,
  target: Target | null | undefined,
  produce: (write: Write) => Promise<void>,
): Promise<Uint8Array | undefined> {
  const named = typeof target === 'string' || target instanceof URL;
  if (named ? !isPath(target) : target != null && !(target instanceof WritableStream)) {
    const paths = fileSystem() ? 'a path or ' : '';
    throw new TensorError(
      'argument',
      op,
      `the target must be ${paths}a WritableStream, or be left out to get the bytes`,
    );
  }
  const open = () => (named ? onDisk(nodePath(target)) : target ? toStream(target) : inMemory(op));
  const files = new Files(op);
  // Nothing is opened until the arguments have passed their checks.
  let sink: Sink | undefined;
  const use = <T>(step: (sink: Sink) => T | Promise<T>) =>
    files.attempt(named ? `${target}` : undefined, async () => {
      sink ??= await open();
      return step(sink);
    });
  try {
    await produce((bytes) => use(({ write }) => write(bytes)));
    return await use(({ finish }) => finish());
  } catch (error) {
    await sink?.discard(error).catch(() => {});
    throw renamed(error, op);
  }
}
