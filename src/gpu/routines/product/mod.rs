//! Products: tiled or matrix-vector, with the depth split when the output alone is too little work. A convolution
//! and a quantised product are the same kernels, with another way to read the right operand.

#[cfg(not(target_family = "wasm"))]
pub(in crate::gpu) mod cooperative;
mod matrices;

use std::sync::Arc;

use self::matrices::Matrices;
use super::{lanes_for, window};
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::source::source;
use crate::gpu::wgsl::{INVOCATIONS, Mode, Template, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Builder, Expression, Product, Quantized};
use crate::{DType, Result};

/// About the workgroups that keep a mid-sized GPU busy.
const BUSY: usize = 128;
/// With this few rows or columns, the matrix-vector kernel does better than tiles.
const THIN: usize = 8;
/// So it does for matrices with no side longer than this, which would fill a quarter of a tile at most.
const SMALL: usize = 32;
/// Parts of a split depth are multiples of this, which is one of every kernel's step.
const DEPTH_UNIT: usize = 128;
/// The most of the depth that one invocation takes, unless the parts would not fit a buffer.
const MOST_DEPTH: usize = 1 << 15;
/// The workgroup memory for a slice of one operand.
const SLICE_BYTES: usize = 8 << 10;

/// The forms of a kernel share a name. Their constants and dtypes tell them apart in the cache.
fn form(product: &Product, thin: bool) -> &'static Template {
    macro_rules! forms {
        ($name:literal, $($operand:literal),+) => {
            match (thin, product.dtype() == DType::Float64) {
                (false, false) => forms!(@ $name, "product/tiles", "product/single", $($operand),+),
                (false, true) => forms!(@ $name, "product/tiles", "product/double", $($operand),+),
                (true, false) => forms!(@ $name, "gathered", "product/thin", "product/single", $($operand),+),
                (true, true) => forms!(@ $name, "gathered", "product/thin", "product/double", $($operand),+),
            }
        };
        (@ $name:literal, $($part:literal),+) => {
            &Template { name: $name, files: &[source!("product/common"), $(source!($part)),+], functions: &[] }
        };
    }
    match product {
        Product::Matmul(_) => forms!("matmul", "product/matrix"),
        Product::Convolution(_) => forms!("convolution", "window", "product/patches"),
        Product::Quantized(_) => forms!("quantized", "product/quantized"),
    }
}

pub(in crate::gpu) fn run(
    gpu: &Arc<Gpu>,
    job: Job,
    product: &Product,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    #[cfg(not(target_family = "wasm"))]
    if let Some(plan) = cooperative::Plan::of(gpu, product) {
        return plan.run(gpu, job, operands, outputs);
    }
    let (Matrices { a, b, layout, by_depth, steps }, dtype) =
        (Matrices::of(product, operands), product.dtype());
    let (batch_shape, k) = (&layout.shape[..layout.rank() - 2], layout.shape[layout.rank() - 1]);
    let (batches, m, n) = (batch_shape.iter().product::<usize>(), a.count, b.count);
    let (thin, len) = (m.min(n) <= THIN || m.max(k).max(n) <= SMALL, batches * m * n);
    let tiles = |tile: usize| batches * m.div_ceil(tile) * n.div_ceil(tile);
    let tile = if dtype == DType::Float32 && m.min(n) > 64 && tiles(128) >= BUSY { 128 } else { 64 };
    // Lanes lie along the depth if memory does, and otherwise leave most of a workgroup to the columns.
    let entries = batches * m * n.div_ceil(4);
    let most_lanes = if by_depth { 64 } else { INVOCATIONS / entries.min(32).next_power_of_two() };
    let lanes =
        lanes_for(k.div_ceil(4), most_lanes.min((BUSY * 16 * INVOCATIONS / entries).next_power_of_two()));
    let invocations = if thin { entries * lanes } else { tiles(tile) * INVOCATIONS };

    // A shallower part would save less than the kernel that adds the parts costs.
    let least_depth = if thin { lanes * 64 } else { 4 * DEPTH_UNIT };
    let short = k.div_ceil(if thin { lanes * MOST_DEPTH } else { MOST_DEPTH });
    let busy = (BUSY * INVOCATIONS / invocations).min(k / least_depth);
    let room = gpu.page_bytes() / dtype.size() / len;
    let part_depth = k.div_ceil(short.max(busy).min(room).max(1)).next_multiple_of(DEPTH_UNIT);
    let parts = k.div_ceil(part_depth);

    let multiply = |job: Job, outputs: &[&Buffer]| {
        let launch = Launch::new(form(product, thin)).real(dtype);
        let launch = match thin {
            true => {
                launch.params([("lanes", lanes)]).arithmetic(32 * part_depth.min(k).div_ceil(lanes) as u64)
            }
            false => (launch.constant("TILE", tile).constant("DEPTH", SLICE_BYTES / dtype.size() / tile))
                .loops(tile * tile / INVOCATIONS)
                .arithmetic(part_depth.min(k) as u64 * (tile * tile / INVOCATIONS) as u64),
        };
        let launch = match product {
            Product::Matmul(_) => launch,
            Product::Convolution(task) => {
                window::describe(launch, &task.window).params([("channels", task.sizes()[2])])
            }
            Product::Quantized(task) => launch
                .array("integers", operands[1], DType::UInt32, Mode::Read)
                .constant("BITS", task.bits)
                .constant("GROUP", Quantized::GROUP),
        };
        let launch =
            a.bind(launch, "a", ["a_offset", "a_batch0", "a_batch1", "a_batch2", "a_across", "a_along"]);
        let launch =
            b.bind(launch, "b", ["b_offset", "b_batch0", "b_batch1", "b_batch2", "b_across", "b_along"]);
        launch
            .expression(job)
            .results(outputs, Mode::Write)
            .params(["batch2", "batch1"].into_iter().zip(batch_shape.iter().rev().copied().chain([1, 1])))
            .params([("batches", batches), ("m", m), ("k", k), ("n", n), ("len", len)])
            .params(["batch_step", "row_step", "column_step"].into_iter().zip(steps))
            .params([("b_by_depth", by_depth.into()), ("parts", parts), ("part_depth", part_depth)])
            .run(gpu, invocations * parts)
    };
    if parts == 1 {
        return multiply(job, outputs);
    }
    let partials = gpu.allocate(parts * len, dtype.size())?;
    multiply(Job { expression: &product_alone(dtype, parts * len), inputs: &[] }, &[&partials])?;
    Launch::new(template!("product/sum"))
        .real(dtype)
        .expression(job)
        .results(outputs, Mode::Write)
        .array("partials", &partials, dtype, Mode::Read)
        .params([("len", len), ("parts", parts)])
        .arithmetic(16 * parts as u64)
        .run(gpu, len)
}

/// The product with no epilogue.
pub(in crate::gpu) fn bare(
    gpu: &Arc<Gpu>,
    product: &Product,
    operands: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let expression = &product_alone(product.dtype(), output.len() / product.dtype().size());
    run(gpu, Job { expression, inputs: &[] }, product, operands, &[output])
}

fn product_alone(dtype: DType, len: usize) -> Expression {
    let mut builder = Builder::new(&[len]);
    let product = builder.product(dtype);
    builder.finish(&[product])
}
