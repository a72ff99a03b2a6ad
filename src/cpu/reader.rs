//! Brings a block of a strided input to the interpreter, without a copy where its elements are adjacent.

use bytemuck::{Pod, cast_slice_mut};

use super::Buffer;
use super::loops::{GROUP, Stream};
use super::matrix::{copy_matrix, matrix, skewed_pitch};
use super::simd::with_word;
use super::walk::{Patch, address, gather, gather_tiny, is_tiny_batch, patches};
use crate::Result;
use crate::kernel::{Access, Expression};

pub(super) struct Reader<'a> {
    shape: &'a [usize],
    /// Without a buffer, it reads the addresses themselves.
    buffer: Option<&'a Buffer>,
    /// Without an access, addresses are positions plus `offset`.
    access: Option<&'a Access>,
    offset: usize,
    size: usize,
    panel: Option<Panel>,
}

/// Some rows of a transposed input, copied together so that each of its cache lines is fetched once.
struct Panel {
    buffer: Buffer,
    capacity: usize,
    pitch: usize,
    rows: std::ops::Range<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(
        expression: &'a Expression,
        buffer: Option<&'a Buffer>,
        access: Option<u16>,
        size: usize,
    ) -> Result<Self> {
        let shape = &expression.shape[..];
        let access = access.map(|access| &expression.accesses[usize::from(access)]);
        let offset = access.map_or(0, |access| access.offset);
        let access = access.filter(|access| !access.is_flat(shape));
        let panel = match (shape, access.map(|access| &access.strides[..])) {
            (&[.., rows, columns @ 64..=65536], Some(&[.., 1, stride]))
                if rows >= 4 && stride > 1 && buffer.is_some() =>
            {
                let capacity = if columns <= 2048 { 256 / size } else { 128 / size };
                let (capacity, pitch) = (capacity.min(rows), skewed_pitch(columns, size));
                Some(Panel { buffer: Buffer::new(capacity * pitch * size)?, capacity, pitch, rows: 0..0 })
            }
            _ => None,
        };
        Ok(Self { shape, buffer, access, offset, size, panel })
    }

    /// Whether its elements lie in a buffer in the order of the positions.
    pub fn is_flat(&self) -> bool {
        self.buffer.is_some() && self.access.is_none()
    }

    /// Copies a transposed input from `start` straight to `target`. For any other, it returns false.
    pub fn transpose_into(&self, start: usize, target: &mut [u8]) -> bool {
        let Some(buffer) = self.buffer.filter(|_| self.panel.is_some()) else { return false };
        for patch in self.patches(start, target.len() / self.size) {
            with_word!(self.size, Word => patch.gather::<Word>(buffer.elements(), cast_slice_mut(target)));
        }
        true
    }

    /// Whole groups of a flat input.
    pub fn in_place(&self, start: usize, count: usize) -> Stream {
        let bytes = self.buffer.filter(|_| self.is_flat()).expect("it is flat").elements::<u8>();
        Stream {
            start: bytes[(self.offset + start) * self.size..][..count * self.size].as_ptr(),
            step: GROUP * self.size,
        }
    }

    /// The values at `count` positions from `start`. `room` holds their groups if they need a copy.
    #[inline]
    pub fn read(&mut self, start: usize, count: usize, room: &mut [u8]) -> Stream {
        let (step, row) = (GROUP * self.size, self.shape[self.shape.len() - 1]);
        // Where the positions are one run, its address and stride.
        let run = match self.access {
            None => Some((self.offset + start, 1)),
            Some(access) if access.is_fixed() => Some((self.offset, 0)),
            Some(access) => (start % row + count <= row).then(|| {
                (
                    address(self.shape, &access.strides, self.offset, start),
                    access.strides[self.shape.len() - 1],
                )
            }),
        };
        match (self.buffer, run) {
            (Some(buffer), Some((address, 1))) => {
                if let Some(bytes) = buffer.padded::<u8>()[address * self.size..].get(..room.len()) {
                    return Stream { start: bytes.as_ptr(), step };
                }
            }
            (None, _) => {
                self.patches(start, count).for_each(|patch| patch.addresses(cast_slice_mut(room)));
                return Stream { start: room.as_ptr(), step };
            }
            _ => {}
        }
        let uniform = matches!(run, Some((_, 0)));
        let count = if uniform { GROUP } else { count };
        with_word!(self.size, Word => self.copy::<Word>(start, run, &mut cast_slice_mut(room)[..count]));
        Stream { start: room.as_ptr(), step: if uniform { 0 } else { step } }
    }

    fn patches(&self, start: usize, count: usize) -> impl Iterator<Item = Patch> + use<'a> {
        let (shape, strides) =
            self.access.map_or((&[usize::MAX][..], &[1][..]), |access| (self.shape, &access.strides));
        patches(shape, strides, self.offset, start, count)
    }

    fn copy<W: Pod>(&mut self, start: usize, run: Option<(usize, isize)>, target: &mut [W]) {
        let source = self.buffer.expect("addresses are not copied").elements::<W>();
        match (run, self.access, &mut self.panel) {
            (_, Some(access), Some(panel)) => panel.copy(source, self.shape, access, start, target),
            (Some((address, 0)), ..) => target.fill(source[address]),
            (None, Some(access), _) if is_tiny_batch(self.shape) => {
                gather_tiny(source, self.shape, access, start, target);
            }
            _ => self.patches(start, target.len()).for_each(|patch| patch.gather(source, target)),
        }
    }
}

impl Panel {
    fn copy<W: Pod>(
        &mut self,
        source: &[W],
        shape: &[usize],
        access: &Access,
        start: usize,
        mut target: &mut [W],
    ) {
        let (height, width) = (shape[shape.len() - 2], shape[shape.len() - 1]);
        let (mut row, mut column) = (start / width, start % width);
        while !target.is_empty() {
            if !self.rows.contains(&row) {
                self.rows = row..row + self.capacity.min(height - row % height);
                let first = address(shape, &access.strides, access.offset, row * width);
                let rows =
                    matrix(source, first, [self.rows.len(), width], [1, access.strides[shape.len() - 1]]);
                copy_matrix(rows, self.buffer.elements_mut(), self.pitch);
            }
            let (run, rest) = target.split_at_mut(target.len().min(width - column));
            gather(self.buffer.elements(), (row - self.rows.start) * self.pitch + column, 1, run);
            (target, row, column) = (rest, row + 1, 0);
        }
    }
}
