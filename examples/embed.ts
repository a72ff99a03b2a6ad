// Ranks sentences by how near their meaning is to the first one's, with all-MiniLM-L6-v2.
//
// node examples/embed.ts [--folder model] [--bits 8] "a query" "a sentence" "another"

import { parseArgs } from 'node:util';
import { init, nn } from 'tenrec';
import { loadTokenizer, modelFile } from './models/hub.ts';
import { MINILM, MiniLM, shortened } from './models/minilm.ts';

const SAMPLES = [
  'A small mammal hunts at night.',
  'The tenrec looks for insects after dark.',
  'Interest rates rose again.',
  'She fixed the bicycle.',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { folder: { type: 'string' }, bits: { type: 'string' } },
});
const sentences = positionals.length > 1 ? positionals : [...positionals, ...SAMPLES];

await init();
const tokenizer = await loadTokenizer(MINILM, values.folder);
const model = await MiniLM.load(await modelFile(MINILM, 'model.safetensors', values.folder));
if (values.bits) nn.quantize(model, { bits: Number(values.bits) as 8 | 4 });

const embeddings = model.embed(sentences.map((sentence) => shortened(tokenizer.encode(sentence).ids)));
const cosines = (await embeddings.matmul(embeddings.get(0)).toArray()) as number[];
for (const [index, cosine] of [...cosines.entries()].sort((a, b) => b[1] - a[1]))
  console.log(`${cosine.toFixed(3).padStart(6)}  ${sentences[index]}`);
