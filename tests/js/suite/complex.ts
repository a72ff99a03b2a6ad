export const complex = {};
