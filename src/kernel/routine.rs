//! The few things that a lane can do with an expression's values.

use std::ops::Range;

use super::Fold;
use super::fft::Fft;
use super::linalg::Linalg;
use crate::DType;
use crate::layout::{Layout, Shape};

/// An expression's row-major positions, seen as `[outer, len, inner]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}

/// `[.., m, k]` times `[.., k, n]`. Both layouts have the same leading dimensions.
#[derive(Clone, Debug)]
pub(crate) struct Matmul {
    pub a: Layout,
    pub b: Layout,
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

/// Outputs are row-major. *Operands* are the buffers that a routine reads besides the expression's inputs.
#[derive(Clone, Debug)]
pub(crate) enum Routine {
    /// Stores each result in an output of its own.
    Map,
    /// Stores the result in part of an existing output, where an access of the expression points.
    Write { access: u16 },
    /// Like `Map`, with the expression as the epilogue of the product of two operands.
    Matmul(Box<Matmul>),
    /// Folds the axis away.
    Reduce(Fold, Axis),
    /// Gives the running fold along the axis.
    Scan(Fold, Axis),
    /// The softmax, or its logarithm, of each row of `len`.
    Softmax { len: usize, log: bool },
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
            Self::Matmul(_) => "matmul",
            Self::Reduce(..) => "reduce",
            Self::Scan(..) => "scan",
            Self::Softmax { .. } => "softmax",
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
