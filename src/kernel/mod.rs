//! What a lane is asked to run: an elementwise [`Expression`], feeding one of a few [`Routine`]s.

mod builder;
mod expression;
pub(crate) mod fft;
pub(crate) mod linalg;
pub(crate) mod maths;
mod op;
mod product;
mod routine;
mod window;

pub(crate) use builder::Builder;
pub(crate) use expression::{Access, Expression, Program, Reg, Source, Step};
pub(crate) use op::{Fold, Op};
pub(crate) use product::{Convolution, Matmul, Product, Quantized};
pub(crate) use routine::{Attention, Axis, Norm, Routine};
pub(crate) use window::{Slide, Window};

/// One unit of work. It is never empty, and its buffers are passed beside it.
pub(crate) struct Kernel {
    pub expression: Expression,
    pub routine: Routine,
}
