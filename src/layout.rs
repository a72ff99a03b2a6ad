//! Where a tensor's elements sit in its storage: a shape, strides and an offset.

use smallvec::SmallVec;

use crate::error::{Result, ensure};

/// The most dimensions that a tensor may have.
pub const MAX_RANK: usize = 64;
/// The most elements that a tensor may have. Kernels address elements with 32 bits.
pub const MAX_ELEMENTS: usize = i32::MAX as usize;

pub(crate) type Shape = SmallVec<usize, 4>;
pub(crate) type Strides = SmallVec<isize, 4>;
/// A list of dimensions.
pub(crate) type Order = SmallVec<usize, 4>;

/// Refuses a shape past the limits, and otherwise gives its number of elements.
pub(crate) fn check_shape(op: &'static str, shape: &[usize]) -> Result<usize> {
    ensure!(
        shape.len() <= MAX_RANK,
        Limit,
        op,
        "{} dimensions are past the limit of {MAX_RANK}",
        shape.len()
    );
    check_span(op, shape)
}

/// Like `check_shape`, for a step within an operation, which may have more dimensions than a result.
pub(crate) fn check_span(op: &'static str, shape: &[usize]) -> Result<usize> {
    // Empty dimensions count as one, so that the strides of an empty tensor cannot overflow either.
    let span = shape.iter().try_fold(1usize, |span, &size| span.checked_mul(size.max(1)));
    let within = span.is_some_and(|span| span <= MAX_ELEMENTS);
    ensure!(within, Limit, op, "shape {shape:?} is past the limit of {MAX_ELEMENTS} elements");
    Ok(shape.iter().product())
}

/// The shape that `a` and `b` broadcast to.
pub(crate) fn broadcast_shapes(op: &'static str, a: &[usize], b: &[usize]) -> Result<Shape> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = Shape::from(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(
            *size == other || *size == 1 || other == 1,
            Shape,
            op,
            "shapes {a:?} and {b:?} do not broadcast"
        );
        if *size == 1 {
            *size = other;
        }
    }
    check_shape(op, &shape)?;
    Ok(shape)
}

/// The permutation that undoes `order`.
pub(crate) fn inverse(order: &[usize]) -> Order {
    let mut inverse: Order = std::iter::repeat_n(0, order.len()).collect();
    order.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
    inverse
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub strides: Strides,
    pub offset: usize,
}

/// A copy of a list. SmallVec's own ways loop or call `memcpy`, which shows on the path of a tiny operation.
#[inline(always)]
fn list<T: Copy + Default>(items: &[T]) -> SmallVec<T, 4> {
    let at = |index: usize| items.get(index).copied().unwrap_or_default();
    if items.len() <= 4 {
        SmallVec::inline_with_length([at(0), at(1), at(2), at(3)], items.len())
    } else {
        items.into()
    }
}

#[inline(always)]
fn zeros(rank: usize) -> Strides {
    if rank <= 4 { list(&[0; 4][..rank]) } else { std::iter::repeat_n(0, rank).collect() }
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: list(&self.shape), strides: list(&self.strides), offset: self.offset }
    }
}

impl Layout {
    /// Row-major, from the start of the storage.
    #[inline]
    pub fn contiguous(shape: &[usize]) -> Self {
        let mut strides = zeros(shape.len());
        let mut step = 1isize;
        for (stride, &size) in strides.iter_mut().zip(shape).rev() {
            (*stride, step) = (step, step.wrapping_mul(size.max(1) as isize));
        }
        Self { shape: list(shape), strides, offset: 0 }
    }

    /// Without gaps, with the dimensions in `order` from slowest to fastest.
    pub fn ordered(shape: &[usize], order: &[usize]) -> Self {
        Self::contiguous(&order.iter().map(|&dim| shape[dim]).collect::<Shape>()).permute(&inverse(order))
    }

    /// Without gaps, in `order` if there is one and otherwise row-major.
    pub fn packed(shape: &[usize], order: Option<&Order>) -> Self {
        order.map_or_else(|| Self::contiguous(shape), |order| Self::ordered(shape, order))
    }

