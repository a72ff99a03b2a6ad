//! Reading and writing with a subscript.

use smallvec::SmallVec;

use super::args::wrap_index;
use super::compaction::{Compaction, with_sizes};
use super::selection::{Pick, Selection};
use super::slicing::resolve_slice;
use super::{Index, IntoIndices, Operand};
use crate::error::{Result, TryVec, ensure, named};
use crate::kernel::Fold;
use crate::layout::{Layout, Shape, broadcast_shapes, check_shape};
use crate::{DType, Tensor};

/// A subscript whose plain entries have been applied.
struct Subscript {
    op: &'static str,
    view: Tensor,
    /// The shape of `view` with the dimensions of each mask merged into one.
    shape: Shape,
    /// For dimensions of `shape`: checked int32 indices, or a flattened mask.
    tensors: Vec<(usize, Tensor)>,
}

fn is_mask(tensor: &Tensor) -> bool {
    tensor.dtype() == DType::Bool
}

impl Subscript {
    fn new(op: &'static str, x: &Tensor, indices: Vec<Index>) -> Result<Self> {
        let indices = indices.into_iter().map(|index| index.parsed(op)).try_vec()?;
        let width = |index: &Index| match index {
            Index::NewAxis | Index::Ellipsis => 0,
            Index::Tensor(mask) if is_mask(mask) => mask.ndim(),
            _ => 1,
        };
        let used: usize = indices.iter().map(width).sum();
        ensure!(used <= x.ndim(), Index, op, "{used} indices are too many for shape {:?}", x.shape());
        ensure!(
            indices.iter().filter(|index| matches!(index, Index::Ellipsis)).count() <= 1,
            Index,
            op,
            "there can be only one \"...\""
        );

        // Where the view lies in the storage, and in `x` taken as row-major. As one step on the tape, its gradient
        // costs only its own size.
        let mut layouts = [x.layout().clone(), Layout::contiguous(x.shape())];
        let (mut shape, mut tensors) = (Shape::new(), Vec::new());
        // The next dimension of `x`, and of the view.
        let (mut own, mut dim) = (0, 0);
        for index in indices {
            let (taken, mut kept) =
                (if let Index::Ellipsis = index { x.ndim() - used } else { width(&index) }, None);
            let size = x.shape().get(own).copied().unwrap_or(1);
            match index {
                Index::At(index) => {
                    let at = wrap_index(op, index, own, size)?;
                    layouts.iter_mut().for_each(|layout| *layout = layout.slice(dim, at, 1, 1).remove(dim));
                    kept = Some(0);
                }
                Index::Slice { start, end, step } => {
                    ensure!(step != 0, Argument, op, "the step of a slice must not be zero");
                    let (first, count) = resolve_slice(size, start, end, step);
                    layouts.iter_mut().for_each(|layout| *layout = layout.slice(dim, first, count, step));
                }
                Index::NewAxis => {
                    for Layout { shape, strides, .. } in &mut layouts {
                        strides.insert(
                            dim,
                            shape.get(dim).map_or(1, |&size| strides[dim].saturating_mul(size as isize)),
                        );
                        shape.insert(dim, 1);
                        check_shape(op, shape)?;
                    }
                    kept = Some(1);
                }
                Index::Tensor(mask) if is_mask(&mask) => {
                    let covered = &x.shape()[own..own + taken];
                    ensure!(
                        mask.shape() == covered,
                        Shape,
                        op,
                        "a mask of shape {:?} does not fit dimensions of {covered:?}",
                        mask.shape()
                    );
                    x.check_same_device(op, &mask)?;
                    tensors.push((shape.len(), mask.frozen().flattened()?));
                    shape.push(mask.numel());
                    (dim, kept) = (dim + taken, Some(0));
                }
                Index::Tensor(indices) => {
                    x.check_same_device(op, &indices)?;
                    tensors.push((shape.len(), indices.checked_index(op, own, size, true)?));
                }
                Index::Ellipsis | Index::Text(_) => {}
            }
            let kept = kept.unwrap_or(taken);
            shape.extend_from_slice_copy(&layouts[0].shape[dim..dim + kept]);
            (own, dim) = (own + taken, dim + kept);
        }
        let [layout, part] = layouts;
        shape.extend_from_slice_copy(&layout.shape[dim..]);
        let view = match part == Layout::contiguous(x.shape()) {
            true => x.clone(),
            false => x.with_layout(layout).record("slice").part_of(x, || part).finish()?,
        };
        Ok(Self { op, view, shape, tensors })
    }

    fn masks(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors.iter().map(|(_, tensor)| tensor).filter(|tensor| is_mask(tensor))
    }

    /// The dimensions that no tensor indexes, and how many of them come before those of the tensors. As in
    /// PyTorch, tensors that are side by side keep their place, others go first, and a scalar counts as an integer.
    fn arrangement(&self) -> (Vec<usize>, usize) {
        let free: Vec<_> = (0..self.shape.len())
            .filter(|dim| self.tensors.iter().all(|(indexed, _)| indexed != dim))
            .collect();
        let mut places = self
            .tensors
            .iter()
            .filter(|(_, tensor)| tensor.ndim() > 0)
            .map(|(dim, _)| free.partition_point(|free| free < dim));
        let first = places.next().unwrap_or(0);
        let before = if places.all(|place| place == first) { first } else { 0 };
        (free, before)
    }

