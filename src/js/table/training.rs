//! Gradients, the parts of networks, and optimisers.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Function;

use crate::autograd::{self, BackwardOptions, GradOptions, GradcheckOptions};
use crate::error::{Result, error};
use crate::js::declare::entries;
use crate::js::output::{later, this};
use crate::js::{Resource, host};
use crate::nn::functional::{self as F, Approximate, ClassLoss, Pad, PadMode, Reduction};
use crate::optim::{Adam, AdamOptions, Optimizer, Sgd, SgdOptions};
use crate::tensor::tape::set_grad_enabled;
use crate::{Generator, Scalar, Tensor};

fn resource(optimizer: Result<impl Optimizer + 'static>) -> Result<Resource> {
    Ok(Resource(Rc::new(RefCell::new(Box::new(optimizer?) as Box<dyn Optimizer>))))
}

fn optimizer(resource: &Rc<dyn Any>) -> Result<std::cell::RefMut<'_, Box<dyn Optimizer>>> {
    resource
        .downcast_ref()
        .map(RefCell::borrow_mut)
        .ok_or_else(|| error!(Argument, "optim", "this is not an optimiser"))
}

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
    #[internal] attach_gradient(value: Tensor, inputs: Vec<Tensor>, gradient: &Function) => { let gradient = gradient.clone(); autograd::custom_gradient(&inputs, |_| Ok((value, move |g: &Tensor| host::call_back(&gradient, std::slice::from_ref(g))))) };
    #[internal] gradcheck(function: &Function, inputs: Vec<Tensor>; eps: f64 [?], atol: f64 [?], rtol: f64 [?]) => { let function = function.clone(); later(autograd::gradcheck_async(move |inputs| host::call_back(&function, inputs), &inputs, GradcheckOptions { eps, atol, rtol })) };

    #[section = "Networks"]
    #[namespace = "nn.functional"] relu(input: &Tensor) => F::relu(input);
    #[namespace = "nn.functional"] gelu(input: &Tensor, approximate: Approximate = Approximate::default()) => F::gelu(input, approximate);
    #[namespace = "nn.functional"] linear(input: &Tensor, weight: &Tensor, bias: &Tensor [?]) => F::linear(input, weight, bias);
    #[namespace = "nn.functional"] dropout(input: &Tensor, p: f64 = 0.5, training: bool = true; generator: Generator [?]) => F::dropout(input, p, training, generator.as_ref());
    #[namespace = "nn.functional"] pad(input: &Tensor, pad: Vec<isize>, mode: PadMode [Pad], value: Scalar [?]) => F::pad(input, pad, Pad { mode, value });
    #[namespace = "nn.functional"] one_hot(input: &Tensor, num_classes: usize) => F::one_hot(input, num_classes);
    #[namespace = "nn.functional"] mse_loss(input: &Tensor, target: &Tensor; reduction: Reduction = Reduction::default()) => F::mse_loss(input, target, reduction);
    #[namespace = "nn.functional"] cross_entropy(input: &Tensor, target: &Tensor, weight: Tensor [?]; ignore_index: i64 [ClassLoss], reduction: Reduction [ClassLoss], label_smoothing: f64 [ClassLoss]) => F::cross_entropy(input, target, ClassLoss { weight, ignore_index, reduction, label_smoothing });
    #[namespace = "nn.functional"] nll_loss(input: &Tensor, target: &Tensor, weight: Tensor [?]; ignore_index: i64 [ClassLoss], reduction: Reduction [ClassLoss]) => F::nll_loss(input, target, ClassLoss { weight, ignore_index, reduction, ..ClassLoss::default() });

    #[section = "Optimisers"]
    /// Stochastic gradient descent, with optional momentum.
    #[namespace = "optim"] #[class = "Optimizer"] SGD(params: Vec<Tensor>, lr: f64 [SgdOptions], momentum: f64 [SgdOptions], dampening: f64 [SgdOptions], weight_decay: f64 [SgdOptions], nesterov: bool [SgdOptions]; maximize: bool [SgdOptions]) => resource(Sgd::new(params, SgdOptions { lr, momentum, dampening, weight_decay, nesterov, maximize }));
    /// Descent scaled by running estimates of each gradient's mean and mean square.
    #[namespace = "optim"] #[class = "Optimizer"] Adam(params: Vec<Tensor>, lr: f64 [AdamOptions], betas: [f64; 2] [AdamOptions], eps: f64 [AdamOptions], weight_decay: f64 [AdamOptions], amsgrad: bool [AdamOptions]; maximize: bool [AdamOptions]) => resource(Adam::new(params, AdamOptions { lr, betas, eps, weight_decay, amsgrad, maximize }));
    #[internal] step(resource: Rc<dyn Any>) => optimizer(&resource).and_then(|mut optimizer| optimizer.step());
    #[internal] zero_grad(resource: Rc<dyn Any>) => optimizer(&resource).map(|optimizer| optimizer.zero_grad());
    #[internal] lr(resource: Rc<dyn Any>) => optimizer(&resource).map(|optimizer| optimizer.lr());
    #[internal] set_lr(resource: Rc<dyn Any>, lr: f64) => optimizer(&resource).and_then(|mut optimizer| optimizer.set_lr(lr));
}