    /// Permuted to `order`, if there is one.
    pub fn walked_in(self, order: Option<&Order>) -> Self {
        order.map(|order| self.permute(order)).unwrap_or(self)
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn numel(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size and stride of each dimension.
    pub fn dims(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + Clone {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// The number of elements, if they are adjacent and in row-major order.
    #[inline]
    pub fn adjacent(&self) -> Option<usize> {
        self.dims().rev().try_fold(1, |count, (size, stride)| {
            (size == 1 || stride == count as isize).then_some(count * size)
        })
    }

    pub fn is_contiguous(&self) -> bool {
        self.adjacent().is_some() || self.numel() == 0
    }

    /// Whether it reads a storage of `len` elements whole and in order.
    pub fn is_identity(&self, len: usize) -> bool {
        self.numel() == len && self.is_contiguous() && (self.offset == 0 || len == 0)
    }

    /// Whether it reaches each of a storage's `len` elements exactly once, by forward steps.
    pub fn covers(&self, len: usize) -> bool {
        self.numel() == len && (len == 0 || (self.offset == 0 && self.is_dense()))
    }

    /// Whether its elements are adjacent, in some order of the dimensions and by forward steps.
    pub fn is_dense(&self) -> bool {
        let (mut span, count) = (1, self.numel());
        while span < count {
            match self.dims().find(|&(size, stride)| size > 1 && stride == span as isize) {
                Some((size, _)) => span *= size,
                None => return false,
            }
        }
        true
    }

    /// Whether some dimension repeats one element.
    pub fn is_broadcast(&self) -> bool {
        self.dims().any(|(size, stride)| size > 1 && stride == 0)
    }

    /// Whether two positions might be the same element. Layouts that only interleave also count.
    pub fn may_overlap(&self) -> bool {
        let mut reach = 0;
        self.numel() > 0
            && self.permute(&self.order()).dims().rev().any(|(size, stride)| {
                let overlaps = size > 1 && stride.unsigned_abs() <= reach;
                reach += (size - 1) * stride.unsigned_abs();
                overlaps
            })
    }

    /// The dimensions from slowest to fastest in memory. Those that do not move keep their place.
    pub fn order(&self) -> Order {
        if self.adjacent().is_some() {
            return (0..self.rank()).collect();
        }
        let moves = |&dim: &usize| self.shape[dim] > 1 && self.strides[dim] != 0;
        let mut moving: Order = (0..self.rank()).filter(moves).collect();
        moving.sort_by_key(|&dim| self.strides[dim].unsigned_abs());
        (0..self.rank()).map(|dim| if moves(&dim) { moving.pop().unwrap_or(dim) } else { dim }).collect()
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        Self {
            shape: order.iter().map(|&dim| self.shape[dim]).collect(),
            strides: order.iter().map(|&dim| self.strides[dim]).collect(),
            offset: self.offset,
        }
    }

    /// Repeats dimensions of size one, and adds leading ones, to reach a compatible `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        let mut strides = zeros(shape.len());
        for ((stride, &size), (own_size, own)) in strides.iter_mut().zip(shape).rev().zip(self.dims().rev()) {
            *stride = if own_size == size { own } else { 0 };
        }
        Self { shape: list(shape), strides, offset: self.offset }
    }

    /// The layout with each repeating dimension cut to size one.
    pub fn unbroadcast(&self) -> Self {
        let shape = self.dims().map(|(size, stride)| if stride == 0 { size.min(1) } else { size }).collect();
        Self { shape, ..self.clone() }
    }

    /// The pair that each element is in, counted in pairs, if every step is even.
    pub fn halved(&self) -> Option<Self> {
        let even = self.numel() == 0 || self.dims().all(|(size, stride)| size == 1 || stride % 2 == 0);
        let strides = self.strides.iter().map(|stride| stride / 2).collect();
        even.then(|| Self { shape: self.shape.clone(), strides, offset: self.offset / 2 })
    }

    /// Takes `len` positions of `dim`, `step` apart, from `start`.
    pub fn slice(&self, dim: usize, start: usize, len: usize, step: isize) -> Self {
        let mut layout = self.clone();
        layout.shape[dim] = len;
        if len > 0 {
            layout.offset = self.offset.wrapping_add_signed(start as isize * self.strides[dim]);
        }
        if len > 1 {
            layout.strides[dim] *= step;
        }
        layout
    }

    /// Drops `dim`, keeping its first position.
    pub fn remove(mut self, dim: usize) -> Self {
        self.shape.remove(dim);
        self.strides.remove(dim);
        self
    }

    /// The same elements in the same order with another shape, if strides can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        if self.adjacent().is_some() {
            return Some(Self { offset: self.offset, ..Self::contiguous(shape) });
        }
        let mut layout = self.compose(&Self::contiguous(shape))?;
        // A dimension of size one may have any stride; this gives it PyTorch's.
        let mut next = 1;
        for (stride, &size) in layout.strides.iter_mut().zip(shape).rev() {
            if size == 1 {
                *stride = next;
            }
            next = *stride * size as isize;
        }
        Some(layout)
    }

    /// Where `view` lands, when it indexes this layout's elements in row-major order. There is no such
    /// layout if a step of `view` would carry from one of these dimensions into the next.
    pub fn compose(&self, view: &Self) -> Option<Self> {
        if self.is_contiguous() || view.numel() == 0 {
            return Some(Self { offset: self.offset + view.offset, ..view.clone() });
        }
        if self.strides.iter().all(|&stride| stride == 0) && self.shape == view.shape {
            return Some(self.clone());
        }
        let mut merged: SmallVec<(usize, isize), 4> = SmallVec::new();
        for (size, stride) in self.dims().rev().filter(|&(size, _)| size > 1) {
            match merged.last_mut() {
                Some((inner, step)) if *inner as isize * *step == stride => *inner *= size,
                _ => merged.push((size, stride)),
            }
        }
        // Each merged dimension is one digit of a row-major position.
        let mut layout = Self {
            strides: std::iter::repeat_n(0, view.rank()).collect(),
            offset: self.offset,
            ..view.clone()
        };
        let mut place = 1;
        for (size, stride) in merged {
            let digit = |position: usize| (position / place % size) as isize;
            let (mut least, mut greatest) = (digit(view.offset), digit(view.offset));
            layout.offset = layout.offset.wrapping_add_signed(least * stride);
            for (composed, (count, step)) in layout.strides.iter_mut().zip(view.dims()) {
                let moved = if count > 1 { digit(step.unsigned_abs()) * step.signum() } else { 0 };
                *composed += moved * stride;
                *if moved < 0 { &mut least } else { &mut greatest } += moved * (count as isize - 1);
            }
            if least < 0 || greatest >= size as isize {
                return None;
            }
            place *= size;
        }
        Some(layout)
    }
}
