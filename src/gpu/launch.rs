//! The one place that binds and launches a shader.

use smallvec::SmallVec;

use super::buffer::Page;
use super::queue::{Dispatch, PARAMS_BYTES};
use super::wgsl::{self, Array, Constant, INVOCATIONS, Mode, Name, Shader, Template};
use super::{Buffer, Gpu};
use crate::error::{Result, ensure};
use crate::kernel::{Expression, Fold, Op, Source, Step};
use crate::{DType, KernelProfile, Scalar};

/// WebGPU's limit for one dimension of a dispatch.
const MAX_GROUPS: u64 = 65_535;
/// What a trip to memory is worth, in multiply-adds.
const ACCESS_WORK: u64 = 16;

/// An expression with its inputs.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub expression: &'a Expression,
    pub inputs: &'a [&'a Buffer],
}

/// A dispatch being put together. Whatever goes in `shader` selects the code, and the rest does not.
pub(super) struct Launch<'a> {
    shader: Shader<'a>,
    expression: Option<&'a Expression>,
    buffers: SmallVec<&'a Buffer, 8>,
    params: SmallVec<u32, 64>,
    real_params: SmallVec<f64, 4>,
    loops: usize,
    arithmetic: u64,
}

impl<'a> Launch<'a> {
    pub fn new(template: &'static Template) -> Self {
        Self {
            shader: Shader::new(template),
            expression: None,
            buffers: SmallVec::new(),
            params: SmallVec::new(),
            real_params: SmallVec::new(),
            loops: 4,
            arithmetic: 0,
        }
        .params([("first_group", 0), ("zero", 0)])
    }

    /// Gives the template `evaluate` and `value`.
    pub fn expression(mut self, Job { expression, inputs }: Job<'a>) -> Self {
        for (index, buffer) in inputs.iter().enumerate() {
            let loads = |source| matches!(source, Source::Load { input, .. } if usize::from(input) == index);
            let step = expression.program.steps.iter().find(|step| loads(step.source));
            self = self.bind(
                "input",
                Some(index),
                buffer,
                step.expect("every input is loaded").dtype,
                Mode::Read,
            );
        }
        self.shader.set_expression(expression);
        Self { expression: Some(expression), ..self }
    }

