//! A straight-line program over strided inputs, evaluated at every position of a shape.

use smallvec::SmallVec;

use super::{Builder, Op};
use crate::DType;
use crate::layout::{Layout, Shape, Strides};

/// The result of a step, by its place in the program.
pub(crate) type Reg = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The element of an input buffer that an access points to.
    Load {
        input: u16,
        access: u16,
    },
    /// The int32 address that an access points to.
    Address {
        access: u16,
    },
    Constant {
        slot: u16,
    },
    /// This position's element of the kernel's matrix product.
    Product,
    /// Operands past the primitive's arity repeat the first.
    Apply(Op, [Reg; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub source: Source,
    pub dtype: DType,
}

/// The part of an expression that shaders are keyed on. It holds no size and no scalar's value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub steps: Vec<Step>,
    pub results: SmallVec<Reg, 4>,
}

impl Program {
    pub fn dtype(&self, reg: Reg) -> DType {
        self.steps[usize::from(reg)].dtype
    }
}

/// How positions of the expression's shape map to addresses.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub offset: usize,
    pub strides: Strides,
}

impl Access {
    /// Whether the address is the offset plus the row-major position.
    pub fn is_flat(&self, shape: &[usize]) -> bool {
        let mut expected = 1;
        let mut dims = shape.iter().zip(&self.strides).rev();
        dims.all(|(&size, &stride)| stride == std::mem::replace(&mut expected, stride * size as isize))
    }

    /// Whether every position has the same address.
    pub fn is_fixed(&self) -> bool {
        self.strides.iter().all(|&stride| stride == 0)
    }
}

pub(crate) struct Expression {
    pub program: Program,
    /// At least one dimension, and no two that every access could merge.
    pub shape: Shape,
    pub accesses: Vec<Access>,
    /// The bits of each constant.
    pub constants: Vec<u64>,
}

impl Expression {
    /// Reads the first `len` elements of input 0.
    pub fn plain(dtype: DType, len: usize) -> Self {
        Self::view(dtype, &Layout::contiguous(&[len]))
    }

    /// Reads input 0 through `layout`.
    pub fn view(dtype: DType, layout: &Layout) -> Self {
        let mut builder = Builder::new(&layout.shape);
        let element = builder.load(0, layout, dtype);
        builder.finish(&[element])
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The dtype of the first result, which is the one that routines consume.
    pub fn dtype(&self) -> DType {
        self.program.dtype(self.program.results[0])
    }
}
