//! The transforms, under PyTorch's names.

use super::dims::{FftOptions, FftnOptions, Kind, Sign, along};
use crate::{Result, Tensor};

/// The discrete Fourier transform along one dimension.
pub fn fft(input: &Tensor, options: impl Into<FftOptions>) -> Result<Tensor> {
    along("fft", input, options.into().into(), Kind::Complex, Sign::Forward)
}

/// The inverse discrete Fourier transform along one dimension.
pub fn ifft(input: &Tensor, options: impl Into<FftOptions>) -> Result<Tensor> {
    along("ifft", input, options.into().into(), Kind::Complex, Sign::Inverse)
}

/// The transform of real numbers along one dimension. It leaves out the negative frequencies, which mirror
/// the rest.
pub fn rfft(input: &Tensor, options: impl Into<FftOptions>) -> Result<Tensor> {
    along("rfft", input, options.into().into(), Kind::FromReal, Sign::Forward)
}

/// The inverse of `rfft`, along one dimension. By default the length is even.
pub fn irfft(input: &Tensor, options: impl Into<FftOptions>) -> Result<Tensor> {
    along("irfft", input, options.into().into(), Kind::ToReal, Sign::Inverse)
}

/// The real transform of half of a Hermitian signal along one dimension.
pub fn hfft(input: &Tensor, options: impl Into<FftOptions>) -> Result<Tensor> {
    along("hfft", input, options.into().into(), Kind::ToReal, Sign::Forward)
}

/// The inverse of `hfft`, along one dimension.
pub fn ihfft(input: &Tensor, options: impl Into<FftOptions>) -> Result<Tensor> {
    along("ihfft", input, options.into().into(), Kind::FromReal, Sign::Inverse)
}

/// The discrete Fourier transform along two dimensions, by default the last.
pub fn fft2(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("fft2", input, options.into().planar(), Kind::Complex, Sign::Forward)
}

/// The inverse discrete Fourier transform along two dimensions, by default the last.
pub fn ifft2(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("ifft2", input, options.into().planar(), Kind::Complex, Sign::Inverse)
}

/// The transform of real numbers along two dimensions, by default the last. It leaves out the negative
/// frequencies of the last, which mirror the rest.
pub fn rfft2(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("rfft2", input, options.into().planar(), Kind::FromReal, Sign::Forward)
}

/// The inverse of `rfft2`, along two dimensions, by default the last. By default the length of the last is
/// even.
pub fn irfft2(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("irfft2", input, options.into().planar(), Kind::ToReal, Sign::Inverse)
}

/// The real transform of half of a Hermitian signal along two dimensions, by default the last.
pub fn hfft2(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("hfft2", input, options.into().planar(), Kind::ToReal, Sign::Forward)
}

/// The inverse of `hfft2`, along two dimensions, by default the last.
pub fn ihfft2(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("ihfft2", input, options.into().planar(), Kind::FromReal, Sign::Inverse)
}

/// The discrete Fourier transform along several dimensions, by default all.
pub fn fftn(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("fftn", input, options.into(), Kind::Complex, Sign::Forward)
}

/// The inverse discrete Fourier transform along several dimensions, by default all.
pub fn ifftn(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("ifftn", input, options.into(), Kind::Complex, Sign::Inverse)
}

/// The transform of real numbers along several dimensions, by default all. It leaves out the negative
/// frequencies of the last, which mirror the rest.
pub fn rfftn(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("rfftn", input, options.into(), Kind::FromReal, Sign::Forward)
}

/// The inverse of `rfftn`, along several dimensions, by default all. By default the length of the last is
/// even.
pub fn irfftn(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("irfftn", input, options.into(), Kind::ToReal, Sign::Inverse)
}

/// The real transform of half of a Hermitian signal along several dimensions, by default all.
pub fn hfftn(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("hfftn", input, options.into(), Kind::ToReal, Sign::Forward)
}

/// The inverse of `hfftn`, along several dimensions, by default all.
pub fn ihfftn(input: &Tensor, options: impl Into<FftnOptions>) -> Result<Tensor> {
    along("ihfftn", input, options.into(), Kind::FromReal, Sign::Inverse)
}
