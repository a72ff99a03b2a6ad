export * as functional from './generated/nn.functional.js';
