//! Optimisers, schedules, clipping, and the state of generators. `js/optimizer.ts` and `js/lrscheduler.ts` have the
//! classes that the constructors here extend.

mod handles;

use super::files::tensors;
use crate::js::declare::entries;
use crate::optim::lr_scheduler::{Goal, PlateauOptions, Schedule, ThresholdMode};
use crate::optim::{
    self, Adam, AdamOptions, AdamW, AdamWOptions, ClipNorm, Optimizer, RmsProp, RmsPropOptions, Sgd,
    SgdOptions,
};
use crate::{Generator, Tensor};
use handles::{Driver, Params, Shared, Value, share};

entries! {
    #[section = "Optimisers"]
    /// Stochastic gradient descent, with optional momentum.
    #[namespace = "optim"] #[class = "Optimizer"] SGD(params: Params, lr: f64 [SgdOptions], momentum: f64 [SgdOptions], dampening: f64 [SgdOptions], weight_decay: f64 [SgdOptions], nesterov: bool [SgdOptions]; maximize: bool [SgdOptions]) => Ok(share(Sgd::new(params.0, SgdOptions { lr, momentum, dampening, weight_decay, nesterov, maximize })?.0));
    /// Descent scaled by running estimates of each gradient's mean and mean square.
    #[namespace = "optim"] #[class = "Optimizer"] Adam(params: Params, lr: f64 [AdamOptions], betas: [f64; 2] [AdamOptions], eps: f64 [AdamOptions], weight_decay: f64 [AdamOptions], amsgrad: bool [AdamOptions]; maximize: bool [AdamOptions], decoupled_weight_decay: bool [AdamOptions]) => Ok(share(Adam::new(params.0, AdamOptions { lr, betas, eps, weight_decay, amsgrad, maximize, decoupled_weight_decay })?.0));
    /// Adam with weight decay that shrinks the parameters directly, and stays out of the running means.
    #[namespace = "optim"] #[class = "Optimizer"] AdamW(params: Params, lr: f64 [AdamWOptions], betas: [f64; 2] [AdamWOptions], eps: f64 [AdamWOptions], weight_decay: f64 [AdamWOptions], amsgrad: bool [AdamWOptions]; maximize: bool [AdamWOptions]) => Ok(share(AdamW::new(params.0, AdamWOptions { lr, betas, eps, weight_decay, amsgrad, maximize })?.0));
    /// Descent scaled by a running estimate of each gradient's root mean square.
    #[namespace = "optim"] #[class = "Optimizer"] RMSprop(params: Params, lr: f64 [RmsPropOptions], alpha: f64 [RmsPropOptions], eps: f64 [RmsPropOptions], weight_decay: f64 [RmsPropOptions], momentum: f64 [RmsPropOptions], centered: bool [RmsPropOptions]; maximize: bool [RmsPropOptions]) => Ok(share(RmsProp::new(params.0, RmsPropOptions { lr, alpha, eps, weight_decay, momentum, centered, maximize })?.0));
    #[internal] step(optimizer: Shared) => optimizer.get()?.step();
    #[internal] zero_grad(optimizer: Shared, set_to_none: bool = true) => optimizer.zero_grad(set_to_none);
    #[internal] lr(optimizer: Shared) => Ok(optimizer.get()?.lr());
    #[internal] set_lr(optimizer: Shared, lr: f64) => optimizer.get()?.set_lr(lr);
    #[internal] split_groups(optimizer: Shared, sizes: Vec<usize>) => optimizer.split(&sizes);
    #[internal] add_param_group(optimizer: Shared, params: Vec<Tensor>, names: Vec<&str>, values: Vec<Value>) => optimizer.add(params, &names, &values);
    #[internal] group_count(optimizer: Shared) => Ok(optimizer.get()?.groups.len());
    #[internal] group_params(optimizer: Shared, group: usize) => { let all = optimizer.get()?; Ok(all.params[all.group(group)?.range.clone()].to_vec()) };
    #[internal] #[returns = "[string, unknown][]"] group_options(optimizer: Shared, group: usize) => optimizer.options(group);
    #[internal] set_group_options(optimizer: Shared, group: usize, names: Vec<&str>, values: Vec<Value>) => optimizer.set_options(group, &names, &values);
    #[internal] optimizer_state(optimizer: Shared) => optimizer.get()?.state_dict();
    #[internal] load_optimizer_state(optimizer: Shared, names: Vec<&str>, values: Vec<Tensor>) => optimizer.get()?.load_state_dict(&tensors(names, values));
    #[namespace = "nn.utils"] clip_grad_norm_(parameters: Vec<Tensor>, max_norm: f64, norm_type: f64 [ClipNorm], error_if_nonfinite: bool [ClipNorm]) => optim::clip_grad_norm_(&parameters, max_norm, ClipNorm { norm_type, error_if_nonfinite });
    #[namespace = "nn.utils"] clip_grad_value_(parameters: Vec<Tensor>, clip_value: f64) => optim::clip_grad_value_(&parameters, clip_value);
    /// The default generator's seed and its place in the stream, as two uint64s on the CPU.
    get_rng_state() => Generator::global().get_state();
    /// Makes the default generator go on from where `get_rng_state` was called.
    #[function] set_rng_state(state: &Tensor) => Generator::global().set_state(state);
    #[internal] generator_state(generator: Generator) => generator.get_state();
    #[internal] set_generator_state(generator: Generator, state: &Tensor) => generator.set_state(state);

    #[section = "Learning-rate schedules"]
    /// Multiplies the rate by `gamma` every `step_size` epochs.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] StepLR(optimizer: Shared, step_size: usize, gamma: f64 = 0.1, last_epoch: isize = -1) => optimizer.drive(Schedule::Step { step_size: step_size as u64, gamma }, last_epoch);
    /// Multiplies the rate by `gamma` at each milestone.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] MultiStepLR(optimizer: Shared, milestones: Vec<usize>, gamma: f64 = 0.1, last_epoch: isize = -1) => optimizer.drive(Schedule::MultiStep { milestones: handles::epochs(milestones), gamma }, last_epoch);
    /// Multiplies the rate by `gamma` every epoch.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] ExponentialLR(optimizer: Shared, gamma: f64, last_epoch: isize = -1) => optimizer.drive(Schedule::Exponential { gamma }, last_epoch);
    /// Holds a share of the rate for `total_iters` epochs.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] ConstantLR(optimizer: Shared, factor: f64 = 1.0 / 3.0, total_iters: usize = 5, last_epoch: isize = -1) => optimizer.drive(Schedule::Constant { factor, total_iters: total_iters as u64 }, last_epoch);
    /// Goes from one share of the rate to another in a straight line, as a warm-up does.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] LinearLR(optimizer: Shared, start_factor: f64 = 1.0 / 3.0, end_factor: f64 = 1.0, total_iters: usize = 5, last_epoch: isize = -1) => optimizer.drive(Schedule::Linear { start_factor, end_factor, total_iters: total_iters as u64 }, last_epoch);
    /// Falls to zero as a power of the time that is left.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] PolynomialLR(optimizer: Shared, total_iters: usize = 5, power: f64 = 1.0, last_epoch: isize = -1) => optimizer.drive(Schedule::Polynomial { total_iters: total_iters as u64, power }, last_epoch);
    /// Follows a cosine down to `eta_min` at epoch `t_max`, and after that up again.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] CosineAnnealingLR(optimizer: Shared, t_max: usize, eta_min: f64 = 0.0, last_epoch: isize = -1) => optimizer.drive(Schedule::CosineAnnealing { t_max: t_max as u64, eta_min }, last_epoch);
    /// Follows a cosine down to `eta_min` for `t_0` epochs, and then starts again from the top, for `t_mult` times as long.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] CosineAnnealingWarmRestarts(optimizer: Shared, t_0: usize, t_mult: usize = 1, eta_min: f64 = 0.0, last_epoch: isize = -1) => optimizer.drive(Schedule::CosineAnnealingWarmRestarts { t_0: t_0 as u64, t_mult: t_mult as u64, eta_min }, last_epoch);
    /// The initial rate times a function of the epoch. There is one function, or one for each group.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] LambdaLR(optimizer: Shared, lr_lambda: Vec<handles::Lambda>, last_epoch: isize = -1) => optimizer.drive(handles::lambda(lr_lambda), last_epoch);
    /// One schedule after another, each from the initial rate. The milestones are the epochs at which the next takes over.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] SequentialLR(optimizer: Shared, schedulers: Vec<Driver>, milestones: Vec<usize>, last_epoch: isize = -1) => optimizer.drive(Schedule::Sequential { schedules: optimizer.schedules(&schedulers)?, milestones: handles::epochs(milestones) }, last_epoch);
    /// Several schedules at once, each applied to the result of the one before.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] ChainedScheduler(schedulers: Vec<Driver>, optimizer: Shared [?]) => handles::chain(&schedulers, optimizer);
    /// Lowers the rate when the metric that `step` is given has stopped improving.
    #[namespace = "optim.lrScheduler"] #[class = "LRScheduler"] ReduceLROnPlateau(optimizer: Shared, mode: Goal [PlateauOptions], factor: f64 [PlateauOptions], patience: usize [PlateauOptions], threshold: f64 [PlateauOptions], threshold_mode: ThresholdMode [PlateauOptions], cooldown: usize [PlateauOptions], min_lr: f64 [PlateauOptions], eps: f64 [PlateauOptions]) => optimizer.watch(PlateauOptions { mode, factor, patience, threshold, threshold_mode, cooldown, min_lr, eps });
    #[internal] step_scheduler(scheduler: Driver, metric: f64 [?]) => scheduler.step(metric);
    #[internal] last_lr(scheduler: Driver) => Ok(scheduler.get()?.last_lr().to_vec());
    #[internal] last_epoch(scheduler: Driver) => Ok(scheduler.get()?.last_epoch() as f64);
    #[internal] scheduler_state(scheduler: Driver) => scheduler.get()?.state_dict();
    #[internal] load_scheduler_state(scheduler: Driver, names: Vec<&str>, values: Vec<Tensor>) => scheduler.get()?.load_state_dict(&tensors(names, values));
}
