//! Cuts work into pieces whose arrays each fit one page.

use crate::gpu::Gpu;
use crate::layout::Layout;
use crate::{DType, Result};

/// What a piece of one array has to do.
#[derive(Clone, Copy)]
pub(super) enum Need {
    Nothing,
    /// Hold at most so many different elements.
    Few(usize),
    /// Lie in one page of this dtype, or if no cut can see to that, be small enough to be copied to one.
    OnePage(DType),
}

/// The least and the greatest address.
fn span(layout: &Layout) -> (usize, usize) {
    layout.dims().fold((layout.offset, layout.offset), |(least, greatest), (size, stride)| {
        let reach = (size - 1) * stride.unsigned_abs();
        if stride < 0 { (least - reach, greatest) } else { (least, greatest + reach) }
    })
}

impl Gpu {
    pub(super) fn page_len(&self, dtype: DType) -> usize {
        self.page_bytes() / dtype.size()
    }

    /// The page that holds all of `layout`, if one does, and the layout within it.
    pub(super) fn locate(&self, layout: &Layout, dtype: DType) -> Option<(usize, Layout)> {
        let ((least, greatest), len) = (span(layout), self.page_len(dtype));
        (least / len == greatest / len)
            .then(|| (least / len, Layout { offset: layout.offset % len, ..layout.clone() }))
    }

    /// Which of the first `dims` dimensions to cut for the sake of `need`, and where.
    fn next_cut(&self, layout: &Layout, need: Need, dims: usize) -> Option<(usize, usize)> {
        let mut moving = (0..layout.rank()).filter(|&dim| layout.shape[dim] > 1 && layout.strides[dim] != 0);
        let most = match need {
            Need::Nothing => return None,
            Need::Few(most) => most,
            Need::OnePage(dtype) if self.locate(layout, dtype).is_some() => return None,
            Need::OnePage(dtype) => {
                let dim = moving.clone().max_by_key(|&dim| layout.strides[dim].unsigned_abs())?;
                let ((least, greatest), page) = (span(layout), self.page_len(dtype));
                if dim < dims {
                    // This takes the slabs that end before the next page, or else the one that does not.
                    let (size, stride) = (layout.shape[dim], layout.strides[dim].unsigned_abs());
                    let slab = greatest - least - (size - 1) * stride;
                    let count = (page - 1 - least % page).saturating_sub(slab) / stride + 1;
                    return Some((dim, if layout.strides[dim] < 0 { size - count } else { count }));
                }
                page
            }
        };
        let len = layout.unbroadcast().numel();
        let dim = moving.next().filter(|&dim| dim < dims && len > most)?;
        Some((dim, (most / (len / layout.shape[dim])).max(1)))
    }

    /// Hands `visit` the arrays' layouts for each piece. Their first `dims` dimensions have the same sizes, and
    /// only those are cut. Of two pieces that differ in one dimension, the earlier comes first.
    pub(super) fn cut(
        &self,
        arrays: Vec<(Layout, Need)>,
        dims: usize,
        visit: &mut dyn FnMut(&[Layout]) -> Result<()>,
    ) -> Result<()> {
        let (layouts, needs): (Vec<_>, Vec<_>) = arrays.into_iter().unzip();
        let mut pieces = vec![layouts];
        while let Some(piece) = pieces.pop() {
            let cut = piece.iter().zip(&needs).find_map(|(layout, &need)| self.next_cut(layout, need, dims));
            let Some((dim, at)) = cut else {
                visit(&piece)?;
                continue;
            };
            for (start, len) in [(at, piece[0].shape[dim] - at), (0, at)] {
                pieces.push(piece.iter().map(|layout| layout.slice(dim, start, len, 1)).collect());
            }
        }
        Ok(())
    }
}
