//! Views of some of the elements.

use super::args::wrap_index;
use crate::Tensor;
use crate::cpu::ensure_room;
use crate::error::{Result, TryVec, ensure, named};
use crate::layout::{Layout, check_shape};

/// The first position and the count of a Python slice of `size` elements. `step` is not zero.
pub(super) fn resolve_slice(
    size: usize,
    start: Option<isize>,
    end: Option<isize>,
    step: isize,
) -> (usize, usize) {
    let size = size as isize;
    let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
    let place = |index: isize| if index < 0 { index + size } else { index }.clamp(low, high);
    let (start, end) = if step > 0 {
        (start.map_or(low, place), end.map_or(high, place))
    } else {
        (start.map_or(high, place), end.map_or(low, place))
    };
    (start.max(0) as usize, (((end - start) * step.signum()).max(0) as usize).div_ceil(step.unsigned_abs()))
}

impl Tensor {
    /// `len` positions of `dim`, `step` apart from `start`, all known to be in range.
    pub(crate) fn sliced(&self, dim: usize, start: usize, len: usize, step: isize) -> Result<Self> {
        self.part("slice", |layout| layout.slice(dim, start, len, step))
    }

    /// A view of `length` positions of `dim`, from `start`.
    pub fn narrow(&self, dim: isize, start: isize, length: usize) -> Result<Self> {
        let dim = self.real_dim("narrow", dim)?;
        let size = self.shape()[dim];
        let first = if start < 0 { size.checked_add_signed(start) } else { Some(start as usize) };
        let first = first.filter(|first| first.saturating_add(length) <= size);
        ensure!(
            first.is_some(),
            Index,
            "narrow",
            "{length} positions from {start} are out of range for dimension {dim} of size {size}"
        );
        self.sliced(dim, first.unwrap_or(0), length, 1)
    }

    /// A view of the positions of `dim` from `start` up to `end`, which are read as in a Python slice.
    pub fn slice(&self, start: Option<isize>, end: Option<isize>, dim: isize) -> Result<Self> {
        let dim = self.real_dim("slice", dim)?;
        let (first, count) = resolve_slice(self.shape()[dim], start, end, 1);
        self.sliced(dim, first, count, 1)
    }

    /// A view of one position of `dim`, without that dimension.
    pub fn select(&self, dim: isize, index: isize) -> Result<Self> {
        let dim = self.real_dim("select", dim)?;
        let at = wrap_index("select", index, dim, self.shape()[dim])?;
        self.part("select", |layout| layout.slice(dim, at, 1, 1).remove(dim))
    }

    /// A view of every window of `size` along `dimension`, `step` apart, with a new last dimension for their elements.
    pub fn unfold(&self, dimension: isize, size: usize, step: usize) -> Result<Self> {
        let dim = self.dim("unfold", dimension)?;
        let whole = self.shape().get(dim).copied().unwrap_or(1);
        ensure!(
            size <= whole && step > 0,
            Argument,
            "unfold",
            "windows of {size}, {step} apart, do not fit a dimension of {whole}"
        );
        if self.ndim() == 0 {
            return self.flattened()?.sliced(0, 0, size, 1);
        }
        let windows = |layout: &Layout| {
            let mut windows =
                layout.slice(dim, 0, (whole - size) / step + 1, step.min(whole.max(1)) as isize);
            windows.shape.push(size);
            windows.strides.push(layout.strides[dim]);
            windows
        };
        check_shape("unfold", &windows(self.layout()).shape)?;
        self.part("unfold", windows)
    }

