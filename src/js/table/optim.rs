//! Optimisers.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use crate::Tensor;
use crate::error::{Result, error};
use crate::js::Resource;
use crate::js::declare::entries;
use crate::optim::{Adam, AdamOptions, Optimizer, Sgd, SgdOptions};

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
