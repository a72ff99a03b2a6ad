// The model's files: downloaded once, and kept in the browser's cache where it allows that.

const CACHE = 'tenrec-models';
const HOST = 'huggingface.co';
// Importing the name from the model's module would load the library into the page.
const FOLDER = `https://${HOST}/sentence-transformers/all-MiniLM-L6-v2/resolve/main/`;

export const WEIGHTS = 'model.safetensors';
export const WEIGHTS_BYTES = 90_868_376;

/** A cache may be missing, forbidden or full. The page then does without. */
async function inCache<T>(use: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await use(await caches.open(CACHE));
  } catch {
    return undefined;
  }
}

export async function isStored(): Promise<boolean> {
  return (await inCache((cache) => cache.match(FOLDER + WEIGHTS))) !== undefined;
}

export async function forget(): Promise<void> {
  await inCache(() => caches.delete(CACHE));
}

async function download(url: string, onProgress?: (loaded: number) => void): Promise<Blob> {
  const response = await fetch(url, { referrerPolicy: 'no-referrer' }).catch(() => {
    const cause = navigator.onLine ? `${HOST} cannot be reached` : 'You are offline';
    throw new Error(`${cause}, and the model is not in this browser yet. Connect, and search again.`);
  });
  if (!response.ok || !response.body)
    throw new Error(`${HOST} answered ${response.status} when asked for the model. Try again later.`);
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      loaded += chunk.length;
      onProgress?.(loaded);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).blob().catch(() => {
    throw new Error('The download of the model broke off. Check your connection, and search again.');
  });
}

/** Gives a file to `read`. Only one that could be read is kept, so a network's login page never is. */
export async function load<T>(
  file: string,
  read: (blob: Blob) => Promise<T>,
  onProgress?: (loaded: number) => void,
): Promise<T> {
  const url = FOLDER + file;
  const stored = await inCache(async (cache) => (await cache.match(url))?.blob());
  const blob = stored ?? (await download(url, onProgress));
  try {
    const result = await read(blob);
    if (!stored) await inCache((cache) => cache.put(url, new Response(blob)));
    return result;
  } catch (error) {
    throw new Error(`The model’s ${file} could not be loaded: ${(error as Error).message}`);
  }
}
