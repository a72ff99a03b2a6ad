//! What a lane is asked to run: an elementwise [`Expression`], feeding one of a few [`Routine`]s.

mod builder;
mod expression;
pub(crate) mod fft;
pub(crate) mod linalg;
pub(crate) mod maths;
mod op;
mod routine;

pub(crate) use builder::Builder;
pub(crate) use expression::{Access, Expression, Program, Reg, Source, Step};
pub(crate) use op::{Fold, Op};
pub(crate) use routine::{Axis, Matmul, Routine};

/// One unit of work. It is never empty, and its buffers are passed beside it.
pub(crate) struct Kernel {
    pub expression: Expression,
    pub routine: Routine,
}
