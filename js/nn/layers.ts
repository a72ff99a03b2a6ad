// The layers that have parameters. Their constructors and settings come from the binding table.

import { named, TensorError } from '../error.ts';
import { batchNormLayer } from '../generated/internal.ts';
import * as F from '../generated/nn.functional.ts';
import * as made from '../generated/nn.layers.ts';
import type { Tensor } from '../tensor.ts';

/** `input` times the transpose of a weight, plus a bias. */
export class Linear extends made.Linear {
  /** Of shape `[outFeatures, inFeatures]`, or once it is quantised, packed integers. */
  declare weight: Tensor;
  /** The scales of a quantised weight. */
  declare scales?: Tensor;

  forward(input: Tensor): Tensor {
    const { weight, scales, bias } = this;
    return scales ? F.quantizedLinear(input, weight, scales, bias) : F.linear(input, weight, bias);
  }
}

/** A table with a row for each index. */
export class Embedding extends made.Embedding {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.embedding(input, this.weight, this.paddingIdx);
  }
}

/** A leaky ReLU that learns its slope, or one for each channel. */
export class PReLU extends made.PReLU {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.prelu(input, this.weight);
  }
}

const sliding = ({ stride, padding, dilation, groups, paddingMode }: made.Conv1d) => ({
  stride,
  padding,
  dilation,
  groups,
  paddingMode,
});

const spreading = ({ stride, padding, outputPadding, groups, dilation }: made.ConvTranspose1d) => ({
  stride,
  padding,
  outputPadding,
  groups,
  dilation,
});

/** `conv1d` with its own filters. */
export class Conv1d extends made.Conv1d {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.conv1d(input, this.weight, this.bias, sliding(this));
  }
}

/** `conv2d` with its own filters. */
export class Conv2d extends made.Conv2d {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.conv2d(input, this.weight, this.bias, sliding(this));
  }
}

/** `conv3d` with its own filters. */
export class Conv3d extends made.Conv3d {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.conv3d(input, this.weight, this.bias, sliding(this));
  }
}

/** `convTranspose1d` with its own filters. */
export class ConvTranspose1d extends made.ConvTranspose1d {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.convTranspose1d(input, this.weight, this.bias, spreading(this));
  }
}

/** `convTranspose2d` with its own filters. */
export class ConvTranspose2d extends made.ConvTranspose2d {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.convTranspose2d(input, this.weight, this.bias, spreading(this));
  }
}

/** `convTranspose3d` with its own filters. */
export class ConvTranspose3d extends made.ConvTranspose3d {
  declare weight: Tensor;

  forward(input: Tensor): Tensor {
    return F.convTranspose3d(input, this.weight, this.bias, spreading(this));
  }
}

/** `layerNorm` with its own parameters. */
export class LayerNorm extends made.LayerNorm {
  forward(input: Tensor): Tensor {
    return F.layerNorm(input, this.normalizedShape, this.weight, this.bias, this.eps);
  }
}

/** `groupNorm` with its own parameters. */
export class GroupNorm extends made.GroupNorm {
  forward(input: Tensor): Tensor {
    return F.groupNorm(input, this.numGroups, this.weight, this.bias, this.eps);
  }
}

/** `rmsNorm` with its own weight. */
export class RMSNorm extends made.RMSNorm {
  forward(input: Tensor): Tensor {
    return F.rmsNorm(input, this.normalizedShape, this.weight, this.eps);
  }
}

/** `batchNorm` with its own parameters and statistics, for any number of spatial dimensions. */
export class BatchNorm extends made.BatchNorm {
  declare running_mean?: Tensor;
  declare running_var?: Tensor;
  declare num_batches_tracked?: Tensor;
  /** The ranks that its input may have, if not all. */
  protected static ranks?: number[];

  get runningMean(): Tensor | null {
    return this.running_mean ?? null;
  }

  get runningVar(): Tensor | null {
    return this.running_var ?? null;
  }

  get numBatchesTracked(): Tensor | null {
    return this.num_batches_tracked ?? null;
  }

  forward(input: Tensor): Tensor {
    const [op, { ranks }] = ['BatchNorm', this.constructor as typeof BatchNorm];
    if (input?.shape && ranks && !ranks.includes(input.ndim))
      throw new TensorError(
        'shape',
        op,
        `the input must have ${ranks.join(' or ')} dimensions, but has shape [${input.shape.join(', ')}]`,
      );
    const { weight, bias, runningMean, runningVar, numBatchesTracked, eps, momentum, training } = this;
    return named(op, () =>
      batchNormLayer(
        input,
        weight,
        bias,
        runningMean,
        runningVar,
        numBatchesTracked,
        eps,
        momentum,
        training,
      ),
    );
  }
}

/** `BatchNorm` for `[batch, channels]` or `[batch, channels, length]`. */
export class BatchNorm1d extends BatchNorm {
  protected static override ranks = [2, 3];
}

/** `BatchNorm` for `[batch, channels, height, width]`. */
export class BatchNorm2d extends BatchNorm {
  protected static override ranks = [4];
}

/** `BatchNorm` for `[batch, channels, depth, height, width]`. */
export class BatchNorm3d extends BatchNorm {
  protected static override ranks = [5];
}
