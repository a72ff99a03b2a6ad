//! Hands buffers and kernels to whichever lane a device is.

use std::sync::Arc;

use smallvec::SmallVec;
use web_time::Instant;

use super::profile::CPU_PROFILE;
use super::{Device, Value};
use crate::kernel::{Kernel, Routine};
use crate::{DType, KernelProfile, Result, cpu, gpu};

pub(super) enum Buffer {
    Cpu(cpu::Buffer),
    Gpu(Box<gpu::Buffer>),
    /// That of another value, which is computed. It is only ever read.
    Shared(Arc<Value>),
}

macro_rules! accessors {
    ($($variant:ident: $get:ident, $get_mut:ident -> $type:ty;)*) => {$(
        pub fn $get(&self) -> &$type {
            let Self::$variant(buffer) = self.own() else { unreachable!("devices are checked before kernels") };
            buffer
        }

        fn $get_mut(&mut self) -> &mut $type {
            let Self::$variant(buffer) = self else { unreachable!("devices are checked before kernels") };
            buffer
        }
    )*};
}

impl Buffer {
    #[inline]
    fn own(&self) -> &Self {
        let mut buffer = self;
        while let Self::Shared(owner) = buffer {
            buffer = owner.buffer.get().expect("it was forced");
        }
        buffer
    }

    /// Whether it is in several buffers of a GPU.
    pub fn is_paged(&self) -> bool {
        matches!(self.own(), Self::Gpu(buffer) if buffer.is_paged())
    }

    accessors! {
        Cpu: cpu, cpu_mut -> cpu::Buffer;
        Gpu: gpu, gpu_mut -> gpu::Buffer;
    }
}

type Buffers<T> = SmallVec<T, 8>;

#[inline(always)]
fn each<'a, T>(buffers: &[&'a Buffer], lane: impl Fn(&'a Buffer) -> &'a T) -> Buffers<&'a T> {
    let mut list = Buffers::new();
    buffers.iter().for_each(|buffer| list.push(lane(buffer)));
    list
}

impl Device {
    /// A buffer for `len` elements, holding whatever it held before.
    pub(super) fn allocate(&self, len: usize, dtype: DType) -> Result<Buffer> {
        Ok(match self.lane() {
            None => Buffer::Cpu(cpu::Buffer::for_elements(len, dtype.size())?),
            Some(gpu) => Buffer::Gpu(gpu.allocate(len, dtype.size())?.into()),
        })
    }

    /// Moves host data here.
    pub(super) fn adopt(&self, host: cpu::Buffer) -> Result<Buffer> {
        Ok(match self.lane() {
            None => Buffer::Cpu(host),
            Some(gpu) => Buffer::Gpu(gpu.upload(host.elements())?.into()),
        })
    }

    /// How many inputs and outputs a kernel with this routine may have in all.
    pub(super) fn bindings(&self, routine: &Routine) -> usize {
        self.lane()
            .map_or(usize::MAX, |gpu| gpu.info.max_kernel_buffers - gpu::Gpu::reserved_bindings(routine))
    }

    pub(super) fn run(
        &self,
        kernel: &Kernel,
        inputs: &[&Buffer],
        operands: &[&Buffer],
        outputs: &mut [Buffer],
    ) -> Result<()> {
        if let Some(gpu) = self.lane() {
            let (inputs, operands) = (each(inputs, Buffer::gpu), each(operands, Buffer::gpu));
            return gpu.run(
                kernel,
                &inputs,
                &operands,
                &outputs.iter_mut().map(Buffer::gpu_mut).collect::<Buffers<_>>(),
            );
        }
        let (inputs, operands) = (each(inputs, Buffer::cpu), each(operands, Buffer::cpu));
        let start = CPU_PROFILE.is_active().then(Instant::now);
        cpu::run(
            kernel,
            &inputs,
            &operands,
            &mut outputs.iter_mut().map(Buffer::cpu_mut).collect::<Buffers<_>>(),
        )?;
        if let Some(start) = start {
            let buffers = inputs.into_iter().chain(operands).chain(outputs.iter().map(Buffer::cpu));
            let bytes = buffers.map(|buffer| buffer.elements::<u8>().len() as u64).sum();
            CPU_PROFILE.record(KernelProfile {
                name: kernel.routine.name(),
                bytes,
                time: Some(start.elapsed()),
                wgsl: None,
            });
        }
        Ok(())
    }
}
