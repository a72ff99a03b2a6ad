import { init, randn } from 'tenrec';

await init();
const images = randn([32, 784]);
const weight = randn([10, 784]);

// An error comes from the line that caused it, and says why.
// To mend this one, multiply by weight.T.
const logits = images.matmul(weight);
console.log(logits.shape);
