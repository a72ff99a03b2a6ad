import { named, TensorError } from '../error.ts';
import { quantizeWeight } from '../generated/nn.functional.ts';
import { checkFunction, checkOptions } from '../signature.ts';
import { Linear } from './layers.ts';
import { Module } from './module.ts';
import { own } from './parameter.ts';

export interface QuantizeOptions {
  /** By default 8. */
  bits?: 8 | 4;
  /** Which layers to convert, by default all. */
  filter?: (layer: Linear, name: string) => boolean;
}

/**
 * Rounds the weight of every `Linear` in a model to integers, in place. To load a model that was saved after this,
 * call it before loading.
 */
export function quantize<M extends Module>(model: M, options?: QuantizeOptions): M {
  const op = 'quantize';
  if (!(model instanceof Module)) throw new TensorError('argument', op, 'it takes a module');
  const { bits, filter = () => true } = checkOptions(op, options, ['bits', 'filter']);
  checkFunction(op, filter);
  const layers = model
    .namedModules()
    .flatMap(([name, layer]) => (layer instanceof Linear && filter(layer, name) ? [layer] : []));
  if (layers.some((layer) => layer.scales))
    throw new TensorError('argument', op, 'a layer is quantised already');
  const converted = named(op, () =>
    layers.map((layer) => [layer, ...quantizeWeight(layer.weight, bits)] as const),
  );
  for (const [layer, weight, scales] of converted) {
    layer.registerBuffer('weight', own(weight, 'buffer'));
    layer.registerBuffer('scales', own(scales, 'buffer'));
  }
  return model;
}
