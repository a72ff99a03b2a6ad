import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { ISOLATED } from '../scripts/isolation.ts';
import { digitsPlugin } from './plugins/digits.ts';
import { layoutPlugin, PAGES } from './plugins/layout.ts';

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
