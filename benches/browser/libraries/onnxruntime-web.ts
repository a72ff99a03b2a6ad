import { env, InferenceSession, Tensor } from 'onnxruntime-web/wasm';
import type { Row } from '../../rows.js';
import { type Call, type Library, modelUrl } from '../library.js';

type Value = Tensor | Promise<Tensor>;

/** It runs whole models only. */
async function prepare({ operation }: Row, [classes]: Tensor[]): Promise<Call<Value> | undefined> {
  if (operation !== 'minilm') return undefined;
  const session = await InferenceSession.create(modelUrl('Xenova/all-MiniLM-L6-v2/onnx/model.onnx'));
  const integers = (from: (id: number) => number) =>
    new Tensor(
      'int64',
      BigInt64Array.from(classes.data as Float32Array, (id) => BigInt(from(id))),
      classes.dims,
    );
  const feeds = {
    input_ids: integers((id) => id),
    attention_mask: integers(() => 1),
    token_type_ids: integers(() => 0),
  };
  const call = () => session.run(feeds).then((outputs) => outputs.last_hidden_state);
  return Object.assign(call, { dispose: () => session.release() });
}

export default async function start(threads: number): Promise<Library<Tensor, Value>> {
  env.wasm.numThreads = threads;
  env.wasm.wasmPaths = {
    wasm: new URL('../../node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm', import.meta.url),
  };
  return {
    upload: ({ values, shape }) => new Tensor(values, shape),
    force: async (x) => x,
    read: async (x) => (await x).data as Float32Array,
    free() {},
    prepare,
  };
}
