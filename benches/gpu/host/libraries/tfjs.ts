import { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import { disposingSteps, type Library, SIDE } from '../library.ts';

export default async function start(): Promise<Library<tf.Tensor>> {
  tf.enableProdMode();
  await tf.setBackend('webgpu');
  const backend = tf.backend();
  if (!(backend instanceof WebGPUBackend)) throw new Error('tfjs could not start its WebGPU backend');
  // Otherwise it would compute on the CPU what is this small.
  tf.env().set('WEBGPU_CPU_FORWARD', false);
  return {
    upload: (values) => tf.tensor(values, [SIDE, SIDE]),
    steps: disposingSteps<tf.Tensor>(
      {
        add: (x, w) => tf.add(x, w),
        gelu(x) {
          const inner = tf.mul(tf.add(tf.mul(tf.mul(tf.mul(x, x), x), 0.044715), x), 0.79788456);
          return tf.mul(tf.mul(tf.add(tf.tanh(inner), 1), x), 0.5);
        },
        reduction: (x, w) => tf.sub(w, tf.mean(x, 1, true)),
        matmul: (x, w) => tf.matMul(x, w),
        softmax: (x) => tf.softmax(x),
        dense: (x, w) => tf.fused.matMul({ a: x, b: w, bias: w, activation: 'relu' }),
      },
      (body) => tf.tidy(body),
    ),
    // Its own ways to wait would also copy the result to the host.
    force() {
      backend.ensureCommandEncoderReady();
      backend.endComputePassEncoder();
      backend.submitQueue();
      return backend.queue.onSubmittedWorkDone();
    },
    read: (x) => x.data(),
    free: (x) => x.dispose(),
  };
}
