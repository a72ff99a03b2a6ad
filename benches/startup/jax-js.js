import { defaultDevice, init, numpy as np } from '@jax-js/jax';

await init('wasm');
defaultDevice('wasm');
const x = np.array(Float32Array.of(1, 2, 3, 4), { shape: [2, 2] });
export default await np.matmul(x.ref, x).data();
