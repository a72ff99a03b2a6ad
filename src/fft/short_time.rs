//! The short-time Fourier transform and its inverse.

use super::rows::resized;
use super::{FftOptions, Normalization, fft, ifft, irfft, rfft};
use crate::Tensor;
use crate::error::{Result, ensure, named};
use crate::nn::functional::{Pad, PadMode, pad};
use crate::ops::Takes;

/// The options of [`stft`].
#[derive(Clone, Debug)]
pub struct StftOptions {
    /// The distance from one frame to the next, by default a quarter of `n_fft`.
    pub hop_length: Option<usize>,
    /// The length of the window, by default `n_fft`. A shorter one is centred between zeros.
    pub win_length: Option<usize>,
    /// What each frame is multiplied by, by default ones.
    pub window: Option<Tensor>,
    /// Whether the signal is padded, so that frame `t` is centred on sample `t * hop_length`.
    pub center: bool,
    /// What it is padded with.
    pub pad_mode: PadMode,
    /// Whether the result is divided by the square root of `n_fft`.
    pub normalized: bool,
    /// Whether negative frequencies are left out, as they are by default for a real signal and window.
    pub onesided: Option<bool>,
    /// Whether the result is complex, rather than pairs of floats.
    pub return_complex: bool,
}

impl Default for StftOptions {
    fn default() -> Self {
        Self {
            hop_length: None,
            win_length: None,
            window: None,
            center: true,
            pad_mode: PadMode::Reflect,
            normalized: false,
            onesided: None,
            return_complex: true,
        }
    }
}

/// The options of [`istft`]. Those that [`StftOptions`] also has must be as they were there.
#[derive(Clone, Debug)]
pub struct IstftOptions {
    /// The distance from one frame to the next.
    pub hop_length: Option<usize>,
    /// The length of the window.
    pub win_length: Option<usize>,
    /// What each frame was multiplied by.
    pub window: Option<Tensor>,
    /// Whether the signal was padded.
    pub center: bool,
    /// Whether the frames were divided by the square root of `n_fft`.
    pub normalized: bool,
    /// Whether negative frequencies were left out. By default, the number of frequencies tells.
    pub onesided: Option<bool>,
    /// The length to cut or pad the signal to.
    pub length: Option<usize>,
    /// Whether the signal is complex.
    pub return_complex: bool,
}

impl Default for IstftOptions {
    fn default() -> Self {
        let StftOptions { hop_length, win_length, window, center, normalized, onesided, .. } =
            StftOptions::default();
        Self {
            hop_length,
            win_length,
            window,
            center,
            normalized,
            onesided,
            length: None,
            return_complex: false,
        }
    }
}

/// How a signal is cut into frames.
struct Frames {
    hop: usize,
    /// The window's own length.
    span: usize,
    /// Of length `n_fft`.
    window: Tensor,
    options: FftOptions,
}

impl Frames {
    fn new(
        input: &Tensor,
        n_fft: usize,
        [hop, span]: [Option<usize>; 2],
        window: Option<Tensor>,
        normalized: bool,
    ) -> Result<Self> {
        const OP: &str = "stft";
        let (hop, span) = (hop.unwrap_or(n_fft / 4), span.unwrap_or(n_fft));
        ensure!(hop > 0, Argument, OP, "the hop length must be positive");
        ensure!(
            (1..=n_fft).contains(&span),
            Argument,
            OP,
            "the window's length must be from 1 to the frame's {n_fft}, not {span}"
        );
        let window =
            window.map_or_else(|| Tensor::ones([span], (input.dtype().to_real(), input.device())), Ok)?;
        ensure!(
            window.shape() == [span],
            Shape,
            OP,
            "the window must have shape [{span}], not {:?}",
            window.shape()
        );
        input.check_same_device(OP, &window)?;
        let spare = isize::try_from(n_fft - span).unwrap_or(isize::MAX);
        let window =
            if spare == 0 { window } else { pad(&window, [spare / 2, spare - spare / 2], Pad::default())? };
        let norm = if normalized { Normalization::Ortho } else { Normalization::Backward };
        Ok(Self { hop, span, window, options: FftOptions { n: Some(n_fft), dim: -1, norm } })
    }
}

