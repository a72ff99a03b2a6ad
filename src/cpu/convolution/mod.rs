//! Convolution, by whichever of three methods suits its sizes.

mod direct;
mod patches;
mod winograd;

use ndarray::ArrayView2;

use super::Buffer;
use super::matmul::matrix_at;
use super::vector::Float;
use super::walk::address;
use crate::Result;
use crate::kernel::{Convolution, Window};

/// A convolution with its operands.
#[derive(Clone, Copy)]
struct Operands<'a, T> {
    task: &'a Convolution,
    filters: &'a [T],
    images: &'a [T],
}

impl<'a, T> Operands<'a, T> {
    fn filters(&self, group: usize) -> ArrayView2<'a, T> {
        matrix_at(self.filters, &self.task.filters, group)
    }

    /// The plane at a row-major position of `[images, groups, channels]`.
    fn plane(&self, index: usize) -> &'a [T] {
        let planes = &self.task.planes;
        &self.images[address(&planes.shape, &planes.strides, planes.offset, index)..]
            [..self.task.window.plane()]
    }
}

pub(super) fn run<T: Float>(task: &Convolution, operands: &[&Buffer], output: &mut [T]) -> Result<()> {
    let operands = Operands { task, filters: operands[0].elements(), images: operands[1].elements() };
    // In wasm, float64 is too rare here to be worth the download of a method that only saves half the time.
    let has_winograd = const { !(T::DOUBLE && cfg!(target_family = "wasm")) };
    if direct::suits(task) {
        direct::run(operands, output)
    } else if has_winograd && winograd::suits(task) && winograd::run(operands, output)? {
        Ok(())
    } else {
        patches::run(operands, output)
    }
}

/// The window that frames are laid out for. The gradient of some filters has few places and many taps, so
/// there the taps are made adjacent.
fn framed(task: &Convolution) -> Window {
    if task.of_filters { task.window.swapped() } else { task.window }
}
