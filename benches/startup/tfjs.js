import * as tf from '@tensorflow/tfjs';
import { setWasmPaths } from '@tensorflow/tfjs-backend-wasm';

setWasmPaths('/benches/startup/node_modules/@tensorflow/tfjs-backend-wasm/dist/');
await tf.setBackend('wasm');
const x = tf.tensor([1, 2, 3, 4], [2, 2]);
export default await tf.matMul(x, x).data();
