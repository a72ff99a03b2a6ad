// ResNet-18 as tfjs's converter would leave it: the channels last, and each batch norm folded into a fused convolution.

import * as tf from '@tensorflow/tfjs-core';
import { type Call, modelUrl } from '../library.ts';

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

async function readSafetensors(url: string): Promise<(name: string) => tf.Tensor> {
  const bytes = await (await fetch(url)).arrayBuffer();
  const start = 8 + new DataView(bytes).getUint32(0, true);
  const header: Record<string, Entry> = JSON.parse(new TextDecoder().decode(bytes.slice(8, start)));
  return (name) => {
    const { shape, data_offsets: range } = header[name] as Entry;
    return tf.tensor(new Float32Array(bytes.slice(start + range[0], start + range[1])), shape);
  };
}

export async function resnet(model: string, images: tf.Tensor): Promise<Call<tf.Tensor>> {
  const weight = await readSafetensors(modelUrl(`${model}/model.safetensors`));
  const kept = new Map<string, tf.Tensor[]>();
  /** Made at the first call. */
  const once = (name: string, make: () => tf.Tensor[]) => {
    if (!kept.has(name)) kept.set(name, make().map(tf.keep));
    return kept.get(name) as tf.Tensor[];
  };
  const conv = (x: tf.Tensor, name: string, norm: string, strides: number, activation: 'relu' | 'linear') => {
    const [filter, bias] = once(name, () => {
      const scale = tf.mul(weight(`${norm}.weight`), tf.rsqrt(tf.add(weight(`${norm}.running_var`), 1e-5)));
      const shift = tf.sub(weight(`${norm}.bias`), tf.mul(weight(`${norm}.running_mean`), scale));
      return [tf.mul(tf.transpose(weight(`${name}.weight`), [2, 3, 1, 0]), scale), shift];
    }) as [tf.Tensor4D, tf.Tensor];
    return tf.fused.conv2d({
      x: x as tf.Tensor4D,
      filter,
      bias,
      strides,
      pad: filter.shape[0] >> 1,
      activation,
    });
  };
  const forward = () => {
    const [input] = once('images', () => [tf.transpose(images, [0, 2, 3, 1])]) as [tf.Tensor];
    let x: tf.Tensor = tf.maxPool(conv(input, 'conv1', 'bn1', 2, 'relu'), 3, 2, 1);
    for (let index = 0; index < 8; index++) {
      const [block, stride] = [`layer${(index >> 1) + 1}.${index % 2}`, index > 0 && index % 2 === 0 ? 2 : 1];
      const hidden = conv(x, `${block}.conv1`, `${block}.bn1`, stride, 'relu');
      if (stride > 1) x = conv(x, `${block}.downsample.0`, `${block}.downsample.1`, stride, 'linear');
      x = tf.relu(tf.add(conv(hidden, `${block}.conv2`, `${block}.bn2`, 1, 'linear'), x));
    }
    const [b, bias] = once('fc', () => [tf.transpose(weight('fc.weight')), weight('fc.bias')]) as [
      tf.Tensor,
      tf.Tensor,
    ];
    return tf.fused.matMul({ a: tf.mean(x, [1, 2]), b, bias });
  };
  return Object.assign(() => tf.tidy(forward), { dispose: () => tf.dispose([...kept.values()]) });
}
