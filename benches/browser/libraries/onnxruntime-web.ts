import { env, InferenceSession, Tensor } from 'onnxruntime-web/wasm';
import type { Row } from '../../rows.ts';
import { type Call, type Library, modelUrl } from '../library.ts';

type Value = Tensor | Promise<Tensor>;

/** MiniLM as its publishers exported it, and the others as `native/export.py` does. */
const FILES: Record<string, string | undefined> = {
  minilm: 'Xenova/all-MiniLM-L6-v2/onnx/model.onnx',
  resnet: 'timm/resnet18.a1_in1k/exported.onnx',
  gpt2: 'distilbert/distilgpt2/exported.onnx',
};

/** The token ids, their mask, and their types. */
function tokens({ data, dims }: Tensor): Tensor[] {
  const integers = (from: (id: number) => number) =>
    new Tensor(
      'int64',
      BigInt64Array.from(data as Float32Array, (id) => BigInt(from(id))),
      dims,
    );
  return [integers((id) => id), integers(() => 1), integers(() => 0)];
}

/** It runs whole models only. */
async function prepare({ operation }: Row, inputs: Tensor[]): Promise<Call<Value> | undefined> {
  const file = FILES[operation];
  if (file === undefined) return undefined;
  const session = await InferenceSession.create(modelUrl(file));
  const values = operation === 'minilm' ? tokens(inputs[0]) : inputs;
  if (operation === 'gpt2') values.unshift(new Tensor('int64', [100n], [1, 1]));
  const feeds = Object.fromEntries(session.inputNames.map((name, index) => [name, values[index]]));
  const call = () => session.run(feeds).then((outputs) => outputs[session.outputNames[0]]);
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