    /// The selection from a tensor of `shape`, with the next of `positions` standing for each mask.
    fn selection(&self, positions: Vec<Tensor>) -> Result<Selection> {
        let mut positions = positions.into_iter();
        let indices = self.tensors.iter().filter_map(|(dim, tensor)| {
            Some((*dim, if is_mask(tensor) { positions.next()? } else { tensor.clone() }))
        });
        let (indices, (free, before)): (Vec<_>, _) = (indices.collect(), self.arrangement());
        let common = indices
            .iter()
            .try_fold(Shape::new(), |all, (_, index)| broadcast_shapes(self.op, &all, index.shape()))?;
        let mut shape: Shape = free.iter().map(|&dim| self.shape[dim]).collect();
        shape.insert_from_slice_copy(before, &common);
        check_shape(self.op, &shape)?;
        let mut picks: SmallVec<_, _> = std::iter::repeat_n(Pick::Along(0), self.shape.len()).collect();
        for (place, &dim) in free.iter().enumerate() {
            picks[dim] = Pick::Along(if place < before { place } else { place + common.len() });
        }
        for (dim, index) in &indices {
            picks[*dim] = Pick::At(
                index.snapshot().reshaped(&[index.shape(), &vec![1; free.len() - before]].concat())?,
            );
        }
        Ok(Selection { shape, picks, distinct: self.tensors.len() == 1 && self.masks().count() == 1 })
    }

    fn read(&self, positions: Vec<Tensor>) -> Result<Tensor> {
        match self.tensors[..] {
            [] => self.view.reshaped(&self.shape),
            _ => self.view.reshaped(&self.shape)?.pick(self.op, self.selection(positions)?),
        }
    }

    /// A copy of the view with `values` stored in, or added to, the elements that are selected.
    fn written(&self, values: &Tensor, fold: Option<Fold>) -> Result<Tensor> {
        let base = self.view.reshaped(&self.shape)?;
        let written = if self.masks().next().is_some() {
            self.written_under_masks(&base, values, fold)?
        } else {
            let selection = self.selection(Vec::new())?;
            base.place(self.op, &selection, &fitted(values, &selection.shape)?, fold)?
        };
        written.reshaped(self.view.shape())
    }

    /// A write must not wait to learn how many elements a mask has. So it is made for as many as there
    /// could be, and those past the real count go to a spare copy of `base`.
    fn written_under_masks(&self, base: &Tensor, values: &Tensor, fold: Option<Fold>) -> Result<Tensor> {
        let (op, (free, before)) = (self.op, self.arrangement());
        let of_values =
            values.ndim().checked_sub(free.len() - before + 1).map_or(1, |dim| values.shape()[dim]);
        if let ([(dim, mask)], 1) = (&self.tensors[..], of_values) {
            let values = if values.ndim() == 0 { values.clone() } else { fitted(values, &self.shape)? };
            return mask
                .lying_along(*dim, base.ndim())?
                .choose(if fold.is_some() { base + values } else { Ok(values) }, base);
        }
        let others = self
            .tensors
            .iter()
            .filter(|(_, tensor)| !is_mask(tensor))
            .filter_map(|(_, index)| index.shape().last().copied());
        let of_indices = others.fold(1, |len, own| if len == 1 { own } else { len });
        let fixed = [of_indices, of_values].into_iter().find(|&len| len != 1);
        let most = fixed.unwrap_or_else(|| self.masks().map(Tensor::numel).max().unwrap_or(0));

        let found = self.masks().map(Compaction::new).try_vec()?;
        let counts = found.iter().map(Compaction::count).try_vec()?;
        let total = counts
            .iter()
            .try_fold(counts[0].constant(of_indices), |total, count| total.eq(1)?.choose(count, total))?;
        let mut agree = fixed.map_or_else(|| total.ge(0), |len| total.eq(len))?;
        let (slots, mut positions) = (Tensor::coordinate(base.device(), &[most], 0), Vec::new());
        for (found, count) in found.iter().zip(&counts) {
            agree = (agree & (count.eq(&total)? | count.eq(1)))?;
            positions.push(found.positions(most)?.pick_along(
                op,
                0,
                &count.eq(1)?.choose(0, &slots)?,
                false,
            )?);
        }
        let mut selection = self.selection(positions)?;
        let values = fitted(values, &selection.shape)?;
        let written = if base.numel() == 0 {
            base.copy()?
        } else {
            let spare = slots.ge(total)?.to(DType::Int32)?.lying_along(0, free.len() - before + 1)?;
            selection.picks.insert(0, Pick::At(spare.snapshot()));
            base.unsqueeze(0)?
                .broadcast_to([&[2], base.shape()].concat())?
                .place(op, &selection, &values, fold)?
                .select(0, 0)?
                .copy()?
        };
        written.provided(
            op,
            &agree,
            "a mask does not have as many true elements as there are values or other indices",
        )
    }

