//! Custom kernels, and what the package's TypeScript needs to share the GPU with a page.

use std::any::Any;
use std::rc::Rc;

use js_sys::Function;

use crate::engine::View;
use crate::error::{Result, ensure, error};
use crate::js::declare::entries;
use crate::js::output::later;
use crate::js::threads::Local;
use crate::js::{Resource, host, runtime};
use crate::{Create, CustomKernel, DType, Tensor};

async fn compile(
    code: String,
    inputs: Vec<DType>,
    output: DType,
    gradient: Option<Function>,
) -> Result<Resource> {
    let mut kernel = CustomKernel::new_async(&code, &inputs, output, &runtime::device("gpu")?).await?;
    if let Some(gradient) = gradient.map(Local::new) {
        kernel = kernel.with_gradient(move |g, inputs, output| {
            host::call_back(gradient.get(), &[&[g.clone(), output.clone()], inputs].concat())
        });
    }
    Ok(Resource(Rc::new(kernel)))
}

fn run(kernel: &dyn Any, inputs: &[&Tensor], shape: &[usize], workgroups: &[usize]) -> Result<Tensor> {
    const OP: &str = "custom_kernel";
    ensure!(
        (1..=3).contains(&workgroups.len()),
        Argument,
        OP,
        "workgroups have one to three dimensions, not {workgroups:?}"
    );
    let kernel: &CustomKernel =
        kernel.downcast_ref().ok_or_else(|| error!(Argument, OP, "this is not a kernel"))?;
    kernel.run(inputs, shape, std::array::from_fn(|dim| workgroups.get(dim).copied().unwrap_or(1)))
}

entries! {
    #[internal] compile_kernel(code: &str, inputs: Vec<DType>, output: DType, gradient: &Function [?]) => later(compile(code.into(), inputs, output, gradient.cloned()));
    #[internal] run_kernel(kernel: Rc<dyn Any>, inputs: Vec<&Tensor>, shape: Vec<usize>, workgroups: Vec<usize>) => run(&*kernel, &inputs, &shape, &workgroups);
    #[internal] #[returns = "GPUDevice"] browser_device() => Ok(runtime::device("gpu")?.gpu_lane("gpu_device")?.browser_device());
    #[internal] #[returns = "GPUBuffer"] browser_buffer(tensor: &Tensor) => tensor.snapshot().browser_buffer();
    #[internal] unfilled(shape: Vec<usize>, dtype: DType) => Create::from((dtype, &runtime::device("gpu")?)).build("unfilled", &shape, dtype, |dtype, device| View::unfilled(device, dtype, &shape).map(Tensor::new));
    #[internal] byte_length(tensor: &Tensor) => Ok(tensor.numel() as f64 * tensor.dtype().size() as f64);
}
