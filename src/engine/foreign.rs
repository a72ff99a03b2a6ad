//! Values on a GPU that code other than the library's reads or writes.

use super::fault::Faults;
use super::value::{Value, View};
use crate::error::TryVec;
use crate::gpu::Program;
use crate::kernel::Routine;
use crate::layout::Layout;
use crate::{DType, Device, Result};

impl View {
    /// What a user's shader makes of zeros of `shape`, given row-major copies of `inputs`. None of them is empty.
    pub fn custom(
        device: &Device,
        program: &Program,
        inputs: &[Self],
        (dtype, shape): (DType, &[usize]),
        workgroups: [usize; 3],
    ) -> Result<Self> {
        let inputs = inputs.iter().map(|input| Ok(input.packed(None)?.value)).try_vec()?;
        let zeros = Self::constant(device, dtype, shape, 0.into());
        let mut output = [device.allocate(zeros.value.len, dtype)?];
        zeros.feed(Routine::Map, &[], &mut output)?;
        let buffers = inputs.iter().map(Value::force).chain([Ok(&output[0])]).map(|buffer| Ok(buffer?.gpu()));
        device.gpu_lane("custom_kernel")?.run_custom(program, &buffers.try_vec()?, workgroups)?;
        let (faults, [output]) =
            (inputs.iter().fold(Faults::default(), |faults, input| faults.union(input)), output);
        Ok(Self {
            value: Value::new(device, dtype, zeros.value.len, faults).holding(output),
            layout: Layout::contiguous(shape),
        })
    }
}

#[cfg(all(feature = "js", target_family = "wasm"))]
impl View {
    /// A row-major value for a page to fill, before anything reads it.
    pub fn unfilled(device: &Device, dtype: DType, shape: &[usize]) -> Result<Self> {
        let layout = Layout::contiguous(shape);
        let value = Value::new(device, dtype, layout.numel(), Faults::default());
        Ok(Self { value: value.holding(device.allocate(layout.numel(), dtype)?), layout })
    }

    /// The `GPUBuffer` of its whole value, which is only good while that lives.
    pub fn browser_buffer(&self) -> Result<wasm_bindgen::JsValue> {
        self.device().gpu_lane("buffer")?.browser_buffer(self.value.force()?.gpu())
    }
}
