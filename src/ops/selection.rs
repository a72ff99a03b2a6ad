//! Reads and writes at positions that tensors give. Every kind of indexing comes down to a [`Selection`].

use smallvec::SmallVec;

use crate::engine::{Cell, View};
use crate::error::Result;
use crate::kernel::{Fold, Op};
use crate::layout::{Layout, Shape};
use crate::{DType, Device, Tensor};

/// How one dimension of the indexed tensor is chosen.
#[derive(Clone)]
pub(super) enum Pick {
    /// By the selection's own position in this dimension of it.
    Along(usize),
    /// By int32 indices that are in range, and broadcast to the selection's shape.
    At(View),
}

#[derive(Clone)]
pub(super) struct Selection {
    pub shape: Shape,
    pub picks: SmallVec<Pick, 2>,
    /// Whether it is known that no element is chosen twice, which spares the GPU a sort.
    pub distinct: bool,
}

/// Arithmetic on addresses, where `b` broadcasts to `a`.
fn combine(op: Op, a: View, b: View) -> Result<View> {
    View::combine(op, [&a, &b], &a.layout.shape, DType::Int32)
}

impl Selection {
    /// `indices` along `dim`, and the same position along every other dimension.
    pub fn along(shape: &[usize], dim: usize, indices: &Tensor) -> Self {
        let picks = (0..shape.len())
            .map(|other| if other == dim { Pick::At(indices.snapshot()) } else { Pick::Along(other) });
        Self { shape: shape.into(), picks: picks.collect(), distinct: shape[dim] == 1 }
    }

    /// The addresses in a storage of `len` that is read through `layout`, and how many adjacent elements
    /// each stands for.
    fn addresses(&self, device: &Device, layout: &Layout, len: usize) -> Result<(View, usize)> {
        let mut walk = Layout {
            shape: self.shape.clone(),
            strides: self.shape.iter().map(|_| 0).collect(),
            offset: layout.offset,
        };
        let mut terms = SmallVec::<View, 2>::new();
        for (pick, (size, stride)) in self.picks.iter().zip(layout.dims()) {
            match pick {
                Pick::Along(dim) => walk.strides[*dim] += stride,
                Pick::At(indices) => {
                    let mut term = indices.clone();
                    if stride != 1 && size != 1 {
                        term.layout = term.layout.unbroadcast();
                        term =
                            combine(Op::Mul, term, View::constant(device, DType::Int32, &[], stride.into()))?;
                    }
                    term.layout = term.layout.broadcast_to(&self.shape);
                    terms.push(term);
                }
            }
        }
        let mut run = 1;
        for last in (0..walk.rank()).rev() {
            let (size, stride) = (walk.shape[last], walk.strides[last]);
            if size != 1
                && (stride != run as isize || terms.iter().any(|term| term.layout.strides[last] != 0))
                || size == 0
            {
                break;
            }
            (run, walk) = (run * size, walk.remove(last));
            terms.iter_mut().for_each(|term| term.layout = std::mem::take(&mut term.layout).remove(last));
        }
        let constant =
            walk.offset == 0 && walk.strides.iter().all(|&stride| stride == 0) && !terms.is_empty();
        let walk = (!constant).then(|| View::addresses(device, len, walk));
        let mut parts = terms.into_iter().chain(walk);
        let first = parts.next().expect("there is a term or a walk");
        Ok((parts.try_fold(first, |sum, part| combine(Op::Add, sum, part))?, run))
    }

    /// Stores or folds `values` in a cell that is read through `layout`.
    fn put(&self, cell: &mut Cell, layout: &Layout, values: View, fold: Option<Fold>) -> Result<()> {
        let (addresses, run) = self.addresses(&cell.0.device, layout, cell.0.len)?;
        let values = View { layout: values.layout.broadcast_to(&self.shape), ..values };
        cell.put(addresses, values, run, fold, self.distinct)
    }
}

impl Tensor {
    /// The selected elements.
    pub(super) fn pick(&self, op: &'static str, selection: Selection) -> Result<Self> {
        let source = self.snapshot();
        let (addresses, run) = selection.addresses(self.device(), &source.layout, source.value.len)?;
        let picked =
            Self::new(addresses.take(&source.value, run)?.with_layout(Layout::contiguous(&selection.shape)));
        let shape = Shape::from(self.shape());
        let formula = move |g: &Self, []: [&Self; 0]| {
            g.constant(0).broadcast_to(&shape)?.place(op, &selection, g, Some(Fold::Sum))
        };
        picked.record(op).wrt(self, [], formula).finish()
    }

    /// A copy with `values`, of the same dtype, stored in or folded into the selected elements. Of values
    /// stored in one element, the last wins. Only storing and summing are recorded for gradients.
    pub(super) fn place(
        &self,
        op: &'static str,
        selection: &Selection,
        values: &Self,
        fold: Option<Fold>,
    ) -> Result<Self> {
        let dtype = fold.map_or(self.dtype(), |fold| fold.accumulator(self.dtype()));
        let View { value, layout } = self.snapshot().cast(dtype)?.own_copy()?;
        let mut cell = Cell::new(value);
        selection.put(&mut cell, &layout, values.snapshot().cast(dtype)?, fold)?;
        let placed = Self::new(View { value: cell.0, layout }.cast(self.dtype())?);
        if !self.requires_grad() && !values.requires_grad() {
            return Ok(placed);
        }
        let (chosen, overwritten) = (selection.clone(), selection.clone());
        match fold {
            None => {
                placed.record(op).wrt(self, [], move |g, []| g.place(op, &overwritten, &g.constant(0), None))
            }
            Some(Fold::Sum) => placed.record(op).through(self),
            Some(_) => return Ok(placed),
        }
        .wrt(values, [], move |g, []| g.pick(op, chosen.clone()))
        .finish()
    }

    /// `place`, in place. Where the storage itself can take the write, it costs as much as the values rather
    /// than the tensor.
    pub(super) fn place_(
        &self,
        op: &'static str,
        selection: &Selection,
        values: &Self,
        fold: Option<Fold>,
    ) -> Result<Self> {
        let own_dtype = fold.is_none_or(|fold| fold.accumulator(self.dtype()) == self.dtype());
        if !own_dtype || self.layout().may_overlap() || self.write_is_tracked(values) {
            return self.assign(op, self.place(op, selection, values, fold)?);
        }
        let values = values.snapshot();
        self.write_untracked(op, |cell| selection.put(cell, self.layout(), values, fold))
    }

    /// The elements along `dim` at int32 `indices` that are in range and have the same rank.
    pub(crate) fn pick_along(
        &self,
        op: &'static str,
        dim: usize,
        indices: &Self,
        distinct: bool,
    ) -> Result<Self> {
        let selection = Selection::along(indices.shape(), dim, indices);
        self.pick(op, Selection { distinct: distinct || selection.distinct, ..selection })
    }

    /// The reverse of `pick_along`, as a copy.
    pub(crate) fn store_along(&self, dim: usize, indices: &Self, values: &Self) -> Result<Self> {
        self.place("scatter", &Selection::along(indices.shape(), dim, indices), values, None)
    }

    /// The selection of whole slices along `dim`, at a vector of int32 `indices` that are in range.
    pub(super) fn slices_at(&self, dim: usize, indices: &Self) -> Result<Selection> {
        let mut shape = Shape::from(self.shape());
        shape[dim] = indices.numel();
        Ok(Selection::along(&shape, dim, &indices.lying_along(dim, self.ndim())?))
    }
}
