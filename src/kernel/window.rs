//! Windows that slide over up to three dimensions, for convolution and pooling.

/// How a window slides along one dimension. At place `p`, tap `k` reads `p * stride + k * dilation - padding`,
/// which may lie outside the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slide {
    pub input: usize,
    pub places: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: isize,
}

impl Slide {
    /// A dimension that is not there.
    pub const NONE: Self = Self { input: 1, places: 1, taps: 1, stride: 1, dilation: 1, padding: 0 };

    /// The distance that one window covers.
    pub fn span(self) -> usize {
        (self.taps - 1) * self.dilation + 1
    }

    /// The distance that all the windows cover.
    pub fn reach(self) -> usize {
        (self.places - 1) * self.stride + self.span()
    }
}

/// Depth, height and width. Fewer dimensions are the last ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window(pub [Slide; 3]);

impl Window {
    pub fn new(slides: &[Slide]) -> Self {
        let mut all = [Slide::NONE; 3];
        all[3 - slides.len()..].copy_from_slice(slides);
        Self(all)
    }

    /// The same reads, with the taps as places and the places as taps.
    pub fn swapped(self) -> Self {
        Self(self.0.map(|own| Slide {
            places: own.taps,
            taps: own.places,
            stride: own.dilation,
            dilation: own.stride,
            ..own
        }))
    }

    /// The elements of one plane of the input.
    pub fn plane(&self) -> usize {
        self.0.iter().map(|slide| slide.input).product()
    }

    pub fn places(&self) -> usize {
        self.0.iter().map(|slide| slide.places).product()
    }

    pub fn taps(&self) -> usize {
        self.0.iter().map(|slide| slide.taps).product()
    }
}