/// The transforms of overlapping frames of a signal or a batch of them, with shape `[..., frequencies, frames]`.
pub fn stft(input: &Tensor, n_fft: usize, options: StftOptions) -> Result<Tensor> {
    const OP: &str = "stft";
    let StftOptions {
        hop_length,
        win_length,
        window,
        center,
        pad_mode,
        normalized,
        onesided,
        return_complex,
    } = options;
    named(OP, || {
        Takes::Inexact.check(OP, input.dtype())?;
        let shape = input.shape();
        ensure!(
            matches!(shape.len(), 1 | 2),
            Shape,
            OP,
            "it takes a signal or a batch of them, not shape {shape:?}"
        );
        let Frames { hop, window, options, .. } =
            Frames::new(input, n_fft, [hop_length, win_length], window, normalized)?;
        let signal = match center {
            true => pad(input, [(n_fft / 2) as isize; 2], Pad { mode: pad_mode, value: None })?,
            false => input.clone(),
        };
        ensure!(
            n_fft <= signal.size(-1)?,
            Shape,
            OP,
            "a frame of {n_fft} does not fit a signal of shape {shape:?}"
        );
        let frames = (signal.unfold(-1, n_fft, hop)? * window)?;
        let onesided = onesided.unwrap_or(!frames.is_complex());
        ensure!(
            !(onesided && frames.is_complex()),
            Argument,
            OP,
            "a complex signal or window cannot be onesided"
        );
        let spectra = if onesided { rfft(&frames, options) } else { fft(&frames, options) }?.mt()?;
        if return_complex { Ok(spectra) } else { spectra.view_as_real() }
    })
}

/// The signal whose `stft` is nearest to `input`. The windows must cover every sample.
pub fn istft(input: &Tensor, n_fft: usize, options: IstftOptions) -> Result<Tensor> {
    const OP: &str = "istft";
    let IstftOptions { hop_length, win_length, window, center, normalized, onesided, length, return_complex } =
        options;
    named(OP, || {
        ensure!(input.is_complex(), DType, OP, "it takes complex numbers, not {}", input.dtype());
        let shape = input.shape();
        let fits = matches!(shape.len(), 2 | 3) && input.numel() > 0;
        ensure!(fits, Shape, OP, "it takes [frequencies, frames] or a batch of them, not shape {shape:?}");
        let Frames { hop, span, window, options } =
            Frames::new(input, n_fft, [hop_length, win_length], window, normalized)?;
        ensure!(hop <= span, Argument, OP, "windows of {span} that are {hop} apart leave gaps");
        let (bins, count) = (input.size(-2)?, input.size(-1)?);
        let onesided = onesided.unwrap_or(bins != n_fft);
        let expected = if onesided { n_fft / 2 + 1 } else { n_fft };
        ensure!(
            bins == expected,
            Shape,
            OP,
            "frames of {n_fft} need {expected} frequencies, but the shape is {shape:?}"
        );
        let consistent = if return_complex { !onesided } else { !window.is_complex() };
        ensure!(
            consistent,
            Argument,
            OP,
            "a complex signal cannot be onesided, and a complex window needs one"
        );

        let frames = if return_complex { ifft(&input.mt()?, options) } else { irfft(&input.mt()?, options) }?;
        let sums = overlap_add(&(frames * &window)?, hop)?;
        let weights = overlap_add(&window.square()?.expand([count, n_fft])?, hop)?;
        let (start, covered) = (if center { n_fft / 2 } else { 0 }, n_fft + hop * (count - 1));
        let length = length.unwrap_or(covered - 2 * start);
        let crop = |x: Tensor| x.narrow(-1, start as isize, length.min(covered - start));
        let weights = crop(weights)?;
        let cause = "the windows overlap too little to cover every sample; use a shorter hop, or center";
        resized(&(crop(sums)? / weights.provided(OP, &weights.abs()?.ge(1e-11)?, cause)?)?, length)
    })
}

/// Sums frames `[..., count, len]` that start `hop` apart. The result may end in zeros.
///
/// Cut into blocks of `hop`, block `j` of frame `t` lands on block `t + j`. Rows that are padded and then read as
/// one shorter each start one later than the last, which lines those up without a scatter.
fn overlap_add(frames: &Tensor, hop: usize) -> Result<Tensor> {
    let (batch, [count, len]) = frames.shape().split_last_chunk().expect("there are frames");
    let shaped = |x: Tensor, last: &[usize]| x.reshape([batch, last].concat());
    let blocks = len.div_ceil(hop);
    let grid = shaped(resized(frames, blocks * hop)?, &[*count, blocks, hop])?;
    // Either can be the rows, and the fewer there are, the less is padded.
    let (grid, rows) = if blocks < *count { (grid.transpose(-3, -2)?, blocks) } else { (grid, *count) };
    let width = (count + blocks - 1) * hop;
    let padded = pad(&grid, [0, 0, 0, rows as isize], Pad::default())?.flatten(-3, -1)?;
    shaped(padded.narrow(-1, 0, rows * width)?, &[rows, width])?.sum(-2)
}
