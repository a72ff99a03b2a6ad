//! Products and attention, a block at a time.

use std::sync::Arc;

use super::cut::Need;
use super::{Piece, copy, map};
use crate::gpu::launch::Job;
use crate::gpu::routines::{attention, product};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::{Attention, Convolution, Fold, Matmul, Product, Quantized, Source};
use crate::layout::Layout;
use crate::{DType, Result};

/// An operand or the output. Its layout has the dimensions that may be cut, and then some of its own.
struct Array<'a> {
    buffer: &'a Buffer,
    dtype: DType,
    layout: Layout,
    /// The order in which a block of it must be packed, if the routine takes no strides for it.
    order: Option<&'static [usize]>,
}

impl<'a> Array<'a> {
    fn new(buffer: &'a Buffer, dtype: DType, offset: usize, dims: &[(usize, isize)]) -> Self {
        let (shape, strides) = dims.iter().copied().unzip();
        Self { buffer, dtype, layout: Layout { shape, strides, offset }, order: None }
    }

    /// A new buffer for the different elements of a block, and their layout in it.
    fn room(&self, gpu: &Arc<Gpu>, block: &Layout) -> Result<(Buffer, Layout)> {
        let shape = block.unbroadcast().shape;
        let packed = self.order.map_or(Layout::contiguous(&shape), |order| Layout::ordered(&shape, order));
        Ok((gpu.allocate(packed.numel(), self.dtype.size())?, packed))
    }
}

type Compute<'a> = &'a dyn Fn(&[&Buffer], &[Layout], &Buffer) -> Result<()>;

/// Has `compute` fill a packed result for each block of the first `dims` dimensions, from its operands' buffers
/// and layouts. Dimensions along which the output does not move are summed.
fn each(gpu: &Arc<Gpu>, dims: usize, operands: &[Array], output: Array, compute: Compute) -> Result<()> {
    let summed = output.layout.strides.iter().map(|&stride| isize::from(stride == 0)).collect();
    let mut arrays: Vec<_> =
        operands.iter().map(|own| (own.layout.clone(), Need::OnePage(own.dtype))).collect();
    arrays.push((output.layout.clone(), Need::Few(gpu.page_len(output.dtype))));
    arrays.push((Layout { strides: summed, offset: 0, ..output.layout.clone() }, Need::Nothing));
    gpu.cut(arrays, dims, &mut |blocks| {
        let [blocks @ .., target, depth] = blocks else { unreachable!("they were added") };
        let (mut homes, mut layouts) = (Vec::new(), Vec::new());
        for (own, block) in operands.iter().zip(blocks) {
            if let (Some((page, within)), None) = (gpu.locate(block, own.dtype), own.order) {
                homes.push(Ok(&own.buffer.pages()[page]));
                layouts.push(within);
            } else {
                let (room, packed) = own.room(gpu, block)?;
                copy(gpu, own.dtype, (own.buffer, &block.unbroadcast()), (&room, &packed), None)?;
                homes.push(Err(room));
                layouts.push(packed.broadcast_to(&block.shape));
            }
        }
        let buffers: Vec<_> =
            homes.iter().map(|home| home.as_ref().map_or_else(|room| room, |page| *page)).collect();
        let (result, packed) = output.room(gpu, target)?;
        compute(&buffers, &layouts, &result)?;
        let fold = (depth.offset > 0).then_some(Fold::Sum);
        copy(gpu, output.dtype, (&result, &packed), (output.buffer, &target.unbroadcast()), fold)
    })
}

/// `layout` with a dimension of `size` at `dim`, along which it does not move.
fn repeated(layout: &Layout, dim: usize, size: usize) -> Vec<(usize, isize)> {
    let mut dims: Vec<_> = layout.dims().collect();
    dims.insert(dim, (size, 0));
    dims
}

/// `layout` with dimension `dim` merged into the next.
fn merged(layout: &Layout, dim: usize) -> Layout {
    let mut merged = layout.clone().remove(dim + usize::from(layout.shape[dim + 1] == 1));
    merged.shape[dim] = layout.shape[dim] * layout.shape[dim + 1];
    merged
}

impl Gpu {
    /// Refuses a product whose smallest block is past a page. It will only run later.
    pub fn check_product(&self, product: &Product) -> Result<()> {
        let least = match product {
            Product::Matmul(_) => 1,
            Product::Convolution(Convolution { window, .. }) => {
                window.plane().max(window.places()).max(window.taps())
            }
            Product::Quantized(task) => task.a.shape[1],
        };
        let bytes = least as u64 * product.dtype().size() as u64;
        if bytes > self.info.max_buffer_bytes {
            Err(self.unsplittable(product.name(), bytes))
        } else {
            Ok(())
        }
    }
}

/// The bare product comes first, and then its epilogue as elementwise work.
pub(super) fn product(
    gpu: &Arc<Gpu>,
    job: Job,
    product: &Product,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    let (program, others) = (&job.expression.program, outputs.len() - 1);
    let stored = program.steps[usize::from(program.results[others])].source == Source::Product;
    let spare = gpu.allocate(if stored { 0 } else { job.expression.len() }, product.dtype().size())?;
    let (bare, outputs) = if stored { (outputs[others], &outputs[..others]) } else { (&spare, outputs) };
    match product {
        Product::Matmul(task) => matmul(gpu, task, operands, bare)?,
        Product::Convolution(task) => convolution(gpu, task, operands, bare)?,
        Product::Quantized(task) => quantized(gpu, task, operands, bare)?,
    }
    map(gpu, Piece::epilogue(gpu, job, bare).job(), outputs)
}

