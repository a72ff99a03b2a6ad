export const float64 = {};
