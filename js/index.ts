/// <reference lib="esnext.disposable" preserve="true" />

import './methods.js';

export * as autograd from './autograd.js';
export { fromBytes, tensor } from './create.js';
export { type ErrorCode, TensorError } from './error.js';
export * as fft from './fft.js';
export * from './generated/functions.js';
export * as linalg from './generated/linalg.js';
export * as profiler from './generated/profiler.js';
export { Generator } from './generator.js';
export { deviceInfo, type InitOptions, init } from './init.js';
export * as io from './io.js';
export { dispose, keep, noGrad, scope } from './lifetime.js';
export * as nn from './nn.js';
export * as optim from './optim.js';
export { fromGpuBuffer, gpuDevice, toGpuBuffer } from './platform/buffers.js';
export { draw, fromImage, type ImageSource, type Pixels, toImageData } from './platform/images.js';
export { customKernel, type KernelOptions } from './platform/kernel.js';
export { fromMessage, type TensorMessage, toMessage } from './platform/messages.js';
export { profile } from './profile.js';
export { Tensor } from './tensor.js';
export type * from './types.js';
