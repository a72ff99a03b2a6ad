import type { Runner } from '../host.ts';
import { createRunner } from './runner.ts';

declare global {
  interface Window {
    startRunner(library: string, threads: number): Promise<Runner>;
  }
}

window.startRunner = async (library, threads) => {
  // Hidden from Vite, so that a page loads one library and the others need not be installed or built.
  const path = `./libraries/${library}.ts`;
  const { default: start } = await import(/* @vite-ignore */ path);
  return createRunner(await start(threads, 'cpu'));
};
