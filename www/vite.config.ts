import { defineConfig } from 'vite';
import { digitsPlugin } from './digits-plugin.js';

export default defineConfig({
  base: './',
  plugins: [digitsPlugin()],
  worker: { format: 'es' },
});
