//! Fourier transforms of any length, in O(n log n) time and with gradients.
//!
//! ```
//! use tenrec::fft::{self, FftOptions};
//! use tenrec::{Device, Tensor};
//!
//! let x = Tensor::randn([8, 101], &Device::auto()?)?;
//! let spectrum = fft::rfft(&x, ())?;
//! assert_eq!(spectrum.shape(), [8, 51]);
//! let back = fft::irfft(&spectrum, FftOptions { n: Some(101), ..Default::default() })?;
//! assert!((back - x)?.abs()?.amax(..)?.item::<f32>()? < 1e-5);
//! # Ok::<(), tenrec::Error>(())
//! ```

mod dims;
mod frequencies;
mod rows;
mod short_time;
mod transforms;
mod windows;

pub use dims::{FftOptions, FftnOptions, Normalization};
pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
pub use short_time::{IstftOptions, StftOptions, istft, stft};
pub use transforms::*;
pub use windows::{blackman_window, hamming_window, hann_window};
