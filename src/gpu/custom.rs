//! A user's own shader. Whatever could make its dispatch invalid is refused when it is compiled, because a
//! later error could not be traced to it, and would spoil the device.

use std::sync::Arc;

use super::queue::Dispatch;
use super::{Buffer, Gpu};
use crate::error::{Result, TryVec, ensure, error};
use crate::{DType, KernelProfile};

const OP: &str = "custom_kernel";

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    code: Arc<str>,
}

impl Gpu {
    /// Compiles a shader whose bindings hold these dtypes. It writes the last one.
    pub async fn compile_custom(&self, code: &str, dtypes: &[DType]) -> Result<Program> {
        self.check()?;
        let (device, limit) = (&self.device, self.info.max_kernel_buffers);
        ensure!(
            dtypes.len() <= limit,
            Limit,
            OP,
            "{} buffers are past this GPU's limit of {limit}",
            dtypes.len()
        );
        let entries: Vec<_> = (0..)
            .zip(dtypes)
            .map(|(binding, dtype)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: binding as usize + 1 < dtypes.len() },
                    has_dynamic_offset: false,
                    min_binding_size: wgpu::BufferSize::new(dtype.size().max(4) as u64),
                },
                count: None,
            })
            .collect();
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let groups = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        };

        let (module, pipeline, refusals) = {
            let [outer, inner] = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
                .map(|kind| device.push_error_scope(kind));
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source: wgpu::ShaderSource::Wgsl(code.into()),
            });
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&device.create_pipeline_layout(&groups)),
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            (module, pipeline, [inner.pop(), outer.pop()])
        };
        self.queue.lock().totals.compiles += 1;
        for refusal in refusals {
            let Some(refusal) = refusal.await else { continue };
            let mut messages = module.get_compilation_info().await.messages.into_iter();
            return Err(
                match messages.find(|message| message.message_type == wgpu::CompilationMessageType::Error) {
                    Some(wgpu::CompilationMessage { message, location: Some(at), .. }) => {
                        error!(Argument, OP, "line {}: {}", at.line_number, message.trim())
                    }
                    _ => error!(Argument, OP, "{}", refusal.to_string().trim()),
                },
            );
        }
        Ok(Program { pipeline, layout, code: code.into() })
    }

    /// Each buffer is bound at its own length, so that `arrayLength` tells that.
    pub fn run_custom(&self, program: &Program, buffers: &[&Buffer], workgroups: [usize; 3]) -> Result<()> {
        self.check()?;
        let limit = self.device.limits().max_compute_workgroups_per_dimension as usize;
        ensure!(
            workgroups.iter().all(|&count| count <= limit),
            Limit,
            OP,
            "{workgroups:?} workgroups are past the limit of {limit} a dimension"
        );
        let pages = buffers.iter().map(|buffer| buffer.whole(OP)).try_vec()?;
        let entries: Vec<_> = (0..)
            .zip(&pages)
            .map(|(binding, page)| {
                let size = wgpu::BufferSize::new(page.len.next_multiple_of(4) as u64);
                let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &page.block.raw,
                    offset: 0,
                    size,
                });
                wgpu::BindGroupEntry { binding, resource }
            })
            .collect();
        let dispatch = Dispatch {
            pipeline: program.pipeline.clone(),
            bindings: self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &program.layout,
                entries: &entries,
            }),
            grid: workgroups.map(|count| count as u32),
            about: KernelProfile {
                name: "custom",
                bytes: pages.iter().map(|page| page.len as u64).sum(),
                time: None,
                wgsl: Some(program.code.clone()),
            },
            // Its loops are unknown.
            work: workgroups
                .iter()
                .fold(1 << 16, |work: u64, &count| work.saturating_mul(count as u64))
                .min(self.work_limit),
            is_untried: true,
        };
        self.queue.lock().dispatch(self, dispatch, &[], &pages, &|index| index + 1 == pages.len());
        Ok(())
    }
}

/// The browser's own objects, for a page to encode commands of its own.
#[cfg(all(feature = "js", target_family = "wasm"))]
impl Gpu {
    pub fn browser_device(&self) -> wasm_bindgen::JsValue {
        self.device.as_webgpu().expect("a browser has no other backend").into()
    }

    /// Submits the waiting commands first, so that the page's come after them.
    pub fn browser_buffer(&self, buffer: &Buffer) -> Result<wasm_bindgen::JsValue> {
        self.check()?;
        self.queue.lock().submit(self);
        Ok(buffer.whole("buffer")?.block.raw.as_webgpu().expect("a browser has no other backend").into())
    }
}
