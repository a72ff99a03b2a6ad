//! Fourier transforms.

use crate::fft::{self, FftOptions, FftnOptions, IstftOptions, Normalization, StftOptions};
use crate::js::declare::entries;
use crate::js::runtime::fresh;
use crate::nn::functional::PadMode;
use crate::{Create, DType, Device, Dims, Tensor};

entries! {
    #[section = "Fourier transforms"]
    #[namespace = "fft"] fft(input: &Tensor, n: usize [?], dim: isize [FftOptions], norm: Normalization [FftOptions]) => fft::fft(input, FftOptions { n, dim, norm });
    #[namespace = "fft"] ifft(input: &Tensor, n: usize [?], dim: isize [FftOptions], norm: Normalization [FftOptions]) => fft::ifft(input, FftOptions { n, dim, norm });
    #[namespace = "fft"] rfft(input: &Tensor, n: usize [?], dim: isize [FftOptions], norm: Normalization [FftOptions]) => fft::rfft(input, FftOptions { n, dim, norm });
    #[namespace = "fft"] irfft(input: &Tensor, n: usize [?], dim: isize [FftOptions], norm: Normalization [FftOptions]) => fft::irfft(input, FftOptions { n, dim, norm });
    #[namespace = "fft"] hfft(input: &Tensor, n: usize [?], dim: isize [FftOptions], norm: Normalization [FftOptions]) => fft::hfft(input, FftOptions { n, dim, norm });
    #[namespace = "fft"] ihfft(input: &Tensor, n: usize [?], dim: isize [FftOptions], norm: Normalization [FftOptions]) => fft::ihfft(input, FftOptions { n, dim, norm });
    #[namespace = "fft"] fft2(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::fft2(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] ifft2(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::ifft2(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] rfft2(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::rfft2(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] irfft2(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::irfft2(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] hfft2(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::hfft2(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] ihfft2(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::ihfft2(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] fftn(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::fftn(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] ifftn(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::ifftn(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] rfftn(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::rfftn(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] irfftn(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::irfftn(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] hfftn(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::hfftn(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] ihfftn(input: &Tensor, s: Vec<isize> [?], dim: Dims [FftnOptions], norm: Normalization [FftnOptions]) => fft::ihfftn(input, FftnOptions { s, dim, norm });
    #[namespace = "fft"] fftshift(input: &Tensor, dim: Dims = Dims::default()) => fft::fftshift(input, dim);
    #[namespace = "fft"] ifftshift(input: &Tensor, dim: Dims = Dims::default()) => fft::ifftshift(input, dim);
    #[namespace = "fft"] fftfreq(n: usize, d: f64 = 1.0; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => fft::fftfreq(n, d, fresh(dtype, device, requires_grad));
    #[namespace = "fft"] rfftfreq(n: usize, d: f64 = 1.0; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => fft::rfftfreq(n, d, fresh(dtype, device, requires_grad));
    #[also = "fft"] stft(input: &Tensor, n_fft: usize, hop_length: usize [?], win_length: usize [?], window: Tensor [?], center: bool [StftOptions], pad_mode: PadMode [StftOptions], normalized: bool [StftOptions], onesided: bool [?], return_complex: bool [StftOptions]) => fft::stft(input, n_fft, StftOptions { hop_length, win_length, window, center, pad_mode, normalized, onesided, return_complex });
    #[also = "fft"] istft(input: &Tensor, n_fft: usize, hop_length: usize [?], win_length: usize [?], window: Tensor [?], center: bool [IstftOptions], normalized: bool [IstftOptions], onesided: bool [?], length: usize [?], return_complex: bool [IstftOptions]) => fft::istft(input, n_fft, IstftOptions { hop_length, win_length, window, center, normalized, onesided, length, return_complex });
    hann_window(window_length: usize, periodic: bool = true; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => fft::hann_window(window_length, periodic, fresh(dtype, device, requires_grad));
    hamming_window(window_length: usize, periodic: bool = true; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => fft::hamming_window(window_length, periodic, fresh(dtype, device, requires_grad));
    blackman_window(window_length: usize, periodic: bool = true; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => fft::blackman_window(window_length, periodic, fresh(dtype, device, requires_grad));
}
