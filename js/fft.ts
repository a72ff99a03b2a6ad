export * from './generated/fft.js';
