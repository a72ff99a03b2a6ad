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
  // Vite does not look inside workers for dependencies, and reloads the page when it finds one late.
  optimizeDeps: { entries: ['*/main.ts', '*/*worker.ts'] },
  server: { headers },
  preview: { headers },
  build: {
    chunkSizeWarningLimit: 1000,
    rolldownOptions: { input: PAGES.map(({ file }) => fileURLToPath(new URL(file, import.meta.url))) },
  },
});
