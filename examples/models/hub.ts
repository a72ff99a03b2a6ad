// Finds a model's files: in a folder that the user names, or else downloaded once from huggingface.co.

import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Tokenizer } from '@huggingface/tokenizers';

const CACHE = fileURLToPath(new URL('../../.tools/models', import.meta.url));

/** The path of one file of a model. */
export async function modelFile(repository: string, file: string, folder?: string): Promise<string> {
  const path = join(folder ?? join(CACHE, repository), file);
  if (folder !== undefined || existsSync(path)) return path;
  const url = `https://huggingface.co/${repository}/resolve/main/${file}`;
  console.error(`Downloading ${url}`);
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, response.body);
  await rename(`${path}.${process.pid}`, path);
  return path;
}

export async function modelJson(repository: string, file: string, folder?: string) {
  return JSON.parse(await readFile(await modelFile(repository, file, folder), 'utf8'));
}

export async function loadTokenizer(repository: string, folder?: string): Promise<Tokenizer> {
  const read = (file: string) => modelJson(repository, file, folder);
  return new Tokenizer(await read('tokenizer.json'), await read('tokenizer_config.json'));
}