    /// Gives the template `store`, which puts each result in its output.
    pub fn results(mut self, outputs: &[&'a Buffer], mode: Mode) -> Self {
        let program = &self.expression.expect("results follow their expression").program;
        for (index, (buffer, &reg)) in outputs.iter().zip(&program.results).enumerate() {
            self = self.bind("result", Some(index), buffer, program.dtype(reg), mode);
        }
        self
    }

    /// Adds where an access points to the results, as `address`.
    pub fn target(mut self, access: u16) -> Self {
        self.shader.target = Some(access);
        self
    }

    /// Gives the template `combine` and `identity`. With no fold, the later value wins.
    pub fn fold(mut self, fold: Option<Fold>) -> Self {
        self.shader.fold = Some(fold);
        self
    }

    pub fn array(self, name: &'static str, buffer: &'a Buffer, dtype: DType, mode: Mode) -> Self {
        self.bind(name, None, buffer, dtype, mode)
    }

    fn bind(
        mut self,
        name: &'static str,
        index: Option<usize>,
        buffer: &'a Buffer,
        dtype: DType,
        mode: Mode,
    ) -> Self {
        self.shader.arrays.push(Array { name, index, dtype, mode });
        self.buffers.push(buffer);
        self
    }

    pub fn constant(mut self, name: &'static str, value: impl Into<Constant>) -> Self {
        self.shader.constants.push((name, value.into()));
        self
    }

    /// Adds fields to `params`. Negative numbers wrap.
    pub fn params(mut self, params: impl IntoIterator<Item = (&'static str, usize)>) -> Self {
        for (name, value) in params {
            self.shader.params.push(Name(name));
            self.params.push(value as u32);
        }
        self
    }

    /// Gives the template `Real`, as float32 or float64, with all of `shaders/lib/real.wgsl`.
    pub fn real(mut self, dtype: DType) -> Self {
        self.shader.real = Some(dtype);
        self
    }

    /// Gives the template a function of each name, which returns that number as a `Real`.
    pub fn real_params(mut self, params: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        for (name, value) in params {
            self.shader.real_params.push(name);
            self.real_params.push(value);
        }
        self
    }

    /// Says about how often an invocation goes to memory and evaluates the expression, if more than a few times.
    pub fn loops(self, loops: usize) -> Self {
        Self { loops, ..self }
    }

    /// Says how many multiply-adds of `Real` an invocation does besides.
    pub fn arithmetic(self, arithmetic: u64) -> Self {
        Self { arithmetic, ..self }
    }

    /// About what one workgroup's work is worth, in float32 multiply-adds.
    fn group_work(&self) -> u64 {
        // Float64 is in software, or on most GPUs hardly faster.
        let weight = |dtype: DType| if dtype.to_real() == DType::Float64 { 32 } else { 1 };
        let step_work = |step: &Step| match step.source {
            Source::Load { .. } => ACCESS_WORK,
            Source::Apply(Op::Function(_) | Op::Div | Op::Rem | Op::Sqrt | Op::IntPow | Op::Random, _) => {
                64 * weight(step.dtype)
            }
            _ => 2 * weight(step.dtype),
        };
        let steps =
            self.expression.map_or(0, |expression| expression.program.steps.iter().map(step_work).sum());
        let own =
            self.loops as u64 * (ACCESS_WORK + steps) + self.arithmetic * self.shader.real.map_or(1, weight);
        own.max(1) * INVOCATIONS as u64
    }

    /// Runs enough workgroups for this many invocations.
    pub fn run(self, gpu: &Gpu, invocations: usize) -> Result<()> {
        self.run_groups(gpu, invocations.div_ceil(INVOCATIONS))
    }

    /// Runs workgroups, in as many dispatches as keep each short. A long one would lose the device.
    pub fn run_groups(mut self, gpu: &Gpu, groups: usize) -> Result<()> {
        gpu.check()?;
        for &value in &self.real_params {
            let bits = Scalar::Float(value).to_bits(self.shader.real.expect("real parameters need a Real"));
            self.params.extend([bits as u32, (bits >> 32) as u32]);
        }
        if let Some(expression) = self.expression {
            self.params.resize(self.params.len().next_multiple_of(4), 0);
            wgsl::expression_words(expression, &mut self.params);
        }
        let name = self.shader.template.name;
        ensure!(
            4 * self.params.len() <= PARAMS_BYTES,
            Limit,
            name,
            "the expression has too many strided dimensions"
        );
        let pages: SmallVec<&Page, 8> =
            self.buffers.iter().map(|buffer| buffer.whole(name)).collect::<Result<_>>()?;
        let (work, mut bytes) = (self.group_work(), pages.iter().map(|page| page.len as u64).sum());
        let most = (gpu.work_limit / work).clamp(1, MAX_GROUPS) as usize;

        let queue = &mut *gpu.queue.lock();
        let made = queue.caches.made;
        let ((pipeline, code), layout) = queue.caches.pipeline(gpu, &self.shader, &mut queue.totals.compiles);
        let bindings = queue.caches.bind_group(&gpu.device, layout, &queue.ring, &pages);
        for first in (0..groups).step_by(most) {
            let count = most.min(groups - first) as u32;
            let dispatch = Dispatch {
                pipeline: pipeline.clone(),
                bindings: bindings.clone(),
                grid: [count, 1, 1],
                about: KernelProfile {
                    name,
                    bytes: std::mem::take(&mut bytes),
                    time: None,
                    wgsl: Some(code.clone()),
                },
                work: work * u64::from(count),
                is_untried: queue.caches.made != made,
            };
            self.params[0] = first as u32;
            queue.dispatch(gpu, dispatch, &self.params, &pages, &|index| {
                self.shader.arrays[index].mode.writes()
            });
        }
        Ok(())
    }
}
