//! Matrix products: tiled or matrix-vector, with the depth split when the output alone is too little work.

use std::sync::Arc;

use super::lanes_for;
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Builder, Matmul};
use crate::layout::Layout;
use crate::{DType, Result};

/// About the workgroups that keep a mid-sized GPU busy.
const BUSY: usize = 128;
/// With this few rows or columns, the matrix-vector kernel does better than tiles.
const THIN: usize = 8;
/// Parts of a split depth are multiples of this, which is one of every kernel's step.
const DEPTH_UNIT: usize = 128;

/// An operand as lines of length k.
struct Lines<'a> {
    buffer: &'a Buffer,
    count: usize,
    offset: usize,
    /// Three batch strides, the stride between lines, and the stride along them.
    strides: [isize; 5],
}

impl<'a> Lines<'a> {
    fn new(buffer: &'a Buffer, layout: &Layout, by_column: bool) -> Self {
        let mut strides = [0; 5];
        for (slot, (size, stride)) in strides.iter_mut().rev().zip(layout.dims().rev()) {
            *slot = if size > 1 { stride } else { 0 };
        }
        if by_column {
            strides.swap(3, 4);
        }
        Self {
            buffer,
            count: layout.shape[layout.rank() - 2 + usize::from(by_column)],
            offset: layout.offset,
            strides,
        }
    }

    fn bind(&self, launch: Launch<'a>, name: &'static str, fields: [&'static str; 6]) -> Launch<'a> {
        let unit = [3, 4].into_iter().find(|&dim| self.strides[dim] == 1);
        let aligned = self.offset.is_multiple_of(4)
            && (0..5).all(|dim| Some(dim) == unit || self.strides[dim] % 4 == 0);
        let values = [self.offset].into_iter().chain(self.strides.map(|stride| stride as usize));
        launch
            .array(name, self.buffer, DType::Float32, if aligned { Mode::ReadQuads } else { Mode::Read })
            .params(fields.into_iter().zip(values))
    }
}

pub(super) fn run(
    gpu: &Arc<Gpu>,
    job: Job,
    matmul: &Matmul,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    let [batches, m, k, n] = matmul.sizes();
    let (mut a, mut b, mut steps) =
        (Lines::new(operands[0], &matmul.a, false), Lines::new(operands[1], &matmul.b, true), [n, 1]);
    let thin = m.min(n) <= THIN;
    if thin && n < m {
        (a, b, steps) = (b, a, [1, n]);
    }
    let tiles = |tile: usize| batches * m.div_ceil(tile) * n.div_ceil(tile);
    let tile = if m.min(n) > 64 && tiles(128) >= BUSY { 128 } else { 64 };
    // Lanes lie along the depth if memory does, and otherwise leave most of a workgroup to the columns.
    let entries = batches * a.count * b.count.div_ceil(4);
    let most_lanes = if b.strides[4] == 1 { 64 } else { INVOCATIONS / entries.min(32).next_power_of_two() };
    let lanes =
        lanes_for(k.div_ceil(4), most_lanes.min((BUSY * 16 * INVOCATIONS / entries).next_power_of_two()));
    let invocations = if thin { entries * lanes } else { tiles(tile) * INVOCATIONS };

    let least_depth = if thin { lanes * 64 } else { 2 * DEPTH_UNIT };
    let part_depth = k
        .div_ceil((BUSY * INVOCATIONS / invocations).clamp(1, k.div_ceil(least_depth)))
        .next_multiple_of(DEPTH_UNIT);
    let parts = k.div_ceil(part_depth);

    let multiply = |job: Job, outputs: &[&Buffer]| {
        let launch = match thin {
            true => Launch::new(template!("matvec", after "matmul_common")).params([("lanes", lanes)]),
            false => Launch::new(template!("matmul", after "matmul_common")).constant("TILE", tile),
        };
        let launch =
            a.bind(launch, "a", ["a_offset", "a_batch0", "a_batch1", "a_batch2", "a_across", "a_along"]);
        let launch =
            b.bind(launch, "b", ["b_offset", "b_batch0", "b_batch1", "b_batch2", "b_across", "b_along"]);
        let batch_sizes = matmul.batch_shape().iter().rev().copied().chain([1, 1]);
        launch
            .expression(job)
            .results(outputs, Mode::Write)
            .params(["batch2", "batch1"].into_iter().zip(batch_sizes))
            .params([("batches", batches), ("m", a.count), ("k", k), ("n", b.count)])
            .params([
                ("row_step", steps[0]),
                ("column_step", steps[1]),
                ("parts", parts),
                ("part_depth", part_depth),
            ])
            .run(gpu, invocations * parts)
    };
    if parts == 1 {
        return multiply(job, outputs);
    }
    let len = batches * m * n;
    let partials = gpu.allocate(parts * len, 4)?;
    let mut builder = Builder::new(&[parts * len]);
    let product = builder.product(DType::Float32);
    multiply(Job { expression: &builder.finish(&[product]), inputs: &[] }, &[&partials])?;
    Launch::new(template!("matmul_sum"))
        .expression(job)
        .results(outputs, Mode::Write)
        .array("partials", &partials, DType::Float32, Mode::Read)
        .params([("len", len), ("parts", parts)])
        .run(gpu, len)
}
