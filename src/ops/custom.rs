//! A user's WGSL as an operation.

use std::sync::Arc;

use crate::engine::View;
use crate::error::{Result, ensure, error};
use crate::gpu::Program;
use crate::layout::check_shape;
use crate::tensor::tape::check_gradients;
use crate::{DType, Device, Tensor};

const OP: &str = "custom_kernel";

type Gradient = dyn Fn(&Tensor, &[Tensor], &Tensor) -> Result<Vec<Option<Tensor>>> + Send + Sync;

/// A compute shader that makes one tensor from some others, on one GPU.
///
/// The inputs are bindings 0, 1 and so on of group 0, as `var<storage, read>`, and the output is the next, as
/// `var<storage, read_write>`. Each is a row-major array of no fixed size, whose element is one of the tensor's, or a
/// `u32` of several narrower ones. The output starts as zeros.
#[derive(Clone)]
pub struct CustomKernel {
    device: Device,
    program: Program,
    inputs: Vec<DType>,
    output: DType,
    gradient: Option<Arc<Gradient>>,
}

impl CustomKernel {
    /// Compiles WGSL with one entry point, for inputs and an output of these dtypes.
    ///
    /// # Errors
    /// If the code does not compile, the error gives the line. The device is unharmed.
    #[cfg(not(target_family = "wasm"))]
    pub fn new(code: &str, inputs: &[DType], output: DType, device: &Device) -> Result<Self> {
        pollster::block_on(Self::new_async(code, inputs, output, device))
    }

    /// [`CustomKernel::new`] without blocking.
    pub async fn new_async(code: &str, inputs: &[DType], output: DType, device: &Device) -> Result<Self> {
        let program = device.gpu_lane(OP)?.compile_custom(code, &[inputs, &[output]].concat()).await?;
        Ok(Self { device: device.clone(), program, inputs: inputs.into(), output, gradient: None })
    }

    /// Gives it a gradient: from that of the output, the inputs and the output, one for each input. Without this, a
    /// backward pass that reaches it fails.
    #[must_use]
    pub fn with_gradient(
        self,
        gradient: impl Fn(&Tensor, &[Tensor], &Tensor) -> Result<Vec<Option<Tensor>>> + Send + Sync + 'static,
    ) -> Self {
        Self { gradient: Some(Arc::new(gradient)), ..self }
    }

    /// Runs so many workgroups in each dimension, to make a tensor of `shape`.
    pub fn run(
        &self,
        inputs: &[&Tensor],
        shape: impl AsRef<[usize]>,
        workgroups: [usize; 3],
    ) -> Result<Tensor> {
        let (shape, count) = (shape.as_ref(), self.inputs.len());
        ensure!(inputs.len() == count, Argument, OP, "it takes {count} inputs, not {}", inputs.len());
        let len = check_shape(OP, shape)?;
        self.device.check_room(OP, len, self.output)?;
        for (index, (input, &dtype)) in inputs.iter().zip(&self.inputs).enumerate() {
            ensure!(*input.device() == self.device, Device, OP, "input {index} is not on the kernel's GPU");
            ensure!(input.dtype() == dtype, DType, OP, "input {index} is {}, not {dtype}", input.dtype());
            ensure!(
                input.numel() > 0 || len == 0,
                Shape,
                OP,
                "input {index} is empty, which no binding can be"
            );
        }
        let views: Vec<_> = inputs.iter().map(|input| input.snapshot()).collect();
        // The shader may write any byte, and a bool must be zero or one.
        let stored = if self.output == DType::Bool { DType::UInt8 } else { self.output };
        let output = Tensor::new(match len {
            0 => View::constant(&self.device, self.output, shape, 0.into()),
            _ => View::custom(&self.device, &self.program, &views, (stored, shape), workgroups)?
                .cast(self.output)?,
        });

        let gradient = self.gradient.clone();
        let formula = move |g: &Tensor, saved: &[Tensor]| {
            let gradient =
                gradient.as_ref().ok_or_else(|| error!(Gradient, OP, "it was given no gradient"))?;
            let gradients = gradient(g, &saved[1..], &saved[0])?;
            check_gradients(OP, &gradients, saved[1..].iter().map(Tensor::device))?;
            Ok(gradients.into())
        };
        output.record(OP).jointly_saving(inputs, &[&[&output], inputs].concat(), formula).finish()
    }
}

impl std::fmt::Debug for CustomKernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CustomKernel({:?} -> {:?})", self.inputs, self.output)
    }
}
