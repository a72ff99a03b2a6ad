// The programs that building, testing and benchmarking need. Each function finds its program, or
// installs it under the ignored `.tools/` on first use.

export { chromium } from './tools/chromium.js';
export { root, run, start } from './tools/process.js';
export { python } from './tools/python.js';
export { addWasmTarget, cargoFuzz, wasmBindgen } from './tools/rust.js';
export { vulkanEnv } from './tools/vulkan.js';
