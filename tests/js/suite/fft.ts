export const fft = {};
