import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { ISOLATED } from '../scripts/isolation.js';
import { digitsPlugin } from './plugins/digits.js';
import { layoutPlugin, PAGES } from './plugins/layout.js';

export default defineConfig({
  base: './',
  appType: 'mpa',
  plugins: [layoutPlugin, digitsPlugin()],
  worker: { format: 'es' },
  // Vite does not look inside workers for dependencies, and reloads the page when it finds one late.
  optimizeDeps: { entries: ['*/main.ts', '*/*worker.ts'] },
  server: { headers: ISOLATED },
  preview: { headers: ISOLATED },
  build: {
    chunkSizeWarningLimit: 1000,
    rolldownOptions: { input: PAGES.map(({ file }) => fileURLToPath(new URL(file, import.meta.url))) },
  },
});
