//! Gradients.

use js_sys::Function;

use crate::Tensor;
use crate::autograd::{self, BackwardOptions, GradOptions, GradcheckOptions};
use crate::js::declare::entries;
use crate::js::host;
use crate::js::output::{later, this};
use crate::js::threads::Local;
use crate::tensor::tape::set_grad_enabled;

entries! {
    #[section = "Gradients"]
    #[getter] #[setter = "requires_grad_"] requires_grad(input: &Tensor) => Ok(input.requires_grad());
    #[method] requires_grad_(input: &Tensor, requires_grad: bool = true) => this(input.requires_grad_(requires_grad));
    #[getter] is_leaf(input: &Tensor) => Ok(input.is_leaf());
    #[getter] #[setter = "set_grad"] grad(input: &Tensor) => Ok(input.grad());
    #[internal] set_grad(input: &Tensor, grad: &Tensor [?]) => grad.map_or_else(|| { input.clear_grad(); Ok(()) }, |grad| input.set_grad(grad));
    detach(input: &Tensor) => Ok(input.detach());
    #[method] backward(input: &Tensor, gradient: Tensor [?], retain_graph: bool [?], create_graph: bool [BackwardOptions]) => input.backward_with(BackwardOptions { gradient, retain_graph, create_graph });
    /// Whether operations are recorded for gradients.
    is_grad_enabled() => Ok(crate::is_grad_enabled());
    #[internal] set_grad_enabled(enabled: bool) => Ok(set_grad_enabled(enabled));
    /// The gradients of `outputs` with respect to each of `inputs`. No `grad` is changed. With `allowUnused`,
    /// an input that the outputs do not depend on gives `null`.
    #[namespace = "autograd"] #[returns = "Tensor[]"] grad(outputs: Vec<Tensor>, inputs: Vec<Tensor>, grad_outputs: Vec<Option<Tensor>> [?], retain_graph: bool [?], create_graph: bool [GradOptions], allow_unused: bool [GradOptions]) => autograd::grad(&outputs, &inputs, GradOptions { grad_outputs: grad_outputs.unwrap_or_default(), retain_graph, create_graph, allow_unused });
    #[internal] freeze(inputs: Vec<Tensor>) => Ok(inputs.iter().map(Tensor::frozen).collect::<Vec<_>>());
    #[internal] attach_gradient(value: Tensor, inputs: Vec<Tensor>, gradient: &Function) => { let gradient = Local::new(gradient.clone()); autograd::custom_gradient(&inputs, |_| Ok((value, move |g: &Tensor| host::call_back(gradient.get(), std::slice::from_ref(g))))) };
    #[internal] gradcheck(function: &Function, inputs: Vec<Tensor>; eps: f64 [?], atol: f64 [?], rtol: f64 [?]) => { let function = function.clone(); later(autograd::gradcheck_async(move |inputs| host::call_back(&function, inputs), &inputs, GradcheckOptions { eps, atol, rtol })) };
}
