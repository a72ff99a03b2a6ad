// The programs that building, testing and benchmarking need. Each function finds its program, or
// installs it under the ignored `.tools/` on first use.

export { chromium } from './tools/chromium.ts';
export { root, run, start } from './tools/process.ts';
export { python } from './tools/python.ts';
export { addWasmTarget, cargoFuzz, wasmBindgen } from './tools/rust.ts';
export { vulkanEnv } from './tools/vulkan.ts';
