// The networks that are trained, written once for every library.

/** A layer's weight and bias. */
export type Layer<T> = [T, T];

/** What the networks are made of. Each library keeps images and weights in its own layout. */
export interface Layers<T> {
  linear(x: T, layer: Layer<T>, relu?: boolean): T;
  /** Pads by one, and takes the ReLU and then the maximum of each 2×2. */
  convPool(x: T, layer: Layer<T>): T;
  flatten(x: T): T;
  layerNorm(x: T, layer: Layer<T>): T;
  /** With four heads, over `[batch, tokens, width]`. */
  attention(query: T, key: T, value: T): T;
  /** In its tanh form. */
  gelu(x: T): T;
  add(a: T, b: T): T;
  /** Marks a use that is not the last, for a library whose functions consume their arguments. */
  again(x: T): T;
}

/** Gives the logits, with the classes last. */
export type Network = <T>(F: Layers<T>, x: T, layer: () => Layer<T>) => T;

export const HEADS = 4;

export const NETWORKS: Record<string, Network | undefined> = {
  mlp: (F, x, layer) => F.linear(F.linear(x, layer(), true), layer()),
  cnn: (F, x, layer) => F.linear(F.flatten(F.convPool(F.convPool(x, layer()), layer())), layer()),
  block(F, x, layer) {
    const normal = F.layerNorm(F.again(x), layer());
    const project = (input: typeof x) => F.linear(input, layer());
    const attended = F.add(
      x,
      project(F.attention(project(F.again(normal)), project(F.again(normal)), project(normal))),
    );
    return F.add(F.again(attended), project(F.gelu(project(F.layerNorm(attended, layer())))));
  },
};

/** Hands out parameters two at a time. */
export function layersOf<T>(parameters: T[]): () => Layer<T> {
  const left = [...parameters];
  return () => left.splice(0, 2) as Layer<T>;
}