    fn write(&self, values: Operand, fold: Option<Fold>) -> Result<()> {
        let (op, view) = (self.op, &self.view);
        let values = values.for_storing_in(op, view)?;
        if self.tensors.is_empty() && fold.is_none() {
            let fitted = fitted(&values, view.shape())?;
            drop(values);
            return view.overwrite(op, fitted.into()).map(drop);
        }
        if self.masks().next().is_none() {
            let selection = self.selection(Vec::new())?;
            return view.place_(op, &selection, &fitted(&values, &selection.shape)?, fold).map(drop);
        }
        view.assign(op, self.written(&values, fold)?).map(drop)
    }
}

/// `values` broadcast to `shape`, after dropping any extra leading dimensions of size one.
fn fitted(values: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let extra = values
        .shape()
        .iter()
        .take(values.ndim().saturating_sub(shape.len()))
        .take_while(|&&size| size == 1)
        .count();
    values.reshaped(&values.shape()[extra..])?.broadcast_to(shape)
}

fn tensor_indices(indices: &[Tensor]) -> Vec<Index> {
    indices.iter().map(Index::from).collect()
}

impl Tensor {
    /// Reads with a subscript, as `x[...]` does in Python. Integers and slices give a view, and index tensors
    /// and masks a copy.
    ///
    /// ```
    /// use tenrec::{Index::NewAxis, Tensor};
    ///
    /// let x = Tensor::arange(0, 12, 1, ())?.reshape([3, 4])?;
    /// assert_eq!(x.get((-1, "::-2"))?.to_vec::<i64>()?, [11, 9]);
    /// assert_eq!(x.get((1.., NewAxis, ..2))?.shape(), [2, 1, 2]);
    /// assert_eq!(x.get(x.gt(9)?)?.to_vec::<i64>()?, [10, 11]);
    /// # Ok::<(), tenrec::Error>(())
    /// ```
    ///
    /// # Errors
    /// A mask makes it block, so in wasm that is an error, and needs [`Tensor::get_async`].
    pub fn get(&self, indices: impl IntoIndices) -> Result<Self> {
        let subscript = named("get", || Subscript::new("get", self, indices.into_indices()))?;
        if subscript.masks().next().is_none() {
            return named("get", || subscript.read(Vec::new()));
        }
        #[cfg(target_family = "wasm")]
        return Err(crate::error::error!(
            Argument,
            "get",
            "a mask needs get_async, because a browser cannot block"
        ));
        #[cfg(not(target_family = "wasm"))]
        pollster::block_on(read_when_counted(Ok(subscript)))
    }

    /// [`Tensor::get`] without blocking.
    pub fn get_async(&self, indices: Vec<Index>) -> impl Future<Output = Result<Self>> + use<> {
        read_when_counted(Subscript::new("get", self, indices))
    }

    /// Writes with a subscript, as `x[...] = value` does in Python. Of values that meet, the last wins.
    pub fn set<'a>(&self, indices: impl IntoIndices, value: impl Into<Operand<'a>>) -> Result<Self> {
        let (indices, value) = (indices.into_indices(), value.into());
        named("set", || match &indices[..] {
            [Index::Tensor(mask)]
                if is_mask(mask) && mask.shape() == self.shape() && value.scalar().is_some() =>
            {
                self.masked_fill_(mask, value)
            }
            _ => Subscript::new("set", self, indices)?.write(value, None).map(|()| self.clone()),
        })
    }

    /// A copy with `values` stored at, or added to, the elements that `indices` name in the leading dimensions.
    pub fn index_put(&self, indices: &[Self], values: &Self, accumulate: bool) -> Result<Self> {
        const OP: &str = "index_put";
        self.check_alike(OP, values)?;
        named(OP, || {
            Subscript::new(OP, self, tensor_indices(indices))?
                .written(values, accumulate.then_some(Fold::Sum))
        })
    }

    /// [`Tensor::index_put`] in place. It returns this tensor.
    pub fn index_put_(&self, indices: &[Self], values: &Self, accumulate: bool) -> Result<Self> {
        const OP: &str = "index_put_";
        self.check_alike(OP, values)?;
        named(OP, || {
            Subscript::new(OP, self, tensor_indices(indices))?
                .write(values.into(), accumulate.then_some(Fold::Sum))
        })?;
        Ok(self.clone())
    }
}

fn read_when_counted(subscript: Result<Subscript>) -> impl Future<Output = Result<Tensor>> {
    let start = subscript.and_then(|subscript| {
        let found = subscript.masks().map(Compaction::new).try_vec()?;
        let view =
            if subscript.tensors.is_empty() { subscript.view.clone() } else { subscript.view.frozen() };
        Ok((found.iter().map(Compaction::count).try_vec()?, move |counts: &[i64]| {
            let positions = found.iter().zip(counts).map(|(found, &count)| found.positions(count as usize));
            Subscript { view, ..subscript }.read(positions.try_vec()?)
        }))
    });
    with_sizes("get", start)
}
