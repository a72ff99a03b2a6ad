// Continues a text with distilgpt2, choosing the likeliest token each time.
//
// node examples/generate.ts [--folder model] [--bits 8] [--tokens 40] "Once upon a time"

import { parseArgs } from 'node:util';
import { init, nn } from 'tenrec';
import { DISTILGPT2, END_OF_TEXT, Gpt2 } from './models/gpt2.ts';
import { loadTokenizer, modelFile } from './models/hub.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    folder: { type: 'string' },
    bits: { type: 'string' },
    tokens: { type: 'string', default: '40' },
  },
});
const prompt = positionals.join(' ') || 'The best way to learn a language is';

await init();
const tokenizer = await loadTokenizer(DISTILGPT2, values.folder);
const model = await Gpt2.load(await modelFile(DISTILGPT2, 'model.safetensors', values.folder));
if (values.bits) nn.quantize(model, { bits: Number(values.bits) as 8 | 4 });

const [ids, tokens, start] = [tokenizer.encode(prompt).ids, [] as number[], performance.now()];
for await (const token of model.generate(ids, Number(values.tokens))) {
  if (token === END_OF_TEXT) break;
  tokens.push(token);
}
const rate = (1000 * tokens.length) / (performance.now() - start);
console.log(`${tokenizer.decode([...ids, ...tokens])}\n\n${rate.toFixed(1)} tokens a second`);
