// Names what is in a picture, with ResNet-18.
//
// node examples/classify.ts [--folder model] photo.jpg
//
// The folder holds model.safetensors, and a config.json whose `id2label`, if it has one, names the classes.

import { parseArgs } from 'node:util';
import sharp from 'sharp';
import { init, tensor } from 'tenrec';
import { modelFile, modelJson } from './models/hub.ts';
import { preprocess, RESNET, ResNet18, SIDE } from './models/resnet.ts';

/** ResNet-18's own repository does not name ImageNet's classes, and this one does. */
const LABELS = 'microsoft/resnet-50';
/** It was evaluated on the middle 95% of each picture. */
const MARGIN = 6;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { folder: { type: 'string' } },
});
if (positionals.length === 0) {
  console.error('usage: classify.ts [--folder model] photo.jpg ...');
  process.exit(2);
}

await init();
const model = await ResNet18.load(await modelFile(RESNET, 'model.safetensors', values.folder));
const { id2label = {} } = await modelJson(LABELS, 'config.json', values.folder);
for (const path of positionals) {
  const square = sharp(path)
    .autoOrient()
    .resize(SIDE + 2 * MARGIN, SIDE + 2 * MARGIN, { kernel: 'cubic' });
  const bytes = await square
    .extract({ left: MARGIN, top: MARGIN, width: SIDE, height: SIDE })
    .flatten()
    .toColourspace('srgb')
    .raw()
    .toBuffer();
  const [chances, classes] = model
    .forward(preprocess(tensor(bytes, { shape: [SIDE, SIDE, 3] })))
    .get(0)
    .softmax()
    .topk(5);
  const shares = (await chances.toArray()) as number[];
  console.log(path);
  ((await classes.toArray()) as number[]).forEach((index, rank) => {
    console.log(
      `${(100 * (shares[rank] ?? 0)).toFixed(1).padStart(6)}%  ${id2label[index] ?? `class ${index}`}`,
    );
  });
}
