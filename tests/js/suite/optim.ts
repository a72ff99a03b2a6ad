export const optim = {};
