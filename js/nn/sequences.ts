// The layers for sequences, which give more than one tensor.

import { named } from '../error.ts';
import { gruLayer, lstmLayer, multiheadLayer } from '../generated/internal.ts';
import * as made from '../generated/nn.layers.ts';
import type { Tensor } from '../tensor.ts';
import type { Module } from './module.ts';

/** A mask is true where attention is not allowed, or holds floats to add to the scores. */
export interface AttendOptions {
  /** Of shape `[batch, keys]`. */
  keyPaddingMask?: Tensor | null;
  /** Whether to give the weights too, which means storing them. By default true. */
  needWeights?: boolean;
  /** Of shape `[queries, keys]` or `[batch * heads, queries, keys]`. */
  attnMask?: Tensor | null;
  /** Whether the weights that it gives are the mean over the heads. By default true. */
  averageAttnWeights?: boolean;
  /** Whether each query sees only the keys up to its own position. */
  isCausal?: boolean;
}

type AttendArguments =
  | [options?: AttendOptions]
  | [
      keyPaddingMask: Tensor | null,
      needWeights?: boolean,
      attnMask?: Tensor | null,
      averageAttnWeights?: boolean,
      isCausal?: boolean,
    ];

const present = (...tensors: (Tensor | undefined)[]) => tensors.filter((tensor) => tensor !== undefined);

/** Attention with its own projections. */
export class MultiheadAttention extends made.MultiheadAttention {
  declare in_proj_weight?: Tensor;
  declare q_proj_weight?: Tensor;
  declare k_proj_weight?: Tensor;
  declare v_proj_weight?: Tensor;
  declare in_proj_bias?: Tensor;
  declare bias_k?: Tensor;
  declare bias_v?: Tensor;
  declare out_proj: Module & { weight: Tensor; bias?: Tensor };

  /** The result, and the weights if they are needed. */
  forward(query: Tensor, key: Tensor, value: Tensor, ...rest: AttendArguments): [Tensor, Tensor | null] {
    const weights = present(this.in_proj_weight, this.q_proj_weight, this.k_proj_weight, this.v_proj_weight);
    const projections = [
      weights,
      this.in_proj_bias,
      this.out_proj.weight,
      this.out_proj.bias,
      present(this.bias_k, this.bias_v),
    ];
    const heads = [this.numHeads, this.training ? this.dropout : 0, this.addZeroAttn, this.batchFirst];
    const attend = multiheadLayer as (...args: unknown[]) => [Tensor, Tensor | null];
    return named('MultiheadAttention', () => attend(...projections, ...heads, query, key, value, ...rest));
  }
}

/** The weights, which are fields such as `weight_ih_l0`, and how they are arranged. */
function recurrence(layer: made.LSTM | made.GRU) {
  const weights = Object.entries(layer).flatMap(([name, value]) =>
    /^(weight|bias)_(ih|hh|hr)_l\d/.test(name) ? [value as Tensor] : [],
  );
  const dropout = layer.training ? layer.dropout : 0;
  return [
    weights,
    layer.numLayers,
    'bias_ih_l0' in layer,
    layer.batchFirst,
    dropout,
    layer.bidirectional,
  ] as const;
}

/** Long short-term memory layers. */
export class LSTM extends made.LSTM {
  /** The last layer's outputs, and each layer's final hidden and cell states. They start as `hx`, or else as zeros. */
  forward(input: Tensor, hx: readonly [Tensor, Tensor] | null = null): [Tensor, [Tensor, Tensor]] {
    const [output, ...states] = named('LSTM', () => lstmLayer(input, hx, ...recurrence(this), this.projSize));
    return [output, states];
  }
}

/** Gated recurrent layers. */
export class GRU extends made.GRU {
  /** The last layer's outputs, and each layer's final state. That starts as `hx`, or else as zeros. */
  forward(input: Tensor, hx: Tensor | null = null): [Tensor, Tensor] {
    return named('GRU', () => gruLayer(input, hx, ...recurrence(this)));
  }
}
