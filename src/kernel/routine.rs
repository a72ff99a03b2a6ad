//! The few things that a lane can do with an expression's values.

use std::ops::Range;

use super::fft::Fft;
use super::linalg::Linalg;
use super::{Fold, Product, Window};
use crate::DType;
use crate::layout::{Layout, Shape};

/// An expression's row-major positions, seen as `[outer, len, inner]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}

/// Each row of `len`, less its mean if `centred`, over the root of `eps` plus the mean square of that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Norm {
    pub len: usize,
    pub centred: bool,
    pub eps: f64,
}

/// `softmax(scale * query keyᵀ + mask) value`, for operands in that order. Each is `[batch, heads, rows, columns]`,
/// and neighbouring heads of the query may share one of the key and the value. A row that is all masked gives zeros.
#[derive(Clone, Debug)]
pub(crate) struct Attention {
    pub query: Layout,
    pub key: Layout,
    pub value: Layout,
    /// Floats to add, or bools that are true for the keys to keep.
    pub mask: Option<(Layout, DType)>,
    /// Whether each query sees only the keys up to its own position.
    pub causal: bool,
    pub scale: f64,
    /// Where the result goes in the output.
    pub result: Layout,
}

/// Outputs are row-major. *Operands* are the buffers that a routine reads besides the expression's inputs.
#[derive(Clone, Debug)]
pub(crate) enum Routine {
    /// Stores each result in an output of its own.
    Map,
    /// Stores the result in part of an existing output, where an access of the expression points.
    Write { access: u16 },
    /// Like `Map`, with the expression as the epilogue of a product of the operands.
    Product(Box<Product>),
    /// Folds the axis away.
    Reduce(Fold, Axis),
    /// Gives the running fold along the axis.
    Scan(Fold, Axis),
    /// The softmax, or its logarithm, of each row of `len`.
    Softmax { len: usize, log: bool },
    /// Normalises each row, then multiplies it by the first operand and adds the second, where there are such.
    Norm(Norm),
    /// From the gradient of normalised rows, that of the operand's rows, which they came from.
    NormGradient(Norm),
    /// The greatest element of each window of each plane and, if there is a second output, its int32 position
    /// in the plane: that of the last NaN, or else of the first among equals.
    MaxPool(Box<Window>),
    /// The reverse: zeros, with each element added at the position that the operand gives.
    Unpool(Box<Window>),
    /// It reads its operands alone, and takes its dtype from the expression.
    Attention(Box<Attention>),
    /// Sorts each row of `len` integer keys of 32 or 64 bits stably, and gives the int32 positions that end in `window`.
    Sort { len: usize, window: Range<usize> },
    /// For each such key, the int64 count of those in its row of the operand that are less, or with `right`
    /// not greater. The operand has sorted rows of `len`, and each `per_row` keys share one.
    Search { len: usize, per_row: usize, right: bool },
    /// Gives the int64 coordinates in `shape` of the first `count` int32 flags that are one rather than zero, a
    /// row each. If there are fewer, the other rows are zeros.
    Compact { shape: Shape, count: usize },
    /// For each int32 address, copies `run` elements of the operand from there. Addresses are held to at
    /// most `last`: a bad index is reported apart, and must not stray meanwhile.
    Take { run: usize, last: usize, dtype: DType },
    /// The reverse: each `run` values go into an existing output at the operand's next address. Runs that
    /// collide coincide, and are folded, or else the last wins. `distinct` promises that none do.
    Put { run: usize, last: usize, fold: Option<Fold>, distinct: bool },
    /// Factorises or solves a batch of matrices.
    Linalg(Linalg),
    /// Transforms each row.
    Fft(Fft),
}

impl Routine {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::Write { .. } => "write",
            Self::Product(product) => product.name(),
            Self::Reduce(..) => "reduce",
            Self::Scan(..) => "scan",
            Self::Softmax { .. } => "softmax",
            Self::Norm(_) => "norm",
            Self::NormGradient(_) => "norm_gradient",
            Self::MaxPool(_) => "max_pool",
            Self::Unpool(_) => "unpool",
            Self::Attention(_) => "attention",
            Self::Sort { .. } => "sort",
            Self::Search { .. } => "search",
            Self::Compact { .. } => "compact",
            Self::Take { .. } => "take",
            Self::Put { .. } => "put",
            Self::Linalg(task) => task.name(),
            Self::Fft(task) => task.name(),
        }
    }
}
