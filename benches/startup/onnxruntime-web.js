import { env, InferenceSession, Tensor } from 'onnxruntime-web/wasm';

/** An ONNX model of one node: y = MatMul(x, x). */
const MODEL =
  'CAg6QAoRCgF4CgF4EgF5IgZNYXRNdWwSAWdaEwoBeBIOCgwIARIICgIIAgoCCAJiEwoBeRIOCgwIARIICgIIAgoCCAJCAhAN';

env.wasm.wasmPaths = { wasm: '/benches/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm' };
const session = await InferenceSession.create(Uint8Array.from(atob(MODEL), (char) => char.charCodeAt(0)));
const { y } = await session.run({ x: new Tensor(Float32Array.of(1, 2, 3, 4), [2, 2]) });
export default y.data;
