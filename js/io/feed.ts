// Reads the bytes of every kind of source, for Rust to make sense of.

import { bytesOf } from '../arrays.ts';
import { TensorError } from '../error.ts';
import { itemsOf } from '../signature.ts';
import { fileSystem, isPath, nodePath } from './paths.ts';

/**
 * A file to load: its bytes, a `File` or `Blob`, a stream, a response, a URL, or in Node a path. An array of
 * files is an index with its shards, as a file picker gives them.
 */
export type Source = Opened | Promise<Opened>;
type Opened =
  | string
  | URL
  | ArrayBufferLike
  | ArrayBufferView
  | Blob
  | Response
  | ReadableStream<Uint8Array>
  | readonly File[];

export interface Feed {
  readonly name?: string;
  /** Its length, if it can be read at any offset. Otherwise each read follows on from the last. */
  readonly size?: number;
  /** The length that a server announced. */
  readonly announced?: number;
  /** Up to `length` bytes, and none only at the end. They last until the next read. */
  read(offset: number, length: number): Uint8Array | Promise<Uint8Array>;
  /** Another file of the same folder. */
  sibling(name: string): Promise<Feed> | undefined;
}

const none = () => undefined;

/** The files that one call has open. */
export class Files {
  readonly #closers: (() => Promise<unknown>)[] = [];
  readonly #op: string;
  readonly #signal?: AbortSignal | null;

  constructor(op: string, signal?: AbortSignal | null) {
    this.#op = op;
    this.#signal = signal;
  }

