export const linalg = {};
