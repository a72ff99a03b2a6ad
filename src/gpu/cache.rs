//! Compiles shaders and makes bind groups, and keeps both for the next launch.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Gpu;
use super::buffer::{Block, Page};
use super::queue::PARAMS_BYTES;
use super::wgsl::Shader;

const MAX_PIPELINES: usize = 1024;
const MAX_BIND_GROUPS: usize = 4096;

/// Which of a shader's buffers it writes, a bit each, below a leading one.
type LayoutKey = u32;

/// A pipeline with its source, which a profile shows.
type Compiled = (wgpu::ComputePipeline, Arc<str>);

#[derive(Default)]
pub(super) struct Caches {
    /// Each with the time of its last use.
    pipelines: FxHashMap<Vec<usize>, (Compiled, u64)>,
    clock: u64,
    key: Transcript,
    layouts: FxHashMap<LayoutKey, wgpu::BindGroupLayout>,
    bind_groups: FxHashMap<(LayoutKey, SmallVec<u64, 8>), wgpu::BindGroup>,
    /// How many pipelines and bind groups have been made.
    pub made: u64,
}

/// Keeps all that is hashed into it, which makes an exact key of a borrowed value.
#[derive(Default)]
struct Transcript(Vec<usize>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes.iter().map(|&byte| usize::from(byte)));
    }

    fn write_u16(&mut self, number: u16) {
        self.0.push(number.into());
    }

    fn write_usize(&mut self, number: usize) {
        self.0.push(number);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the words are used")
    }
}

impl Caches {
    pub fn pipeline(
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
        self.made += 1;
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

    pub fn bind_group(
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
            self.made += 1;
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
