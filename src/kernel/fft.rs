//! What a lane is asked for by `tenrec::fft`.

/// What a row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Real,
    Complex,
    /// The first half of complex numbers whose second half is its conjugate mirror image.
    Half,
}

impl Form {
    /// The elements in a row, for a transform of `len` points.
    pub fn width(self, len: usize) -> usize {
        if self == Self::Half { len / 2 + 1 } else { len }
    }
}

/// The discrete Fourier transform of each row. Only a real row gives a half, and a half gives a real row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fft {
    pub len: usize,
    /// On a GPU, a real row is cast to complex in the expression.
    pub from: Form,
    pub to: Form,
    /// Whether the exponent is positive.
    pub inverse: bool,
    /// What the results are multiplied by.
    pub scale: f64,
}

impl Fft {
    /// A GPU takes lengths with no greater prime factor than this.
    pub const MAX_GPU_PRIME: usize = 61;

    pub fn name(&self) -> &'static str {
        "fft"
    }

    /// The prime factors of its length in rising order, if none is past `MAX_GPU_PRIME`.
    pub fn small_factors(&self) -> Option<Vec<usize>> {
        let (mut rest, mut factors) = (self.len, Vec::new());
        for factor in 2..=Self::MAX_GPU_PRIME {
            while rest.is_multiple_of(factor) {
                rest /= factor;
                factors.push(factor);
            }
        }
        (rest == 1).then_some(factors)
    }
}