  /** Runs a step that touches the outside, which an abort cuts short. */
  async attempt<T>(name: string | undefined, step: () => T | Promise<T>): Promise<T> {
    this.checkSignal();
    let stop = none;
    try {
      return await new Promise<T>((resolve, reject) => {
        stop = () => void reject(this.#signal?.reason);
        this.#signal?.addEventListener('abort', stop);
        Promise.resolve(step()).then(resolve, reject);
      });
    } catch (cause) {
      this.checkSignal();
      if (cause instanceof TensorError) throw cause;
      const { message = cause, cause: deeper } = (cause ?? {}) as Error;
      const detail = deeper instanceof Error ? ` (${deeper.message})` : '';
      throw new TensorError('file', this.#op, `${name ? `${name}: ` : ''}${message}${detail}`, { cause });
    } finally {
      this.#signal?.removeEventListener('abort', stop);
    }
  }

  checkSignal(): void {
    if (this.#signal?.aborted)
      throw new TensorError('aborted', this.#op, 'the load was aborted', { cause: this.#signal.reason });
  }

  /** Stops the downloads and closes the files, whatever has become of them. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#closers.map((close) => close()));
  }

  async open(given: Source): Promise<Feed> {
    // A promise that fails after an abort has nobody left to tell.
    if (given instanceof Promise) given.catch(none);
    const source = await this.attempt(undefined, () => given);
    if (typeof source === 'string' || source instanceof URL)
      return isPath(source) ? this.#path(source) : this.#url(`${source}`);
    if (source instanceof Response) return this.#response(source, source.url);
    if (source instanceof Blob) return this.blob(source, (source as File).name);
    if (source instanceof ReadableStream) return this.attempt(undefined, () => this.#stream(source));
    if (Array.isArray(source) && itemsOf(this.#op, source)?.every((file) => file instanceof File))
      return this.#picked(source);
    if (ArrayBuffer.isView(source) || /ArrayBuffer]$/.test(Object.prototype.toString.call(source))) {
      const bytes = bytesOf(this.#op, source as ArrayBuffer | ArrayBufferView);
      const read = (offset: number, length: number) =>
        bytesOf(this.#op, bytes).subarray(offset, offset + length);
      return { size: bytes.length, read, sibling: none };
    }
    throw new TensorError(
      'argument',
      this.#op,
      'the source must be bytes, a path, a URL, a File, a Blob, a stream or a Response',
    );
  }

  blob(blob: Blob, name?: string): Feed {
    const read = async (offset: number, length: number) =>
      new Uint8Array(await this.attempt(name, () => blob.slice(offset, offset + length).arrayBuffer()));
    return { name, size: blob.size, read, sibling: none };
  }

  #picked(files: readonly File[]): Feed {
    const pick = (wanted: string, matches: (name: string) => boolean) => {
      const file = files.find(({ name }) => matches(name));
      if (!file) throw new TensorError('file', this.#op, `${wanted} is not among the files`);
      return this.blob(file, file.name);
    };
    const isIndex = (name: string) => files.length === 1 || name.endsWith('.safetensors.index.json');
    const sibling = async (shard: string) => pick(shard, (name) => name === shard.split('/').at(-1));
    return { ...pick('an index, such as model.safetensors.index.json,', isIndex), sibling };
  }

  async #path(source: string | URL): Promise<Feed> {
    const [name, file] = await this.attempt(undefined, async () => {
      const path = nodePath(source);
      const file = await fileSystem().open(path);
      this.#closers.push(() => file.close());
      // An abort has stopped waiting for this file, so nothing else would close it.
      if (this.#signal?.aborted) await file.close();
      return [path, file] as const;
    });
    const about = await this.attempt(name, () => file.stat());
    let buffer = new Uint8Array(0);
    const read = async (offset: number, length: number) => {
      if (buffer.length < length) buffer = new Uint8Array(length);
      const position = about.isFile() ? Math.min(offset, about.size) : null;
      const { bytesRead } = await this.attempt(name, () => file.read(buffer, 0, length, position));
      return buffer.subarray(0, bytesRead);
    };
    const sibling = (shard: string) => this.#path(name.replace(/[^/\\]*$/, () => shard));
    return { name, size: about.isFile() ? about.size : undefined, read, sibling };
  }

  async #url(url: string): Promise<Feed> {
    return this.#response(await this.attempt(shown(url), () => fetch(url, { signal: this.#signal })), url);
  }

  /** Shards are looked for beside `url`, the address that was asked for, and not where a redirect led. */
  #response(response: Response, url: string): Promise<Feed> {
    const name = shown(url);
    return this.attempt(name, () => {
      if (response.bodyUsed) throw new Error('the response has already been read');
      const feed = this.#stream(response.body ?? new Blob().stream(), name);
      if (!response.ok)
        throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
      const sibling = (shard: string) => {
        const base = new URL(url, globalThis.document?.baseURI ?? globalThis.location?.href);
        return this.#url(
          new URL(shard.split('/').map(encodeURIComponent).join('/') + base.search, base).href,
        );
      };
      const { headers } = response;
      const announced = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
      return { ...feed, announced, sibling: /^($|data:|blob:)/.test(url) ? none : sibling };
    });
  }

  #stream(stream: ReadableStream<Uint8Array>, name?: string): Feed {
    const reader = stream.getReader();
    // Cancelling one branch of a cloned response never settles, so it is not waited for.
    this.#closers.push(async () => void reader.cancel().catch(none));
    let rest: Uint8Array = new Uint8Array(0);
    const read = async (_: number, length: number) => {
      while (rest.length === 0) {
        const { done, value } = await this.attempt(name && `${name}: the download broke off`, () =>
          reader.read(),
        );
        if (done) break;
        if (!ArrayBuffer.isView(value))
          throw new TensorError('argument', this.#op, 'the stream must give bytes');
        rest = bytesOf(this.#op, value);
      }
      const bytes = rest.subarray(0, length);
      rest = rest.subarray(length);
      return bytes;
    };
    return { name, read, sibling: none };
  }
}

/** A URL as errors show it: without the query, which may hold a token, or a whole file's data. */
function shown(url: string): string | undefined {
  return url.replace(/[?#].*|(?<=^data:).*/s, '') || undefined;
}
