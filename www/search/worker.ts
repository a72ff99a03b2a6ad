// Loads MiniLM, embeds the sentences, and ranks them against a query.

import { Tokenizer } from '@huggingface/tokenizers';
import { cat, type Device, dispose, init, scope, type Tensor } from 'tenrec';
import { MiniLM, shortened } from '../../examples/models/minilm.ts';
import { expose } from '../common/expose.ts';
import { load, WEIGHTS } from './store.ts';

const BATCH = 16;
const RESULTS = 6;

export type Progress = { stage: 'download'; loaded: number } | { stage: 'read'; done: number };

export interface Job {
  device: Device;
  sentences: string[];
  query: string;
}

type Embed = (sentences: string[]) => Tensor;
type Report = (progress: Progress) => void;

let embed: Embed | undefined;
let corpus: { key: string; embeddings: Tensor } | undefined;

async function loadModel(device: Device, report: Report): Promise<Embed> {
  await init({ device });
  const json = (file: string) => load(file, (blob) => new Response(blob).json());
  const tokenizer = new Tokenizer(await json('tokenizer.json'), await json('tokenizer_config.json'));
  const model = await load(WEIGHTS, MiniLM.load, (loaded) => report({ stage: 'download', loaded }));
  return (sentences) => model.embed(sentences.map((sentence) => shortened(tokenizer.encode(sentence).ids)));
}

async function embedAll(embed: Embed, sentences: string[], report: Report): Promise<Tensor> {
  const batches: Tensor[] = [];
  for (let done = 0; done < sentences.length; done += BATCH) {
    report({ stage: 'read', done });
    const batch = embed(sentences.slice(done, done + BATCH));
    batches.push(batch);
    await batch.ready();
  }
  const all = cat(batches);
  dispose(batches);
  return all;
}

async function search({ device, sentences, query }: Job, report: Report) {
  embed ??= await loadModel(device, report);
  const key = sentences.join('\n');
  if (corpus?.key !== key) corpus = { key, embeddings: await embedAll(embed, sentences, report) };

  const start = performance.now();
  const [{ embeddings }, wanted] = [corpus, embed([query])];
  const best = scope(() => embeddings.mv(wanted.get(0)).topk(Math.min(RESULTS, sentences.length)));
  const [cosines = [], indices = []] = (await Promise.all(best.map((part) => part.toArray()))) as number[][];
  dispose(wanted, best);
  const matches = indices.map((index, rank) => ({
    sentence: sentences[index] ?? '',
    cosine: cosines[rank] ?? 0,
  }));
  return { matches, ms: performance.now() - start };
}

export const api = expose({ search });
