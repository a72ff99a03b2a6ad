//! Float16 products on cooperative matrices, with float32 sums.
//!
//! Both operands are first packed, so that the product has no edges or strides, and needs no workgroup memory.
//! naga declares Vulkan's memory model for these shaders but marks no access as shared, so a barrier would not
//! order them.

use std::sync::Arc;

use wgpu::CooperativeScalarType::{F16, F32};

use super::MOST_DEPTH;
use crate::gpu::launch::{Job, Launch};
use crate::gpu::routines::map;
use crate::gpu::split::Piece;
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Expression, Matmul, Product};
use crate::layout::Layout;
use crate::{DType, Result};

const FEATURES: wgpu::Features = wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX
    .union(wgpu::Features::SHADER_F16)
    .union(wgpu::Features::SUBGROUP);
/// The matrices along each side of a workgroup's tile, as in the shaders.
const ACROSS: usize = 8;
/// With a shorter side or fewer multiply-adds, packing would cost more than it gains.
const LEAST_SIDE: usize = 32;
const LEAST_WORK: usize = 1 << 24;

/// The side of the largest square matrices that the adapter multiplies, and WGSL has a type for.
pub(in crate::gpu) fn side(adapter: &wgpu::Adapter) -> Option<usize> {
    let usable = adapter.get_info().backend == wgpu::Backend::Vulkan && adapter.features().contains(FEATURES);
    let shapes = adapter.cooperative_matrix_properties();
    let offered = |side: u32| {
        shapes.iter().any(|shape| {
            [shape.m_size, shape.n_size, shape.k_size] == [side; 3]
                && (shape.ab_type, shape.cr_type, shape.saturating_accumulation) == (F16, F32, false)
        })
    };
    [16, 8].into_iter().find(|&side| usable && offered(side)).map(|side| side as usize)
}

/// Asks for cooperative matrices too.
pub(in crate::gpu) fn request(descriptor: wgpu::DeviceDescriptor) -> wgpu::DeviceDescriptor {
    wgpu::DeviceDescriptor {
        required_features: descriptor.required_features | FEATURES,
        // SAFETY: the user asked for it, and `Plan` keeps every matrix aligned and within its buffer.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..descriptor
    }
}

pub(super) struct Plan<'a> {
    task: &'a Matmul,
    side: usize,
}

impl<'a> Plan<'a> {
    /// A plan for a product that gains by it, and whose padded arrays each fit a buffer.
    pub fn of(gpu: &Gpu, product: &'a Product) -> Option<Self> {
        let Product::Matmul(task @ Matmul { stored: [DType::Float16, DType::Float16], .. }) = product else {
            return None;
        };
        let (plan, [batches, m, k, n]) = (Self { task, side: gpu.matrix_side? }, task.sizes());
        let gains = m.min(k).min(n) >= LEAST_SIDE && k <= MOST_DEPTH && batches * m * n * k >= LEAST_WORK;
        let bytes = (2 * plan.packed_len(m.max(n))).max(4 * plan.sums().numel());
        (gains && bytes <= gpu.page_bytes()).then_some(plan)
    }

    fn tiles(&self, lines: usize) -> usize {
        lines.div_ceil(ACROSS * self.side)
    }

    fn steps(&self) -> usize {
        self.task.sizes()[2].div_ceil(self.side)
    }

    fn packed_len(&self, lines: usize) -> usize {
        self.task.sizes()[0] * self.tiles(lines) * self.steps() * ACROSS * self.side * self.side
    }

    /// The product, padded to whole matrices.
    fn sums(&self) -> Layout {
        let [batches, m, _, n] = self.task.sizes();
        Layout::contiguous(&[batches, m.next_multiple_of(self.side), n.next_multiple_of(self.side)])
    }

    /// Packs an operand whose `layout` ends with its lines and then the depth.
    fn pack(&self, gpu: &Arc<Gpu>, operand: &Buffer, layout: &Layout) -> Result<Buffer> {
        let ([batches, _, k, _], lines) = (self.task.sizes(), layout.shape[layout.rank() - 2]);
        let packed = gpu.allocate(self.packed_len(lines), 2)?;
        Launch::new(template!("product/cooperative/pack"))
            .expression(Job { expression: &Expression::view(DType::Float16, layout), inputs: &[operand] })
            .array("packed", &packed, DType::UInt32, Mode::Write)
            .constant("SIDE", self.side)
            .params([("lines", lines), ("k", k), ("tiles", self.tiles(lines)), ("steps", self.steps())])
            .run_groups(gpu, batches * self.tiles(lines) * self.steps())?;
        Ok(packed)
    }

    pub fn run(&self, gpu: &Arc<Gpu>, job: Job, operands: &[&Buffer], outputs: &[&Buffer]) -> Result<()> {
        let ([batches, m, k, n], rank, padded) = (self.task.sizes(), self.task.b.rank(), self.sums());
        let by_column: Vec<_> = (0..rank - 2).chain([rank - 1, rank - 2]).collect();
        let a = self.pack(gpu, operands[0], &self.task.a)?;
        let b = self.pack(gpu, operands[1], &self.task.b.permute(&by_column))?;
        let mut sums = gpu.allocate(padded.numel(), 4)?;
        Launch::new(template!("product/cooperative/multiply"))
            .array("a", &a, DType::Float16, Mode::Matrices(self.side))
            .array("b", &b, DType::Float16, Mode::Matrices(self.side))
            .array("sums", &sums, DType::Float32, Mode::Write)
            .constant("SIDE", self.side)
            .params([("m", padded.shape[1]), ("n", padded.shape[2]), ("steps", self.steps())])
            .arithmetic((k * (ACROSS * self.side).pow(2) / INVOCATIONS) as u64)
            .run_groups(gpu, batches * self.tiles(m) * self.tiles(n))?;
        if padded.shape[1..] != [m, n] {
            let wanted = Layout { shape: [batches, m, n][..].into(), ..padded };
            let trimmed = gpu.allocate(wanted.numel(), 4)?;
            let expression = &Expression::view(DType::Float32, &wanted);
            map(gpu, Job { expression, inputs: &[&sums] }, &[&trimmed])?;
            sums = trimmed;
        }
        map(gpu, Piece::epilogue(gpu, job, &sums).job(), outputs)
    }
}
