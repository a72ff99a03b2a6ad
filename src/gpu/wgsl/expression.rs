//! Turns an expression into a WGSL function, whose sizes, strides and constants are all parameters.

use smallvec::SmallVec;

use super::emit;
use super::primitive::{apply, from_words, type_of};
use crate::DType;
use crate::kernel::{Expression, Program, Source};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Walk {
    Flat,
    Fixed,
    Strided,
}

/// What the code for an expression depends on.
#[derive(Hash)]
pub(super) struct Outline<'a> {
    pub program: &'a Program,
    rank: usize,
    walks: SmallVec<Walk, 16>,
    constants: usize,
}

/// Appends the parameters: the shape, each access's offset and strides, and two words for each constant.
pub(in crate::gpu) fn words(expression: &Expression, words: &mut impl Extend<u32>) {
    words.extend(expression.shape.iter().map(|&size| size as u32));
    for access in &expression.accesses {
        words.extend(
            [access.offset as u32].into_iter().chain(access.strides.iter().map(|&stride| stride as u32)),
        );
    }
    words.extend(expression.constants.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]));
}

fn word(index: usize) -> String {
    format!("params.words[{}][{}]", index / 4, index % 4)
}

impl<'a> Outline<'a> {
    pub fn of(expression: &'a Expression) -> Self {
        let walks = expression.accesses.iter().map(|access| match () {
            () if access.is_flat(&expression.shape) => Walk::Flat,
            () if access.is_fixed() => Walk::Fixed,
            () => Walk::Strided,
        });
        let (rank, constants) = (expression.shape.len(), expression.constants.len());
        Self { program: &expression.program, rank, walks: walks.collect(), constants }
    }

    pub fn dtype(&self) -> DType {
        self.program.dtype(self.program.results[0])
    }

    fn access_word(&self, access: usize) -> usize {
        self.rank + access * (self.rank + 1)
    }

    pub fn word_count(&self) -> usize {
        self.access_word(self.walks.len()) + 2 * self.constants
    }

    fn address(&self, access: u16) -> String {
        let first = self.access_word(access.into());
        let steps = match self.walks[usize::from(access)] {
            Walk::Flat => " + position".into(),
            Walk::Fixed => String::new(),
            Walk::Strided => {
                (0..self.rank).map(|dim| format!(" + c{dim} * {}", word(first + 1 + dim))).collect()
            }
        };
        word(first) + &steps
    }

    /// Declares `Results`, `evaluate`, and `Value` and `value` for the first result.
    pub fn declare(&self, target: Option<u16>, real: Option<DType>, code: &mut String) {
        let Program { steps, results } = self.program;
        emit!(code, "struct Results {{");
        (0..).zip(results).for_each(|(index, &reg): (u32, _)| {
            emit!(code, "    r{index}: {},", type_of(self.program.dtype(reg)))
        });
        emit!(code, "{}}}", if target.is_some() { "    address: u32,\n" } else { "" });

        let product = steps.iter().find(|step| step.source == Source::Product).map(|step| step.dtype);
        emit!(code, "alias Product = {};", type_of(product.or(real).unwrap_or(DType::Float32)));
        emit!(code, "fn evaluate(position: u32, product: Product) -> Results {{");
        if self.walks.contains(&Walk::Strided) {
            emit!(code, "    var c0 = position;");
            for dim in (1..self.rank).rev() {
                emit!(code, "    let c{dim} = c0 % {size};\n    c0 /= {size};", size = word(dim));
            }
        }
        for (index, step) in steps.iter().enumerate() {
            let value = match step.source {
                Source::Load { input, access } => format!("input{input}({})", self.address(access)),
                Source::Address { access } => self.address(access),
                Source::Product => "product".into(),
                Source::Constant { slot } => {
                    let first = self.access_word(self.walks.len()) + 2 * usize::from(slot);
                    from_words(&word(first), &word(first + 1), step.dtype)
                }
                Source::Apply(op, operands) => {
                    let [a, b, c] = operands.map(|reg| format!("s{reg}"));
                    apply(op, [&a, &b, &c], self.program.dtype(operands[op.arity() - 1]), step.dtype)
                }
            };
            emit!(code, "    let s{index} = {value};");
        }
        let fields: Vec<_> = results
            .iter()
            .map(|reg| format!("s{reg}"))
            .chain(target.map(|access| self.address(access)))
            .collect();
        emit!(code, "    return Results({});\n}}", fields.join(", "));
        emit!(code, "alias Value = {};", type_of(self.dtype()));
        emit!(code, "fn value(position: u32) -> Value {{ return evaluate(position, Product()).r0; }}");
    }
}
