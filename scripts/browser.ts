import { type Browser, chromium as playwright } from 'playwright-core';
import { chromium } from './tools.ts';

/** How long a test waits for a page. It is only there to end a hang, so it allows for a machine that is very busy. */
export const PATIENCE_MS = 300_000;

/** Headless Chromium with WebGPU, which runs on SwiftShader where there is no GPU. */
export function launchChromium(flags: readonly string[] = []): Promise<Browser> {
  return playwright.launch({
    executablePath: chromium(),
    args: [
      '--enable-unsafe-webgpu',
      // Pages come from localhost, and Chromium's own traffic only adds noise to timings.
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-quic',
      '--disable-sync',
      ...flags,
    ],
  });
}
