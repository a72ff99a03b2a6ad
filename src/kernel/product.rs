//! Sums of products, which wait to take the elementwise work after them as an epilogue.

use super::Window;
use crate::DType;
use crate::layout::Layout;

#[derive(Clone, Debug)]
pub(crate) enum Product {
    Matmul(Matmul),
    Convolution(Convolution),
    Quantized(Quantized),
}

impl Product {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Matmul(_) => "matmul",
            Self::Convolution(_) => "convolution",
            Self::Quantized(_) => "quantized",
        }
    }

    pub fn dtype(&self) -> DType {
        match self {
            Self::Matmul(Matmul { dtype, .. }) | Self::Convolution(Convolution { dtype, .. }) => *dtype,
            Self::Quantized(_) => DType::Float32,
        }
    }

    pub fn operands(&self) -> usize {
        if let Self::Quantized(_) = self { 3 } else { 2 }
    }
}

/// `[.., m, k]` times `[.., k, n]`. Both layouts have the same leading dimensions.
#[derive(Clone, Debug)]
pub(crate) struct Matmul {
    pub a: Layout,
    pub b: Layout,
    /// How `a` and `b` are stored: as `dtype`, or on the GPU as halves that widen to it.
    pub stored: [DType; 2],
    pub dtype: DType,
}

impl Matmul {
    pub fn batch_shape(&self) -> &[usize] {
        &self.a.shape[..self.a.rank() - 2]
    }

    /// The number of matrices, then m, k and n.
    pub fn sizes(&self) -> [usize; 4] {
        let last = self.a.rank() - 1;
        [self.batch_shape().iter().product(), self.a.shape[last - 1], self.a.shape[last], self.b.shape[last]]
    }
}

/// For each group, the filters times the patches of the images. The operands come in that order.
#[derive(Clone, Debug)]
pub(crate) struct Convolution {
    /// `[groups, filters, channels × taps]`.
    pub filters: Layout,
    /// Where each row-major plane starts, as `[images, groups, channels]`. No stride is negative.
    pub planes: Layout,
    pub window: Window,
    /// Whether this is the gradient of some filters, with another convolution's images as its channels.
    /// The result is then `[groups, filters, images, places]`, and otherwise `[images, groups, filters, places]`.
    pub of_filters: bool,
    pub dtype: DType,
}

impl Convolution {
    /// The images, the groups, and each group's channels and filters.
    pub fn sizes(&self) -> [usize; 4] {
        [self.planes.shape[0], self.planes.shape[1], self.planes.shape[2], self.filters.shape[1]]
    }

    /// The steps in the result from one image, group and filter to the next.
    pub fn steps(&self) -> [usize; 3] {
        let ([images, groups, _, filters], places) = (self.sizes(), self.window.places());
        match self.of_filters {
            true => [places, filters * images * places, images * places],
            false => [groups * filters * places, filters * places, places],
        }
    }
}

/// A float32 `[m, k]` times `[k, n]` of small signed integers, each [`Quantized::GROUP`] of a column with a scale.
///
/// The second operand is int32 words, `n` to a row, each holding the next few of its column from the low
/// bits up. The third is the float32 scales, `n` to a row. Both are padded to whole groups.
#[derive(Clone, Debug)]
pub(crate) struct Quantized {
    pub a: Layout,
    pub n: usize,
    pub bits: usize,
}

impl Quantized {
    pub const GROUP: usize = 32;
}
