//! Diagonals and triangles.

use super::args::wrap_dim;
use crate::engine::View;
use crate::error::{Result, ensure, error, named};
use crate::kernel::{Fold, Op};
use crate::layout::{Layout, Shape, check_shape};
use crate::{DType, Tensor};

/// Which diagonal of which matrices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Diagonal {
    /// How far above the main diagonal it is.
    pub offset: isize,
    /// The dimension of the rows: by default 0 for `diagonal`, and -2 for `diag_embed`.
    pub dim1: Option<isize>,
    /// The dimension of the columns: by default 1 for `diagonal`, and -1 for `diag_embed`.
    pub dim2: Option<isize>,
}

impl From<isize> for Diagonal {
    fn from(offset: isize) -> Self {
        Self { offset, ..Self::default() }
    }
}

impl Diagonal {
    fn dims(self, op: &'static str, defaults: [isize; 2], rank: usize) -> Result<[usize; 2]> {
        let dims = [
            wrap_dim(op, self.dim1.unwrap_or(defaults[0]), rank)?,
            wrap_dim(op, self.dim2.unwrap_or(defaults[1]), rank)?,
        ];
        ensure!(dims[0] != dims[1], Dimension, op, "the rows and the columns are both dimension {}", dims[0]);
        Ok(dims)
    }

    /// The diagonal of a layout, as its last dimension.
    fn of(self, layout: &Layout, [rows, columns]: [usize; 2]) -> Layout {
        let (top, left) = (self.offset.min(0).unsigned_abs(), self.offset.max(0).unsigned_abs());
        let len = layout.shape[rows].saturating_sub(top).min(layout.shape[columns].saturating_sub(left));
        let corner = layout.slice(rows, top, len, 1).slice(columns, left, len, 1);
        let mut diagonal = corner.remove(rows.max(columns)).remove(rows.min(columns));
        diagonal.shape.push(len);
        diagonal.strides.push(if len > 1 { layout.strides[rows] + layout.strides[columns] } else { 1 });
        diagonal
    }
}

impl Tensor {
    /// A view of a diagonal, as the last dimension.
    pub fn diagonal(&self, which: impl Into<Diagonal>) -> Result<Self> {
        let which = which.into();
        let dims = which.dims("diagonal", [0, 1], self.ndim())?;
        self.part("diagonal", |layout| which.of(layout, dims))
    }

    /// Matrices of zeros with the last dimension of `input` on a diagonal.
    pub fn diag_embed(&self, which: impl Into<Diagonal>) -> Result<Self> {
        const OP: &str = "diag_embed";
        let (which, last) = (which.into(), self.real_dim(OP, -1)?);
        let dims = which.dims(OP, [-2, -1], self.ndim() + 1)?;
        let (mut shape, side) = (
            Shape::from(&self.shape()[..last]),
            self.shape()[last].saturating_add(which.offset.unsigned_abs()),
        );
        shape.insert(dims[0].min(dims[1]), side);
        shape.insert(dims[0].max(dims[1]), side);
        check_shape(OP, &shape)?;
        named(OP, || self.embed(&which.of(&Layout::contiguous(&shape), dims), &shape))
    }

    /// A matrix with a vector on a diagonal, or a copy of a matrix's diagonal.
    pub fn diag(&self, diagonal: isize) -> Result<Self> {
        ensure!(
            matches!(self.ndim(), 1 | 2),
            Shape,
            "diag",
            "shape {:?} is neither a vector nor a matrix",
            self.shape()
        );
        named("diag", || {
            if self.ndim() == 1 { self.diag_embed(diagonal) } else { self.diagonal(diagonal)?.copy() }
        })
    }

    /// The sum of a matrix's diagonal.
    pub fn trace(&self) -> Result<Self> {
        self.check_rank("trace", "the input", 2)?;
        let diagonal = |layout: &Layout| Diagonal::default().of(layout, [0, 1]);
        let (sum, shape) = (
            View { value: self.value(), layout: diagonal(self.layout()) }.reduce(Fold::Sum, &[true])?,
            [self.shape()[0], self.shape()[1]],
        );
        Self::new(View { layout: Layout::default(), ..sum })
            .to(self.sum_dtype())?
            .record("trace")
            .wrt(self, [], move |g, []| {
                let place = diagonal(&Layout::contiguous(&shape));
                g.broadcast_to(&place.shape)?.embed(&place, &shape)
            })
            .finish()
    }

    /// Each matrix with zeros above the given diagonal.
    pub fn tril(&self, diagonal: isize) -> Result<Self> {
        self.triangle("tril", diagonal, true)
    }

    /// Each matrix with zeros below the given diagonal.
    pub fn triu(&self, diagonal: isize) -> Result<Self> {
        self.triangle("triu", diagonal, false)
    }

    fn triangle(&self, op: &'static str, diagonal: isize, lower: bool) -> Result<Self> {
        let &[.., rows, columns] = self.shape() else {
            return Err(error!(Shape, op, "shape {:?} has no matrices", self.shape()));
        };
        // A large column-major matrix is best walked in its own order.
        if matches!(self.stride(), &[.., 1, across] if across > 1) && self.numel() > 1 << 16 {
            return self.mt()?.triangle(op, diagonal.saturating_neg(), !lower)?.mt();
        }
        // Each element's diagonal, counted from the bottom left, is an address in a layout that steps back along the rows.
        let mut layout = Layout {
            shape: [rows, columns][..].into(),
            strides: [-1, 1][..].into(),
            offset: rows.saturating_sub(1),
        };
        layout = layout.broadcast_to(self.shape());
        let diagonals = Self::new(View::addresses(self.device(), rows + columns, layout));
        let edge =
            diagonals.constant(diagonal.clamp(-(rows as isize), columns as isize) + (rows as isize - 1));
        Self::primitive(Op::Le, if lower { [&diagonals, &edge] } else { [&edge, &diagonals] }, DType::Bool)?
            .choose(self, false)
    }
}

super::in_place!(tril_ = tril(diagonal: isize), triu_ = triu(diagonal: isize));
