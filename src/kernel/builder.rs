//! Assembles an [`Expression`] step by step.

use super::{Access, Expression, Op, Program, Reg, Source, Step};
use crate::DType;
use crate::layout::{Layout, Shape};

pub(crate) struct Builder(Expression);

impl Builder {
    pub fn new(shape: &[usize]) -> Self {
        let program = Program { steps: Vec::with_capacity(8), ..Program::default() };
        Self(Expression { program, shape: Shape::from(shape), accesses: Vec::new(), constants: Vec::new() })
    }

    /// Registers a layout of the expression's shape.
    pub fn access(&mut self, layout: &Layout) -> u16 {
        self.0.accesses.push(Access { offset: layout.offset, strides: layout.strides.as_slice().into() });
        (self.0.accesses.len() - 1) as u16
    }

    pub fn load(&mut self, input: usize, layout: &Layout, dtype: DType) -> Reg {
        let access = self.access(layout);
        self.push(Source::Load { input: input as u16, access }, dtype)
    }

    pub fn address(&mut self, layout: &Layout) -> Reg {
        let access = self.access(layout);
        self.push(Source::Address { access }, DType::Int32)
    }

    /// Equal constants are not merged: the program must not depend on their values.
    pub fn constant(&mut self, bits: u64, dtype: DType) -> Reg {
        self.0.constants.push(bits);
        self.push(Source::Constant { slot: (self.0.constants.len() - 1) as u16 }, dtype)
    }

    pub fn product(&mut self, dtype: DType) -> Reg {
        self.push(Source::Product, dtype)
    }

    pub fn apply(&mut self, op: Op, operands: &[Reg], dtype: DType) -> Reg {
        match op {
            Op::Cast => self.cast(operands[0], dtype),
            _ => self.push(Source::Apply(op, std::array::from_fn(|n| operands[n % operands.len()])), dtype),
        }
    }

    fn cast(&mut self, reg: Reg, to: DType) -> Reg {
        let from = self.0.program.dtype(reg);
        if from == to {
            reg
        } else if from.is_complex() || to.is_complex() {
            self.cast_by_parts(reg, from, to)
        } else if to == DType::Bool {
            let reg = self.cast(reg, from.arithmetic());
            let zero = self.constant(0, from.arithmetic());
            self.apply(Op::Ne, &[reg, zero], to)
        } else if let Some(via) = Op::cast_via(from, to) {
            let halfway = self.cast(reg, via);
            self.cast(halfway, to)
        } else {
            self.push(Source::Apply(Op::Cast, [reg; 3]), to)
        }
    }

    fn cast_by_parts(&mut self, reg: Reg, from: DType, to: DType) -> Reg {
        let mut part = |op: Op| match from.is_complex() {
            true => {
                let part = self.apply(op, &[reg], from.to_real());
                self.cast(part, to.to_real())
            }
            false if op == Op::Re => self.cast(reg, to.to_real()),
            false => self.constant(0, to.to_real()),
        };
        let real = part(Op::Re);
        if to != DType::Bool && !to.is_complex() {
            return real;
        }
        let imag = part(Op::Im);
        self.apply(if to == DType::Bool { Op::Or } else { Op::Pair }, &[real, imag], to)
    }

    fn push(&mut self, source: Source, dtype: DType) -> Reg {
        self.0.program.steps.push(Step { source, dtype });
        (self.0.program.steps.len() - 1) as Reg
    }

    /// Ends the program, and merges the dimensions that every access walks as one.
    pub fn finish(self, results: &[Reg]) -> Expression {
        let Self(mut expression) = self;
        let Expression { program, shape, accesses, .. } = &mut expression;
        program.results = results.into();
        let mut rank = 0;
        for dim in 0..shape.len() {
            let size = shape[dim];
            if size == 1 {
                continue;
            }
            if rank > 0 && accesses.iter().all(|a| a.strides[rank - 1] == a.strides[dim] * size as isize) {
                shape[rank - 1] *= size;
            } else {
                shape[rank] = size;
                rank += 1;
            }
            accesses.iter_mut().for_each(|access| access.strides[rank - 1] = access.strides[dim]);
        }
        shape.truncate(rank);
        shape.resize(rank.max(1), 1);
        for access in accesses {
            access.strides.truncate(rank);
            access.strides.resize(rank.max(1), 1);
        }
        expression
    }
}
