//! The one place that compiles, binds and launches a shader.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::buffer::{Block, Page};
use super::queue::{Dispatch, PARAMS_BYTES};
use super::wgsl::{self, Array, Constant, INVOCATIONS, Mode, Shader, Template};
use super::{Buffer, Gpu};
use crate::error::{Result, ensure};
use crate::kernel::{Expression, Fold, Op, Source, Step};
use crate::{DType, KernelProfile, Scalar};

const MAX_PIPELINES: usize = 1024;
const MAX_BIND_GROUPS: usize = 4096;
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
    buffers: SmallVec<[&'a Buffer; 8]>,
    params: SmallVec<[u32; 64]>,
    real_params: SmallVec<[f64; 4]>,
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
            self.shader.params.push(name);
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
        let pages: SmallVec<[&Page; 8]> =
            self.buffers.iter().map(|buffer| buffer.whole(name)).collect::<Result<_>>()?;
        let (work, mut bytes) = (self.group_work(), pages.iter().map(|page| page.len as u64).sum());
        let most = (gpu.work_limit / work).clamp(1, MAX_GROUPS) as usize;

        let queue = &mut *gpu.queue.lock();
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
            };
            self.params[0] = first as u32;
            queue.dispatch(gpu, dispatch, &self.params, &pages, &|index| {
                self.shader.arrays[index].mode.writes()
            });
        }
        Ok(())
    }
}

/// Which of a shader's buffers it writes, a bit each, below a leading one.
type LayoutKey = u32;

/// A pipeline with its source, which a profile shows.
type Compiled = (wgpu::ComputePipeline, Arc<str>);

#[derive(Default)]
pub(super) struct Caches {
    /// Each with the time of its last use.
    pipelines: FxHashMap<Vec<u8>, (Compiled, u64)>,
    clock: u64,
    key: Transcript,
    layouts: FxHashMap<LayoutKey, wgpu::BindGroupLayout>,
    bind_groups: FxHashMap<(LayoutKey, SmallVec<[u64; 8]>), wgpu::BindGroup>,
}

/// Keeps all that is hashed into it, which makes an exact key of a borrowed value.
#[derive(Default)]
struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}

impl Caches {
    fn pipeline(
        &mut self,
        Gpu { device, watch, .. }: &Gpu,
        shader: &Shader,
        compiles: &mut u64,
    ) -> (Compiled, LayoutKey) {
        let layout = shader.arrays.iter().fold(1, |bits, array| bits << 1 | u32::from(array.mode.writes()));
        self.clock += 1;
        self.key.0.clear();
        shader.hash(&mut self.key);
        if let Some((pipeline, used)) = self.pipelines.get_mut(&self.key.0) {
            *used = self.clock;
            return (pipeline.clone(), layout);
        }
        if self.pipelines.len() >= MAX_PIPELINES {
            let oldest = self.pipelines.values().map(|&(_, used)| used).min();
            self.pipelines.retain(|_, &mut (_, used)| Some(used) != oldest);
        }
        *compiles += 1;
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let pipeline = compile(
            device,
            shader,
            self.layouts.entry(layout).or_insert_with(|| bind_group_layout(device, shader)),
        );
        watch.work(scope, None);
        self.pipelines.insert(self.key.0.clone(), (pipeline.clone(), self.clock));
        (pipeline, layout)
    }

    fn bind_group(
        &mut self,
        device: &wgpu::Device,
        layout: LayoutKey,
        ring: &wgpu::Buffer,
        pages: &[&Page],
    ) -> wgpu::BindGroup {
        if self.bind_groups.len() >= MAX_BIND_GROUPS {
            self.bind_groups.clear();
        }
        let create = || {
            let params = wgpu::BufferBinding {
                buffer: ring,
                offset: 0,
                size: wgpu::BufferSize::new(PARAMS_BYTES as u64),
            };
            let arrays = pages.iter().map(|page| page.block.raw.as_entire_binding());
            let resources = [wgpu::BindingResource::Buffer(params)].into_iter().chain(arrays);
            let entries: Vec<_> = (0..)
                .zip(resources)
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.layouts[&layout],
                entries: &entries,
            })
        };
        self.bind_groups
            .entry((layout, pages.iter().map(|page| page.block.id).collect()))
            .or_insert_with(create)
            .clone()
    }

    pub fn forget(&mut self, blocks: &[Block]) {
        self.bind_groups.retain(|(_, ids), _| !blocks.iter().any(|block| ids.contains(&block.id)));
    }
}

fn bind_group_layout(device: &wgpu::Device, shader: &Shader) -> wgpu::BindGroupLayout {
    let arrays = shader
        .arrays
        .iter()
        .map(|array| wgpu::BufferBindingType::Storage { read_only: !array.mode.writes() });
    let entries: Vec<_> = (0..)
        .zip([wgpu::BufferBindingType::Uniform].into_iter().chain(arrays))
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None },
            count: None,
        })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn compile(device: &wgpu::Device, shader: &Shader, bindings: &wgpu::BindGroupLayout) -> Compiled {
    let label = Some(shader.template.name);
    let code: Arc<str> = shader.source(device.features().contains(wgpu::Features::SHADER_F64)).into();
    let source = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl((*code).into()) };
    // SAFETY: layouts are checked on the host, computed addresses are clamped, and every loop is bounded.
    let module =
        unsafe { device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked()) };
    // The error that reaches the device says only that the shader did not compile.
    #[cfg(all(debug_assertions, not(target_family = "wasm")))]
    for message in pollster::block_on(module.get_compilation_info()).messages {
        eprintln!("{}", message.message);
    }
    let layout =
        wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(bindings)], immediate_size: 0 };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layout)),
        module: &module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    (pipeline, code)
}
