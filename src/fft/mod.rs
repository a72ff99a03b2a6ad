//! Discrete Fourier transforms, as in `torch.fft`.
