//! One primitive or product with no program around it, which is how small tensors avoid the interpreter's set-up.

use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;

use super::Buffer;
use super::loops::{self, Block, GROUP, Stream};
use super::simd::with_word;
use super::walk::patches;
use crate::kernel::{Matmul, Op};
use crate::layout::Layout;
use crate::scalar::bits_of;
use crate::{DType, Result};

/// An operand of [`apply_directly`], for each position of the result.
#[derive(Clone, Copy)]
pub(crate) enum Direct<'a> {
    /// Consecutive elements, from an offset.
    Elements(&'a Buffer, usize),
    Constant(u64),
}

impl Direct<'_> {
    /// One element of a buffer, for every position.
    pub fn repeat(buffer: &Buffer, offset: usize, dtype: DType) -> Self {
        let element = &buffer.elements::<u8>()[offset * dtype.size()..][..dtype.size()];
        Self::Constant(bits_of(element))
    }
}

/// A row-major copy of a buffer's elements, or with no buffer of their int32 addresses.
pub(crate) fn arrange(source: Option<&Buffer>, layout: &Layout, dtype: DType) -> Option<Buffer> {
    let mut output = Buffer::for_elements(layout.numel(), dtype.size()).ok()?;
    for patch in patches(&layout.shape, &layout.strides, layout.offset, 0, layout.numel()) {
        match source {
            Some(source) => {
                with_word!(dtype.size(), Word => patch.gather::<Word>(source.elements(), output.elements_mut()))
            }
            None => patch.addresses(output.elements_mut()),
        }
    }
    Some(output)
}

pub(crate) fn multiply_directly(matmul: &Matmul, operands: [&Buffer; 2], len: usize) -> Result<Buffer> {
    let mut output = Buffer::for_elements(len, matmul.dtype.size())?;
    super::KERNELS.fetch_add(1, Relaxed);
    super::matmul::run(matmul, &operands, &mut output)?;
    Ok(output)
}

/// It declines an operand that ends too near the end of its buffer.
pub(crate) fn apply_directly(
    op: Op,
    operands: &[(Direct, DType)],
    len: usize,
    dtype: DType,
) -> Option<Buffer> {
    let (last, from) = operands[operands.len() - 1];
    let op = match op {
        Op::Cast if from == dtype => Op::Bitcast,
        Op::Cast if from.is_complex() || dtype.is_complex() => return None,
        Op::Cast if dtype == DType::Bool && !from.is_half() => {
            return apply_directly(Op::Ne, &[(last, from), (Direct::Constant(0), from)], len, dtype);
        }
        Op::Cast if Op::cast_via(from, dtype).is_some() => {
            let via = Op::cast_via(from, dtype)?;
            let halfway = apply_directly(op, operands, len, via)?;
            return apply_directly(op, &[(Direct::Elements(&halfway, 0), via)], len, dtype);
        }
        op => op,
    };
    let groups = len.div_ceil(GROUP);
    let mut constants = [MaybeUninit::<[u64; GROUP]>::uninit(); 3];
    // Only a primitive of three operands reads the third.
    let mut streams = [Stream { start: std::ptr::dangling::<u64>().cast(), step: 0 }; 3];
    for ((&(operand, dtype), stream), constant) in operands.iter().zip(&mut streams).zip(&mut constants) {
        let size = dtype.size();
        *stream = match operand {
            Direct::Elements(buffer, offset) => Stream {
                start: buffer.padded::<u8>()[offset * size..].get(..groups * GROUP * size)?.as_ptr(),
                step: GROUP * size,
            },
            Direct::Constant(bits) => Stream {
                start: constant.write([loops::repeated(bits, size); GROUP]).as_ptr().cast(),
                step: 0,
            },
        };
    }
    if operands.len() == 1 {
        streams[1] = streams[0];
    }
    let mut output = Buffer::new_inline(len * dtype.size()).ok()?;
    let block = Block { groups, operands: streams, output: output.padded_mut::<u8>().as_mut_ptr() };
    // SAFETY: the operands were just checked to span the groups, and a new buffer is padded to whole groups.
    unsafe { loops::select(op, from, dtype)(&block) };
    super::KERNELS.fetch_add(1, Relaxed);
    Some(output)
}
