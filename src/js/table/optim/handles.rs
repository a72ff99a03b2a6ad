//! Optimisers and schedulers as JavaScript holds them.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use js_sys::Function;
use wasm_bindgen::JsValue;

use crate::error::{Result, TryVec, ensure, error};
use crate::js::Resource;
use crate::js::args::{FromArg, parameters, required};
use crate::js::output::{IntoJs, rethrow};
use crate::js::stack::Arg;
use crate::optim::lr_scheduler::{LrScheduler, PlateauOptions, ReduceLrOnPlateau, Schedule, Scheduler};
use crate::optim::{Groups, Optimizer, Options, Setting};
use crate::{Tensor, no_grad};

const OP: &str = "optim";

/// An optimiser, which its schedulers share.
#[derive(Clone)]
pub(super) struct Shared(Rc<RefCell<Groups>>);

/// A scheduler, with its optimiser.
pub(super) struct Driver(Rc<(Shared, RefCell<Kind>)>);

enum Kind {
    Timed(Scheduler),
    Plateau(ReduceLrOnPlateau),
}

/// The parameters of a new optimiser. `js/optimizer.ts` takes groups apart before they get here.
pub(super) struct Params(pub Vec<Tensor>);

/// The value of an option, whose type depends on its name.
pub(super) struct Value<'a>(&'a Arg);

pub(super) struct Lambda(Function);

fn resource<T: 'static>(arg: &Arg) -> Option<Rc<T>> {
    if let Arg::Resource(resource) = arg { resource.clone().downcast().ok() } else { None }
}

parameters! {
    Shared: "Optimizer", "an optimiser", |arg, _all| resource(arg).map(Shared);
    Driver: "import('../lrscheduler.js').LRScheduler", "a scheduler", |arg, _all| resource(arg).map(Driver);
    Params: "import('../optimizer.js').Params", "tensors, or groups of them", |arg, _all| Vec::from_arg(arg, &[])?.map(Params);
    Value<'a>: "unknown", "a value", |arg, _all| Some(Value(arg));
    Lambda: "(epoch: number) => number", "a function", |arg, _all| <&Function>::from_arg(arg, &[])?.cloned().map(Lambda);
}

/// Only a schedule's function can come back here in the middle of a call.
fn exclusive<T>(cell: &RefCell<T>) -> Result<RefMut<'_, T>> {
    cell.try_borrow_mut()
        .map_err(|_| error!(Argument, OP, "a schedule's function cannot use its optimiser or scheduler"))
}

pub(super) fn share(groups: Groups) -> Resource {
    Resource(Rc::new(RefCell::new(groups)))
}

/// Whether JavaScript's `name` is Rust's `own`.
fn same_name(name: &str, own: &str) -> bool {
    name.to_ascii_lowercase() == own.replace('_', "")
}

fn changed(mut options: Options, names: &[&str], values: &[Value]) -> Result<Options> {
    for (name, Value(arg)) in names.iter().zip(values) {
        let value = std::slice::from_ref(*arg);
        match options.settings().into_iter().find(|(own, _)| same_name(name, own)) {
            Some((_, Setting::Number(number))) => *number = required(value, 0, name)?,
            Some((_, Setting::Pair(pair))) => *pair = required(value, 0, name)?,
            Some((_, Setting::Flag(flag))) => *flag = required(value, 0, name)?,
            None => return Err(error!(Argument, OP, "a group has no option {name:?}")),
        }
    }
    Ok(options)
}

