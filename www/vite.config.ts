import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { digitsPlugin } from './plugins/digits.js';
import { layoutPlugin, PAGES } from './plugins/layout.js';

/** These give the pages `SharedArrayBuffer`, and so the CPU lane its threads. The site works without them too. */
const headers = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

export default defineConfig({
  base: './',
  appType: 'mpa',
  plugins: [layoutPlugin, digitsPlugin()],
  worker: { format: 'es' },
  server: { headers },
  preview: { headers },
  build: {
    chunkSizeWarningLimit: 1000,
    rolldownOptions: { input: PAGES.map(({ file }) => fileURLToPath(new URL(file, import.meta.url))) },
  },
});
