//! Shapes, views, joins, and reads and writes by index.

use crate::js::declare::entries;
use crate::js::output::{later, this};
use crate::{Diagonal, Dims, Indexing, Operand, Scalar, ScatterReduce, Tensor};

entries! {
    #[section = "Shape"]
    reshape(input: &Tensor, shape: Vec<isize>) => input.reshape(shape);
    #[method] view(input: &Tensor, shape: Vec<isize>) => input.view(shape);
    #[method] view_as(input: &Tensor, other: &Tensor) => input.view_as(other);
    flatten(input: &Tensor, start_dim: isize = 0, end_dim: isize = -1) => input.flatten(start_dim, end_dim);
    squeeze(input: &Tensor, dim: Dims = Dims::default()) => input.squeeze(dim);
    unsqueeze(input: &Tensor, dim: isize) => input.unsqueeze(dim);
    permute(input: &Tensor, dims: Vec<isize>) => input.permute(dims);
    transpose(input: &Tensor, dim0: isize, dim1: isize) => input.transpose(dim0, dim1);
    transpose(input: &Tensor) => input.reverse_dims();
    t(input: &Tensor) => input.t();
    #[getter] T(input: &Tensor) => input.reverse_dims();
    #[getter] mT(input: &Tensor) => input.mt();
    movedim(input: &Tensor, source: Dims, destination: Dims) => input.movedim(source, destination);
    #[method] expand(input: &Tensor, size: Vec<isize>) => input.expand(size);
    #[method] expand_as(input: &Tensor, other: &Tensor) => input.expand_as(other);
    broadcast_to(input: &Tensor, shape: Vec<isize>) => input.broadcast_to(shape);

    #[section = "Parts"]
    narrow(input: &Tensor, dim: isize, start: isize, length: usize) => input.narrow(dim, start, length);
    slice(input: &Tensor, start: isize [?], end: isize [?], dim: isize = 0) => input.slice(start, end, dim);
    select(input: &Tensor, dim: isize, index: isize) => input.select(dim, index);
    #[method] unfold(input: &Tensor, dimension: isize, size: usize, step: usize) => input.unfold(dimension, size, step);
    as_strided(input: &Tensor, size: Vec<usize>, stride: Vec<isize>, storage_offset: usize [?]) => input.as_strided(size, stride, storage_offset);
    split(input: &Tensor, split_size_or_sections: Vec<usize>, dim: isize = 0) => input.split_with_sizes(split_size_or_sections, dim);
    split(input: &Tensor, split_size_or_sections: usize, dim: isize = 0) => input.split(split_size_or_sections, dim);
    chunk(input: &Tensor, chunks: usize, dim: isize = 0) => input.chunk(chunks, dim);
    unbind(input: &Tensor, dim: isize = 0) => input.unbind(dim);
    diagonal(input: &Tensor, offset: isize [Diagonal], dim1: isize [?], dim2: isize [?]) => input.diagonal(Diagonal { offset, dim1, dim2 });

    #[section = "Join and repeat"]
    #[alias = "concatenate"] cat(tensors: Vec<Tensor>, dim: isize = 0) => Tensor::cat(&tensors, dim);
    stack(tensors: Vec<Tensor>, dim: isize = 0) => Tensor::stack(&tensors, dim);
    flip(input: &Tensor, dims: Vec<isize>) => input.flip(dims);
    roll(input: &Tensor, shifts: Vec<isize>, dims: Vec<isize> [?]) => input.roll(shifts, dims.as_deref());
    #[method] repeat(input: &Tensor, repeats: Vec<usize>) => input.repeat(repeats);
    tile(input: &Tensor, dims: Vec<usize>) => input.tile(dims);
    repeat_interleave(input: &Tensor, repeats: usize, dim: isize [?]) => input.repeat_interleave(repeats, dim);
    repeat_interleave(input: &Tensor, repeats: &Tensor, dim: isize [?]) => later(input.repeat_interleave_by_async(repeats, dim));
    meshgrid(tensors: Vec<Tensor>; indexing: Indexing = Indexing::default()) => Tensor::meshgrid(&tensors, indexing);
    diag(input: &Tensor, diagonal: isize = 0) => input.diag(diagonal);
    diag_embed(input: &Tensor, offset: isize [Diagonal], dim1: isize [?], dim2: isize [?]) => input.diag_embed(Diagonal { offset, dim1, dim2 });
    #[in_place] tril(input: &Tensor, diagonal: isize = 0) => input.tril(diagonal);
    #[in_place] triu(input: &Tensor, diagonal: isize = 0) => input.triu(diagonal);

    #[section = "Gather and scatter"]
    gather(input: &Tensor, dim: isize, index: &Tensor) => input.gather(dim, index);
    index_select(input: &Tensor, dim: isize, index: &Tensor) => input.index_select(dim, index);
    take_along_dim(input: &Tensor, indices: &Tensor, dim: isize [?]) => input.take_along_dim(indices, dim);
    gather_nd(input: &Tensor, indices: Vec<Option<Tensor>>) => input.gather_nd(&indices);
    scatter(input: &Tensor, dim: isize, index: &Tensor, src: Operand) => input.scatter(dim, index, src);
    /// `scatter` in place.
    #[method] scatter_(input: &Tensor, dim: isize, index: &Tensor, src: Operand) => this(input.scatter_(dim, index, src));
    scatter_add(input: &Tensor, dim: isize, index: &Tensor, src: &Tensor) => input.scatter_add(dim, index, src);
    /// `scatterAdd` in place.
    #[method] scatter_add_(input: &Tensor, dim: isize, index: &Tensor, src: &Tensor) => this(input.scatter_add_(dim, index, src));
    #[in_place] scatter_reduce(input: &Tensor, dim: isize, index: &Tensor, src: &Tensor, reduce: ScatterReduce; include_self: bool = true) => input.scatter_reduce(dim, index, src, reduce, include_self);
    scatter_nd(input: &Tensor, indices: Vec<Option<Tensor>>, shape: Vec<usize>) => input.scatter_nd(&indices, shape);
    index_add(input: &Tensor, dim: isize, index: &Tensor, source: &Tensor; alpha: Scalar = 1.into()) => input.index_add(dim, index, source, alpha);
    /// `indexAdd` in place.
    #[method] index_add_(input: &Tensor, dim: isize, index: &Tensor, source: &Tensor; alpha: Scalar = 1.into()) => this(input.index_add_(dim, index, source, alpha));
    index_put(input: &Tensor, indices: Vec<Tensor>, values: &Tensor, accumulate: bool = false) => input.index_put(&indices, values, accumulate);
    /// `indexPut` in place.
    #[method] index_put_(input: &Tensor, indices: Vec<Tensor>, values: &Tensor, accumulate: bool = false) => this(input.index_put_(&indices, values, accumulate));

    #[section = "Masks"]
    #[in_place] masked_fill(input: &Tensor, mask: &Tensor, value: Operand) => input.masked_fill(mask, value);
    #[in_place] masked_scatter(input: &Tensor, mask: &Tensor, source: &Tensor) => input.masked_scatter(mask, source);
    masked_select(input: &Tensor, mask: &Tensor) => later(input.masked_select_async(mask));
    masked_get(input: &Tensor, masks: Vec<Option<Tensor>>) => later(input.masked_get_async(&masks));
    masked_set(input: &Tensor, masks: Vec<Option<Tensor>>, values: Operand) => this(input.masked_set(&masks, values));
}