impl Shared {
    pub fn get(&self) -> Result<RefMut<'_, Groups>> {
        exclusive(&self.0)
    }

    pub fn zero_grad(&self, set_to_none: bool) -> Result<()> {
        let all = self.get()?;
        if set_to_none {
            all.zero_grad();
            return Ok(());
        }
        let zero =
            |param: &Tensor| param.grad().map_or(Ok(()), |grad| param.set_grad(&grad.detach().zero_()?));
        no_grad(|| all.params.iter().try_for_each(zero))
    }

    /// Cuts a new optimiser's one group into groups of these sizes.
    pub fn split(&self, sizes: &[usize]) -> Result<()> {
        let mut all = self.get()?;
        let whole = all.groups.remove(0);
        for &size in sizes {
            let mut group = whole.clone();
            group.range.start = all.groups.last().map_or(0, |last| last.range.end);
            group.range.end = group.range.start + size;
            all.groups.push(group);
        }
        Ok(())
    }

    pub fn add(&self, params: Vec<Tensor>, names: &[&str], values: &[Value]) -> Result<()> {
        let mut all = self.get()?;
        let options = changed(all.defaults, names, values)?;
        all.add(params, options)
    }

    /// Pairs of a name and a value.
    pub fn options(&self, group: usize) -> Result<Vec<Vec<JsValue>>> {
        let (mut options, mut values) = (self.get()?.group(group)?.options, Vec::new());
        for (name, setting) in options.settings() {
            let value = match setting {
                Setting::Number(number) => number.into_js(),
                Setting::Pair(pair) => pair.into_js(),
                Setting::Flag(flag) => flag.into_js(),
            };
            values.push(vec![name.into(), value]);
        }
        Ok(values)
    }

    pub fn set_options(&self, group: usize, names: &[&str], values: &[Value]) -> Result<()> {
        let mut all = self.get()?;
        let options = changed(all.group(group)?.options, names, values)?;
        all.set_options(group, options)
    }

    pub fn drive(&self, schedule: Schedule, last_epoch: isize) -> Result<Resource> {
        ensure!(last_epoch >= -1, Argument, OP, "lastEpoch must be at least -1, not {last_epoch}");
        let scheduler = Scheduler::starting_at(&mut *self.get()?, schedule, (last_epoch as i64 + 1) as u64)?;
        Ok(Resource(Rc::new((self.clone(), RefCell::new(Kind::Timed(scheduler))))))
    }

    pub fn watch(&self, options: PlateauOptions) -> Result<Resource> {
        let scheduler = ReduceLrOnPlateau::new(&*self.get()?, options)?;
        Ok(Resource(Rc::new((self.clone(), RefCell::new(Kind::Plateau(scheduler))))))
    }

    /// The schedules of the parts of a combination.
    pub fn schedules(&self, parts: &[Driver]) -> Result<Vec<Schedule>> {
        let schedule = |Driver(part): &Driver| match &*exclusive(&part.1)? {
            _ if !Rc::ptr_eq(&part.0.0, &self.0) => {
                Err(error!(Argument, OP, "the schedulers must share one optimiser"))
            }
            Kind::Timed(scheduler) => Ok(scheduler.schedule.clone()),
            Kind::Plateau(_) => {
                Err(error!(Argument, OP, "ReduceLROnPlateau needs a metric, so it cannot be a part"))
            }
        };
        parts.iter().map(schedule).try_vec()
    }
}

impl Driver {
    pub fn get(&self) -> Result<RefMut<'_, dyn LrScheduler>> {
        Ok(RefMut::map(exclusive(&self.0.1)?, |kind| match kind {
            Kind::Timed(scheduler) => scheduler as &mut dyn LrScheduler,
            Kind::Plateau(scheduler) => scheduler,
        }))
    }

    pub fn step(&self, metric: Option<f64>) -> Result<()> {
        let optimizer = &mut *self.0.0.get()?;
        match (&mut *exclusive(&self.0.1)?, metric) {
            (Kind::Timed(scheduler), None) => scheduler.step(optimizer),
            (Kind::Plateau(scheduler), Some(metric)) => scheduler.step(optimizer, metric),
            _ => Err(error!(
                Argument,
                OP, "ReduceLROnPlateau steps with a metric, and the other schedulers with nothing"
            )),
        }
    }
}

pub(super) fn epochs(epochs: Vec<usize>) -> Vec<u64> {
    epochs.into_iter().map(|epoch| epoch as u64).collect()
}

pub(super) fn chain(parts: &[Driver], optimizer: Option<Shared>) -> Result<Resource> {
    let optimizer = optimizer.or_else(|| Some(parts.first()?.0.0.clone()));
    let optimizer = optimizer.ok_or_else(|| error!(Argument, OP, "there must be a schedule"))?;
    optimizer.drive(Schedule::Chained(optimizer.schedules(parts)?), -1)
}

pub(super) fn lambda(functions: Vec<Lambda>) -> Schedule {
    Schedule::Lambda(Arc::new(move |epoch, group| {
        let function = functions.get(if functions.len() == 1 { 0 } else { group });
        let Lambda(function) =
            function.ok_or_else(|| error!(Argument, OP, "there is no function for group {group}"))?;
        let factor = function.call1(&JsValue::UNDEFINED, &(epoch as f64).into()).map_err(rethrow)?;
        factor.as_f64().ok_or_else(|| error!(Argument, OP, "the schedule's function must return a number"))
    }))
}
