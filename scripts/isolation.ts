/** The headers that give a page `SharedArrayBuffer`, and so the CPU lane its threads. */
export const ISOLATED = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};
