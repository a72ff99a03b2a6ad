import { createReadStream } from 'node:fs';
import type { Connect, Plugin } from 'vite';
import { modelFile } from '../examples/models/hub.ts';

function serve({ middlewares }: { middlewares: Connect.Server }): void {
  middlewares.use('/models', (request, response, next) => {
    const [, owner, name, ...file] = new URL(request.url ?? '', 'http://localhost').pathname.split('/');
    modelFile(`${owner}/${name}`, file.join('/')).then((path) => createReadStream(path).pipe(response), next);
  });
}

/** Serves `/models/owner/name/file` to the tests' and the benchmark's pages. A file is downloaded when first asked for. */
export const modelsPlugin: Plugin = { name: 'models', configureServer: serve, configurePreviewServer: serve };
