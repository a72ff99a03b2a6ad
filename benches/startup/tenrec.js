import { init, tensor } from 'tenrec';

await init({ device: 'cpu' });
const x = tensor([1, 2, 3, 4], { shape: [2, 2] });
export default await x.matmul(x).data();
