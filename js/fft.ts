export * from './generated/fft.ts';
