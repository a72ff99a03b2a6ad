//! Attention in float32, as one kernel.

use crate::gpu::launch::Launch;
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::Attention;
use crate::layout::Layout;
use crate::{DType, Result};

/// The queries and the columns of the result that a workgroup takes, as in the shader.
const TILE: [usize; 2] = [32, 64];

macro_rules! fields {
    ($name:literal, $layout:expr) => {
        fields!(@ $name, "_offset", "_batch", "_head", "_row", "_column").into_iter().zip(addressing($layout))
    };
    (@ $name:literal, $($part:literal),*) => { [$(concat!($name, $part)),*] };
}

fn addressing(layout: &Layout) -> impl Iterator<Item = usize> {
    [layout.offset].into_iter().chain(layout.strides.iter().map(|&stride| stride as usize))
}

pub(in crate::gpu) fn run(gpu: &Gpu, task: &Attention, operands: &[&Buffer], output: &Buffer) -> Result<()> {
    let Attention { query, key, value, result, .. } = task;
    let [batch, heads, queries, width] = std::array::from_fn(|dim| result.shape[dim]);
    // With no mask, the last operand stands in for it, and is never read as one.
    let (mask, mask_dtype) =
        task.mask.as_ref().map_or((value, DType::Float32), |(layout, dtype)| (layout, *dtype));
    Launch::new(template!("attention", calls Exp))
        .real(DType::Float32)
        .array("queries", operands[0], DType::Float32, Mode::Read)
        .array("keys", operands[1], DType::Float32, Mode::Read)
        .array("values", operands[2], DType::Float32, Mode::Read)
        .array("mask", operands[operands.len() - 1], mask_dtype, Mode::Read)
        .array("output", output, DType::Float32, Mode::Write)
        .constant("CAUSAL", task.causal)
        .constant("MASKED", task.mask.is_some())
        .constant("KEEPS", mask_dtype == DType::Bool)
        .params(fields!("query", query))
        .params(fields!("key", key))
        .params(fields!("value", value))
        .params(fields!("mask", mask))
        .params(fields!("result", result))
        .params([("heads", heads), ("queries", queries), ("keys", key.shape[2])])
        .params([("depth", query.shape[3]), ("width", width)])
        .params([("per_key", heads / key.shape[1]), ("per_value", heads / value.shape[1])])
        .real_params([("scale", task.scale)])
        .arithmetic(
            key.shape[2] as u64 * (query.shape[3] + 2 * TILE[1]) as u64 / (INVOCATIONS / TILE[0]) as u64,
        )
        .run_groups(gpu, batch * heads * queries.div_ceil(TILE[0]) * width.div_ceil(TILE[1]))
}
