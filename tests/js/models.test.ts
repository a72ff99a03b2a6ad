// MiniLM always runs. With TENREC_MODELS=all, as in `npm run test:models`, so do the two larger models.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { DISTILGPT2 } from '../../examples/models/gpt2.ts';
import { modelFile } from '../../examples/models/hub.ts';
import { MINILM } from '../../examples/models/minilm.ts';
import { RESNET } from '../../examples/models/resnet.ts';
import { serveToChromium } from './harness.ts';
import { checkModel } from './suite/models.ts';

const REPOSITORIES = {
  minilm: MINILM,
  ...(process.env.TENREC_MODELS === 'all' && { resnet: RESNET, gpt2: DISTILGPT2 }),
};

const site = await serveToChromium('.');
after(site.close);

for (const [name, repository] of Object.entries(REPOSITORIES)) {
  test(`Node, cpu: ${name} gives PyTorch's outputs`, async (context) => {
    context.diagnostic(
      JSON.stringify(await checkModel(name, 'cpu', await modelFile(repository, 'model.safetensors'))),
    );
  });

  for (const device of ['cpu', 'gpu']) {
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
