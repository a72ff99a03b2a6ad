//! Files of tensors: safetensors, `.npy` and `.npz`.
