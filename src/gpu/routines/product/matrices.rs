//! Sees the operands of any product as matrices, in the terms of `shaders/product/common.wgsl`.

use super::THIN;
use crate::DType;
use crate::gpu::Buffer;
use crate::gpu::launch::Launch;
use crate::gpu::wgsl::Mode;
use crate::kernel::{Product, Quantized};
use crate::layout::Layout;

/// An operand as lines of length k.
pub(super) struct Lines<'a> {
    buffer: &'a Buffer,
    dtype: DType,
    pub count: usize,
    offset: usize,
    /// Three batch strides, the stride between lines, and the stride along them.
    strides: [isize; 5],
}

impl<'a> Lines<'a> {
    fn new(buffer: &'a Buffer, dtype: DType, layout: &Layout, by_column: bool) -> Self {
        let mut strides = [0; 5];
        for (slot, (size, stride)) in strides.iter_mut().rev().zip(layout.dims().rev()) {
            *slot = if size > 1 { stride } else { 0 };
        }
        if by_column {
            strides.swap(3, 4);
        }
        Self {
            buffer,
            dtype,
            count: layout.shape[layout.rank() - 2 + usize::from(by_column)],
            offset: layout.offset,
            strides,
        }
    }

    pub fn bind(&self, launch: Launch<'a>, name: &'static str, fields: [&'static str; 6]) -> Launch<'a> {
        let unit = [3, 4].into_iter().find(|&dim| self.strides[dim] == 1);
        let aligned = self.dtype != DType::Float64
            && unit.is_some()
            && self.offset.is_multiple_of(4)
            && (0..5).all(|dim| Some(dim) == unit || self.strides[dim] % 4 == 0);
        let values = [self.offset].into_iter().chain(self.strides.map(|stride| stride as usize));
        launch
            .array(name, self.buffer, self.dtype, if aligned { Mode::Quads } else { Mode::Operand })
            .params(fields.into_iter().zip(values))
    }
}

/// Any product, as matrices.
pub(super) struct Matrices<'a> {
    pub a: Lines<'a>,
    pub b: Lines<'a>,
    /// The layout of `a`, which has the batch dimensions and the depth.
    pub layout: &'a Layout,
    /// Whether the memory of `b` runs along the depth.
    pub by_depth: bool,
    /// The steps in the output for a matrix, a row and a column.
    pub steps: [usize; 3],
}

impl<'a> Matrices<'a> {
    pub fn of(product: &'a Product, operands: &[&'a Buffer]) -> Self {
        match product {
            Product::Matmul(task) => {
                let [_, m, _, n] = task.sizes();
                let (a, b) = (
                    Lines::new(operands[0], task.stored[0], &task.a, false),
                    Lines::new(operands[1], task.stored[1], &task.b, true),
                );
                let (a, b, steps) =
                    if n <= THIN && n < m { (b, a, [m * n, 1, n]) } else { (a, b, [m * n, n, 1]) };
                Self { by_depth: b.strides[4] == 1, a, b, layout: &task.a, steps }
            }
            Product::Convolution(task) => {
                let ([image, group, filter], places) = (task.steps(), task.window.places());
                let b = Lines::new(operands[1], task.dtype, &task.planes.permute(&[1, 0, 2]), false);
                let (a, b) = (
                    Lines::new(operands[0], task.dtype, &task.filters, false),
                    Lines { count: b.count * places, ..b },
                );
                Self { a, b, layout: &task.filters, by_depth: task.of_filters, steps: [group, filter, image] }
            }
            Product::Quantized(Quantized { a: layout, n, .. }) => {
                let b = Lines {
                    buffer: operands[2],
                    dtype: DType::Float32,
                    count: *n,
                    offset: 0,
                    strides: [0; 5],
                };
                Self {
                    a: Lines::new(operands[0], DType::Float32, layout, false),
                    b,
                    layout,
                    by_depth: false,
                    steps: [0, *n, 1],
                }
            }
        }
    }
}
