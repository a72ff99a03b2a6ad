//! What every optimiser is made of: groups of parameters, and the state of each parameter.

use std::ops::Range;

use super::Optimizer;
use super::options::{Options, Setting};
use super::state::{Entries, LOAD, numbers};
use crate::Tensors;
use crate::engine::{self, View};
use crate::error::{Result, ensure, error, named};
use crate::layout::Layout;
use crate::{Tensor, no_grad};

#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// Its part of the list of parameters.
    pub range: Range<usize>,
    pub options: Options,
    pub initial_lr: Option<f64>,
}

#[derive(Clone, Debug, Default)]
struct State {
    steps: f64,
    /// In the order of `Method::slots`.
    tensors: [Option<Tensor>; 3],
}

/// One update of one parameter's state.
pub(super) struct Step<'a> {
    param: &'a Tensor,
    state: State,
}

impl Step<'_> {
    /// 1 in the first step.
    pub fn number(&self) -> f64 {
        self.state.steps
    }

    pub fn is_new(&self, slot: usize) -> bool {
        self.state.tensors[slot].is_none()
    }

    /// Replaces one tensor of the state, which starts as zeros, and gives its new value.
    pub fn advance(&mut self, slot: usize, next: impl FnOnce(Tensor) -> Result<Tensor>) -> Result<Tensor> {
        // Zeros are stored, so that the first step runs the same kernel as the rest.
        let earlier = self.state.tensors[slot].take().unwrap_or_else(|| zeros(self.param));
        earlier.compute()?;
        Ok(self.state.tensors[slot].insert(next(earlier)?).clone())
    }
}

/// In the parameter's memory order.
fn zeros(param: &Tensor) -> Tensor {
    let zeros = View::constant(param.device(), param.dtype(), param.shape(), 0.into());
    Tensor::new(zeros.with_layout(Layout::ordered(param.shape(), &param.layout().order())))
}

#[derive(Debug)]
pub(crate) struct Groups {
    pub op: &'static str,
    /// What it was made with, which JavaScript's new groups start from.
    #[cfg_attr(not(all(feature = "js", target_family = "wasm")), expect(dead_code))]
    pub defaults: Options,
    pub groups: Vec<Group>,
    pub params: Vec<Tensor>,
    states: Vec<State>,
}

impl Groups {
    pub fn new(op: &'static str, params: Vec<Tensor>, defaults: Options) -> Result<Self> {
        ensure!(!params.is_empty(), Argument, op, "there are no parameters");
        let mut all = Self { op, defaults, groups: Vec::new(), params: Vec::new(), states: Vec::new() };
        all.add(params, defaults).map(|()| all)
    }

    pub fn add(&mut self, params: Vec<Tensor>, options: Options) -> Result<()> {
        let (op, mut seen) = (self.op, rustc_hash::FxHashSet::default());
        for (index, param) in self.params.iter().chain(&params).enumerate() {
            ensure!(
                param.is_leaf(),
                Gradient,
                op,
                "parameter {index} is the result of an operation, and only leaves get gradients"
            );
            ensure!(seen.insert(param.id()), Argument, op, "parameter {index} is in the list twice");
        }
        let range = self.params.len()..seen.len();
        self.groups.push(Group { range, options: options.checked(op)?, initial_lr: None });
        self.params.extend(params);
        self.states.resize(self.params.len(), State::default());
        Ok(())
    }

    pub fn group(&self, index: usize) -> Result<&Group> {
        let count = self.groups.len();
        self.groups
            .get(index)
            .ok_or_else(|| error!(Index, self.op, "there is no group {index} among {count}"))
    }

    pub fn set_options(&mut self, group: usize, options: Options) -> Result<()> {
        self.group(group)?;
        self.groups[group].options = options.checked(self.op)?;
        Ok(())
    }
}

/// As in PyTorch, the two parts of a complex number descend each on its own.
fn in_reals(tensor: &Tensor) -> Result<Tensor> {
    if tensor.is_complex() { tensor.detach().view_as_real() } else { Ok(tensor.clone()) }
}

/// Computes a parameter's next value and state together, and only then keeps them.
fn update(op: &'static str, mut options: Options, param: &Tensor, state: &mut State) -> Result<()> {
    let Some(grad) = param.grad() else { return Ok(()) };
    let (param, grad) = (&in_reals(param)?, in_reals(&grad)?);
    let mut step = Step { param, state: State { steps: state.steps + 1.0, ..state.clone() } };
    let value = options.method().update(param, grad, &mut step)?;
    let values: Vec<_> =
        [&value].into_iter().chain(step.state.tensors.iter().flatten()).map(Tensor::value).collect();
    engine::compute(&values)?;
    param.assign(op, value)?.compute()?;
    // The state is written in place too, so that it goes back with the parameter if a GPU had no room for them.
    for (kept, next) in state.tensors.iter_mut().zip(step.state.tensors) {
        if let Some(next) = next {
            kept.get_or_insert_with(|| zeros(param)).assign(op, next)?;
        }
    }
    state.steps = step.state.steps;
    Ok(())
}