    /// A view of this tensor's storage with any sizes, strides and offset that stay within it.
    pub fn as_strided(
        &self,
        size: impl AsRef<[usize]>,
        stride: impl AsRef<[isize]>,
        storage_offset: Option<usize>,
    ) -> Result<Self> {
        const OP: &str = "as_strided";
        let (size, stride, len) = (size.as_ref(), stride.as_ref(), self.storage_len());
        ensure!(
            size.len() == stride.len(),
            Argument,
            OP,
            "sizes {size:?} and strides {stride:?} differ in length"
        );
        let mut layout = Layout {
            shape: size.into(),
            strides: stride.into(),
            offset: storage_offset.unwrap_or(self.storage_offset()),
        };
        if check_shape(OP, size)? == 0 {
            layout = Layout::contiguous(size);
        } else {
            let reach = |sign: i128| {
                layout
                    .dims()
                    .map(|(size, stride)| ((size - 1) as i128 * stride as i128 * sign).max(0))
                    .sum::<i128>()
            };
            let (offset, within) = (
                layout.offset,
                reach(-1) <= layout.offset as i128 && layout.offset as i128 + reach(1) < len as i128,
            );
            ensure!(
                within,
                Index,
                OP,
                "sizes {size:?} with strides {stride:?} from {offset} leave a storage of {len} elements"
            );
            // The stride of a single position is never used, and may be too large to compute with.
            layout.strides.iter_mut().zip(size).for_each(|(stride, &size)| {
                *stride = if size == 1 { (*stride).clamp(0, len as isize) } else { *stride }
            });
        }
        // It may reach elements that only this tensor's base has.
        let (view, root) = (self.with_layout(layout), self.root());
        let formula = view.across_storage(root);
        view.record(OP).wrt(root, [], move |g, []| formula(g)).finish()
    }

    /// Views of consecutive pieces of `dim` with the given sizes.
    pub fn split_with_sizes(&self, sizes: impl AsRef<[usize]>, dim: isize) -> Result<Vec<Self>> {
        let (sizes, dim) = (sizes.as_ref(), self.real_dim("split", dim)?);
        let (whole, total) =
            (self.shape()[dim], sizes.iter().fold(0usize, |total, &size| total.saturating_add(size)));
        ensure!(
            total == whole,
            Shape,
            "split",
            "sizes {sizes:?} do not add up to the {whole} of dimension {dim}"
        );
        check_pieces("split", sizes.len())?;
        let starts = sizes.iter().scan(0, |next, &size| Some(std::mem::replace(next, *next + size)));
        starts.zip(sizes).map(|(start, &size)| self.sliced(dim, start, size, 1)).try_vec()
    }

    /// Views of consecutive pieces of `dim`, each of one size but for the last, or with a list of sizes.
    pub fn split(&self, size: usize, dim: isize) -> Result<Vec<Self>> {
        let whole = self.shape()[self.real_dim("split", dim)?];
        ensure!(
            size > 0 || whole == 0,
            Argument,
            "split",
            "pieces of size 0 never cover a dimension of {whole}"
        );
        let count = check_pieces("split", whole.div_ceil(size.max(1)).max(1))?;
        self.split_with_sizes((0..count).map(|piece| size.min(whole - piece * size)).collect::<Vec<_>>(), dim)
    }

    /// Views of at most `chunks` consecutive pieces of `dim`, of one size but for the last.
    pub fn chunk(&self, chunks: usize, dim: isize) -> Result<Vec<Self>> {
        ensure!(chunks > 0, Argument, "chunk", "there must be at least one chunk");
        named("chunk", || match self.size(dim)? {
            0 => self.split_with_sizes(vec![0; check_pieces("chunk", chunks)?], dim),
            whole => self.split(whole.div_ceil(chunks), dim),
        })
    }

    /// A view of each position of `dim`, without that dimension.
    pub fn unbind(&self, dim: isize) -> Result<Vec<Self>> {
        let count = check_pieces("unbind", self.shape()[self.real_dim("unbind", dim)?])?;
        (0..count as isize).map(|index| self.select(dim, index)).try_vec()
    }
}

/// A view of a huge tensor can take no memory, but its handle does.
pub(super) fn check_pieces(op: &'static str, count: usize) -> Result<usize> {
    const MOST: usize = 1 << 22;
    ensure!(count <= MOST, Limit, op, "{count} pieces are past the limit of {MOST}");
    const HANDLE: usize = 1024;
    named(op, || ensure_room(count, HANDLE)).map(|()| count)
}