/// The dimensions are the batch, then m, k and n.
fn matmul(gpu: &Arc<Gpu>, task: &Matmul, operands: &[&Buffer], output: &Buffer) -> Result<()> {
    let (Matmul { a, b, stored, dtype }, [_, m, k, n], rank) = (task, task.sizes(), task.a.rank());
    let result = Layout::contiguous(&[task.batch_shape(), &[m, n]].concat());
    let operands = [
        Array::new(operands[0], stored[0], a.offset, &repeated(a, rank, n)),
        Array::new(operands[1], stored[1], b.offset, &repeated(b, rank - 2, m)),
    ];
    let output = Array::new(output, *dtype, 0, &repeated(&result, rank - 1, k));
    each(gpu, rank + 1, &operands, output, &|operands, layouts, result| {
        let (a, b) = (layouts[0].clone().remove(rank), layouts[1].clone().remove(rank - 2));
        product::bare(gpu, &Product::Matmul(Matmul { a, b, ..*task }), operands, result)
    })
}

/// The dimensions are the images, the groups, the filters and the channels.
fn convolution(gpu: &Arc<Gpu>, task: &Convolution, operands: &[&Buffer], output: &Buffer) -> Result<()> {
    let Convolution { filters, planes, window, dtype, .. } = task;
    let ([images, groups, channels, count], taps) = (task.sizes(), window.taps());
    let [group, filter, tap] = std::array::from_fn(|dim| filters.strides[dim]);
    let weights =
        [(images, 0), (groups, group), (count, filter), (channels, taps as isize * tap), (taps, tap)];
    let pixels = [repeated(planes, 2, count), vec![(window.plane(), 1)]].concat();
    let operands = [
        Array::new(operands[0], *dtype, filters.offset, &weights),
        Array::new(operands[1], *dtype, planes.offset, &pixels),
    ];
    let [image, group, filter] = task.steps().map(|step| step as isize);
    let places = [(images, image), (groups, group), (count, filter), (channels, 0), (window.places(), 1)];
    let order = task.of_filters.then_some(&[1, 2, 0, 3, 4][..]);
    let output = Array { order, ..Array::new(output, *dtype, 0, &places) };
    each(gpu, 4, &operands, output, &|operands, layouts, result| {
        let (filters, planes) = (merged(&layouts[0], 3).remove(0), layouts[1].clone().remove(4).remove(2));
        product::bare(gpu, &Product::Convolution(Convolution { filters, planes, ..*task }), operands, result)
    })
}

/// The dimensions are m and n.
fn quantized(gpu: &Arc<Gpu>, task: &Quantized, operands: &[&Buffer], output: &Buffer) -> Result<()> {
    let (Quantized { a, n, bits }, m) = (task, task.a.shape[0]);
    let columns = |buffer| {
        let dims = [(m, 0), (*n, 1), (Buffer::len(buffer) / 4 / n, *n as isize)];
        Array { order: Some(&[0, 2, 1]), ..Array::new(buffer, DType::UInt32, 0, &dims) }
    };
    let rows = Array::new(operands[0], DType::Float32, a.offset, &repeated(a, 1, *n));
    let output = Array::new(output, DType::Float32, 0, &[(m, *n as isize), (*n, 1)]);
    each(gpu, 2, &[rows, columns(operands[1]), columns(operands[2])], output, &|operands, layouts, result| {
        let block = Quantized { a: layouts[0].clone().remove(1), n: layouts[0].shape[1], bits: *bits };
        product::bare(gpu, &Product::Quantized(block), operands, result)
    })
}

/// The dimensions are the batch, and the teams of heads that share no key or value with another.
pub(super) fn attention(
    gpu: &Arc<Gpu>,
    task: &Attention,
    operands: &[&Buffer],
    output: &Buffer,
) -> Result<()> {
    let (keys, values) = (task.key.shape[1], task.value.shape[1]);
    let teams = if keys == values { keys } else { 1 };
    let array = |buffer, dtype, layout: &Layout| {
        let mut dims = repeated(layout, 1, teams);
        dims[2].0 /= teams;
        dims[1].1 = dims[2].1 * dims[2].0 as isize;
        Array::new(buffer, dtype, layout.offset, &dims)
    };
    let floats = [&task.query, &task.key, &task.value].map(|layout| (layout, DType::Float32));
    let all = floats.into_iter().chain(task.mask.as_ref().map(|(layout, dtype)| (layout, *dtype)));
    let all: Vec<_> =
        all.zip(operands).map(|((layout, dtype), buffer)| array(*buffer, dtype, layout)).collect();
    each(gpu, 2, &all, array(output, DType::Float32, &task.result), &|operands, layouts, output| {
        let [query, key, value] = std::array::from_fn(|n| merged(&layouts[n], 1));
        let mask = task.mask.as_ref().map(|&(_, dtype)| (merged(&layouts[3], 1), dtype));
        let result = Layout::contiguous(&[&query.shape[..3], &value.shape[3..]].concat());
        attention::run(gpu, &Attention { query, key, value, mask, result, ..*task }, operands, output)
    })
}
