// MiniLM always runs on the CPU. With TENREC_MODELS=all, as in `npm run test:models`, the two larger models run too,
// and all on WebGPU as well, where each takes minutes without a real GPU.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { DISTILGPT2 } from '../../examples/models/gpt2.ts';
import { modelFile } from '../../examples/models/hub.ts';
import { MINILM } from '../../examples/models/minilm.ts';
import { RESNET } from '../../examples/models/resnet.ts';
import { serveToChromium } from './harness.ts';
import { checkModel } from './suite/models.ts';

const ALL = process.env.TENREC_MODELS === 'all';
const REPOSITORIES = {
  minilm: MINILM,
  ...(ALL && { resnet: RESNET, gpt2: DISTILGPT2 }),
};

const site = await serveToChromium('.');
after(site.close);

for (const [name, repository] of Object.entries(REPOSITORIES)) {
  test(`Node, cpu: ${name} gives PyTorch's outputs`, async (context) => {
    context.diagnostic(
      JSON.stringify(await checkModel(name, 'cpu', await modelFile(repository, 'model.safetensors'))),
    );
  });

  for (const device of ALL ? ['cpu', 'gpu'] : ['cpu']) {
    test(`Chromium, ${device}: ${name} gives PyTorch's outputs`, async (context) => {
      const { page, problems } = await site.open();
      const args = JSON.stringify([name, device, `/models/${repository}/model.safetensors`]);
      context.diagnostic(
        JSON.stringify(
          await page.evaluate(`import('./suite/models.ts').then((suite) => suite.checkModel(...${args}))`),
        ),
      );
      assert.deepEqual(problems, []);
      await page.close();
    });
  }
}
