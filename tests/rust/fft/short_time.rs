//! `stft` and `istft`.

use tenrec::fft::{IstftOptions, StftOptions, hamming_window, hann_window, istft, stft};
use tenrec::{DType, Result, Tensor};

use super::{assert_same, noise};
use crate::support::{assert_close, assert_fails, floats, on_every_device};

#[test]
fn frames_are_centred_windowed_and_transformed() -> Result<()> {
    on_every_device(|device| {
        let window = Some(floats(&[1.0, 2.0], device));
        let options = StftOptions {
            hop_length: Some(3),
            win_length: Some(2),
            window,
            return_complex: false,
            ..Default::default()
        };
        // The frames are [0, 2, 2, 0] and [0, 3, 8, 0].
        let spectra = stft(&floats(&[1.0, 2.0, 3.0, 4.0], device), 4, options)?;
        assert_close(&spectra, &[4, 0, 11, 0, -2, -2, -8, -3, 0, 0, 5, 0], 1e-6);
        Ok(())
    })
}

#[test]
fn the_inverse_gives_the_signal_back() -> Result<()> {
    on_every_device(|device| {
        for (dtype, n_fft, hop, len) in
            [(DType::Float32, 16, 4, 100), (DType::Float32, 25, 2, 14), (DType::Complex64, 9, 4, 41)]
        {
            let (x, window) = (noise(&[2, len], dtype, device)?, Some(hamming_window(n_fft, true, device)?));
            let (hop_length, return_complex) = (Some(hop), x.is_complex());
            let spectra = stft(
                &x,
                n_fft,
                StftOptions { hop_length, window: window.clone(), normalized: true, ..Default::default() },
            )?;
            let options = IstftOptions {
                hop_length,
                window,
                normalized: true,
                length: Some(len),
                return_complex,
                ..Default::default()
            };
            assert_same(&istft(&spectra, n_fft, options)?, &x)?;
        }
        Ok(())
    })
}

#[test]
fn a_window_that_misses_a_sample_is_refused() -> Result<()> {
    on_every_device(|device| {
        let options =
            IstftOptions { window: Some(hann_window(8, true, device)?), center: false, ..Default::default() };
        let signal = istft(&Tensor::ones([5, 3], (DType::Complex64, device))?, 8, options);
        assert_fails(signal.and_then(|signal| signal.ready()), "argument", "istft", "overlap too little");
        Ok(())
    })
}
