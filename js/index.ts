/// <reference lib="esnext.disposable" preserve="true" />

import './methods.ts';

export * as autograd from './autograd.ts';
export { fromBytes, tensor } from './create.ts';
export { type ErrorCode, TensorError } from './error.ts';
export * as fft from './fft.ts';
export * from './generated/functions.ts';
export * as linalg from './generated/linalg.ts';
export * as profiler from './generated/profiler.ts';
export { Generator } from './generator.ts';
export { deviceInfo, type InitOptions, init } from './init.ts';
export * as io from './io.ts';
export { dispose, keep, noGrad, scope } from './lifetime.ts';
export * as nn from './nn.ts';
export * as optim from './optim.ts';
export { fromGpuBuffer, gpuDevice, toGpuBuffer } from './platform/buffers.ts';
export { draw, fromImage, type ImageSource, type Pixels, toImageData } from './platform/images.ts';
export { customKernel, type KernelOptions } from './platform/kernel.ts';
export { fromMessage, type TensorMessage, toMessage } from './platform/messages.ts';
export { profile } from './profile.ts';
export { Tensor } from './tensor.ts';
export type * from './types.ts';