impl Optimizer for Groups {
    fn params(&self) -> &[Tensor] {
        &self.params
    }

    fn step(&mut self) -> Result<()> {
        if let Some(index) = self.params.iter().position(Tensor::is_retired) {
            return Err(error!(
                Argument,
                self.op,
                "parameter {index} was replaced when its module moved to another device or dtype; make the optimiser after that"
            ));
        }
        let step = |group: &Group| {
            let mut members = group.range.clone();
            members.try_for_each(|index| {
                update(self.op, group.options, &self.params[index], &mut self.states[index])
            })
        };
        named(self.op, || no_grad(|| self.groups.iter().try_for_each(step)))
    }

    fn lr(&self) -> f64 {
        *{ self.groups[0].options }.lr()
    }

    fn set_lr(&mut self, lr: f64) -> Result<()> {
        self.set_lrs(&vec![lr; self.groups.len()])
    }

    fn lrs(&self) -> Vec<f64> {
        self.groups.iter().map(|group| *{ group.options }.lr()).collect()
    }

    fn set_lrs(&mut self, lrs: &[f64]) -> Result<()> {
        let (mut groups, count) = (self.groups.clone(), self.groups.len());
        ensure!(lrs.len() == count, Argument, self.op, "there are {} rates for {count} groups", lrs.len());
        for (group, &lr) in groups.iter_mut().zip(lrs) {
            *group.options.lr() = lr;
            group.options.checked(self.op)?;
        }
        self.groups = groups;
        Ok(())
    }

    fn initial_lrs(&mut self) -> Vec<f64> {
        self.groups.iter_mut().map(|group| *group.initial_lr.get_or_insert(*group.options.lr())).collect()
    }

    fn state_dict(&self) -> Result<Tensors> {
        let mut all = Tensors::new();
        for (index, mut group) in self.groups.iter().cloned().enumerate() {
            let mut put = |name: &str, values: &[f64], shape: &[usize]| {
                numbers(values, shape)
                    .map(|tensor| drop(all.insert(format!("param_groups.{index}.{name}"), tensor)))
            };
            put("params", &group.members(), &[group.range.len()])?;
            group.initial_lr.map_or(Ok(()), |lr| put("initial_lr", &[lr], &[]))?;
            for (name, setting) in group.options.settings() {
                match setting {
                    Setting::Number(number) => put(name, &[*number], &[])?,
                    Setting::Pair(pair) => put(name, pair, &[2])?,
                    Setting::Flag(flag) => put(name, &[u8::from(*flag).into()], &[])?,
                }
            }
        }
        let slots = { self.groups[0].options }.method().slots();
        for (index, state) in self.states.iter().enumerate().filter(|(_, state)| state.steps > 0.0) {
            all.insert(format!("state.{index}.step"), numbers(&[state.steps], &[])?);
            for (name, tensor) in slots.iter().zip(&state.tensors) {
                if let Some(tensor) = tensor {
                    all.insert(format!("state.{index}.{name}"), Tensor::new(tensor.snapshot()));
                }
            }
        }
        Ok(all)
    }

    fn load_state_dict(&mut self, state: &Tensors) -> Result<()> {
        let (mut entries, mut groups) = (Entries::new(state), self.groups.clone());
        for (index, group) in groups.iter_mut().enumerate() {
            let key = |name: &str| format!("param_groups.{index}.{name}");
            let members = entries.numbers(&key("params"), None)?;
            let (given, own) = (members.len(), group.range.len());
            ensure!(
                given == own,
                Argument,
                LOAD,
                "group {index} has {own} parameters, but {given} in the state"
            );
            let initial = key("initial_lr");
            group.initial_lr = entries.has(&initial).then(|| entries.number(&initial)).transpose()?;
            for (name, setting) in group.options.settings() {
                match setting {
                    Setting::Number(number) => *number = entries.number(&key(name))?,
                    Setting::Pair(pair) => pair.copy_from_slice(&entries.numbers(&key(name), Some(2))?),
                    Setting::Flag(flag) => *flag = entries.number(&key(name))? != 0.0,
                }
            }
            group.options.checked(LOAD)?;
        }
        let (slots, mut states) =
            (groups[0].options.method().slots(), vec![State::default(); self.params.len()]);
        for (index, (param, state)) in self.params.iter().zip(&mut states).enumerate() {
            let key = |name: &str| format!("state.{index}.{name}");
            if !entries.has(&key("step")) {
                continue;
            }
            state.steps = entries.count(&key("step"))? as f64;
            for (name, tensor) in slots.iter().zip(&mut state.tensors) {
                *tensor = entries
                    .has(&key(name))
                    .then(|| entries.like(&key(name), &in_reals(param)?))
                    .transpose()?;
            }
        }
        entries.finish()?;
        (self.groups, self.states) = (groups, states);
        Ok(())
    }
}

impl Group {
    fn members(&self) -> Vec<f64> {
        self.range.clone().map(|index| index as f64).collect()
    }
}
