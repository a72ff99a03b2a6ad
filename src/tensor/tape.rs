//! The record of how tracked tensors were made, which the backward pass walks.

mod leaf;

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::Tensor;
use crate::engine::View;
use crate::error::{Result, ensure};
use crate::layout::{Layout, Shape};
use crate::{DType, Device};

thread_local!(static ENABLED: Cell<bool> = const { Cell::new(true) });

/// Whether operations on this thread are recorded for gradients.
pub fn is_grad_enabled() -> bool {
    ENABLED.get()
}

/// Turns recording on or off for this thread, and returns what it was.
pub(crate) fn set_grad_enabled(enabled: bool) -> bool {
    ENABLED.replace(enabled)
}

pub(crate) fn with_grad<T>(enabled: bool, body: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            set_grad_enabled(self.0);
        }
    }
    let _restore = Restore(set_grad_enabled(enabled));
    body()
}

/// Runs `body` without recording gradients.
pub fn no_grad<T>(body: impl FnOnce() -> T) -> T {
    with_grad(false, body)
}

/// Where a leaf's gradient accumulates.
pub(crate) type GradSlot = Mutex<Option<Tensor>>;

#[derive(Default)]
pub(super) struct Tape {
    pub node: Option<Arc<Node>>,
    /// In a base, how often its node has been replaced. In a view, that count when its own was made.
    pub version: u64,
    pub grad: Option<Arc<GradSlot>>,
    pub retired: bool,
}

/// A tape that knows whether it was ever opened, so that most untracked tensors need no lock.
#[derive(Default)]
pub(super) struct TapeCell {
    opened: AtomicBool,
    tape: Mutex<Tape>,
}

impl TapeCell {
    pub fn at_version(version: u64) -> Self {
        Self { tape: Tape { version, ..Tape::default() }.into(), ..Self::default() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Tape> {
        self.opened.store(true, Relaxed);
        self.tape.lock()
    }
}

/// One tracked value.
pub(crate) struct Node {
    /// Greater than that of every node that it was computed from.
    pub sequence: u64,
    pub op: &'static str,
    pub shape: Shape,
    pub dtype: DType,
    /// For a leaf, its slot and its own layout. The slot is weak, because a gradient that is itself
    /// tracked leads back here.
    pub leaf: Option<(Weak<GradSlot>, Layout)>,
    pub rules: Mutex<Vec<Rule>>,
}

pub(crate) type Gradients = SmallVec<Option<Tensor>, 1>;
/// From the output's gradient and the saved tensors. Broadcasting and casts are undone by the walk. For
/// a complex output the saved tensors come conjugated, so a holomorphic function's real formula serves.
type Formula<T = Gradients> = dyn Fn(&Tensor, &[Tensor]) -> Result<T> + Send + Sync;

/// How a node passes its gradient on to some of its inputs.
#[derive(Clone)]
pub(crate) struct Rule {
    pub inputs: SmallVec<Option<Arc<Node>>, 1>,
    /// Gone once a backward pass has freed them.
    pub saved: Option<SmallVec<Saved, 2>>,
    pub action: Action,
}

#[derive(Clone)]
pub(crate) enum Action {
    Formula(Arc<Formula>),
    /// The node is this part of its input, taken as row-major, so its gradient adds to that part alone.
    Part(Layout),
    /// The node is its first input with the second written to this part, so its gradient divides between them.
    Write(Layout),
}

#[derive(Clone)]
pub(crate) struct Saved {
    view: View,
    node: Option<Arc<Node>>,
    /// The node's own output cannot hold the node, which holds it.
    is_output: bool,
}

impl Saved {
    pub fn restore(&self, owner: &Arc<Node>) -> Tensor {
        Tensor::new(self.view.clone()).with_node(if self.is_output {
            Some(owner.clone())
        } else {
            self.node.clone()
        })
    }
}

impl Node {
    pub(super) fn new(op: &'static str, output: &Tensor, rules: Vec<Rule>) -> Self {
        static SEQUENCE: AtomicU64 = AtomicU64::new(0);
        let (sequence, shape) = (SEQUENCE.fetch_add(1, Relaxed), Shape::from(output.shape()));
        Self { sequence, op, shape, dtype: output.dtype(), leaf: None, rules: rules.into() }
    }
}

impl Drop for Node {
    /// Iterative, because a graph can be deeper than the stack.
    fn drop(&mut self) {
        let mut rules = std::mem::take(self.rules.get_mut());
        while let Some(Rule { inputs, saved, action }) = rules.pop() {
            // A user's formula may hold the inputs too, and must not be the last to let go of them.
            drop(action);
            let saved = saved.into_iter().flatten().map(|saved| saved.node);
            for mut node in inputs.into_iter().chain(saved).flatten().filter_map(Arc::into_inner) {
                rules.append(node.rules.get_mut());
            }
        }
    }
}

impl Rule {
    pub(super) fn new(
        input: Arc<Node>,
        formula: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        let action =
            Action::Formula(Arc::new(move |gradient, _| Ok(SmallVec::from([Some(formula(gradient)?)]))));
        Self::saving_nothing(SmallVec::from([Some(input)]), action)
    }

    pub(super) fn saving_nothing(inputs: SmallVec<Option<Arc<Node>>, 1>, action: Action) -> Self {
        Self { inputs, saved: Some(SmallVec::new()), action }
    }
}

/// Checks what a user's formula gave for inputs on these devices. The walk checks the shapes.
pub(crate) fn check_gradients<'a>(
    op: &'static str,
    gradients: &[Option<Tensor>],
    devices: impl ExactSizeIterator<Item = &'a Device>,
) -> Result<()> {
    let (given, needed) = (gradients.len(), devices.len());
    ensure!(given == needed, Gradient, op, "there are {given} gradients for {needed} inputs");
    let misplaced =
        gradients.iter().zip(devices).any(|(g, device)| g.as_ref().is_some_and(|g| g.device() != device));
    ensure!(!misplaced, Device, op, "a gradient is not on its input's device");
    Ok(())
}

/// Collects the gradient rules of an operation's output. It costs nothing for inputs that are not tracked.
#[must_use]
pub(crate) struct Record<'a> {
    op: &'static str,
    output: Cow<'a, Tensor>,
    rules: Vec<Rule>,
}

fn first_of<const N: usize>(saved: &[Tensor]) -> [&Tensor; N] {
    saved.first_chunk().expect("they were saved").each_ref()
}

impl Record<'_> {
    #[inline]
    fn node_of(&self, input: &Tensor) -> Option<Arc<Node>> {
        if self.output.dtype().is_inexact() && is_grad_enabled() { input.node() } else { None }
    }

    /// The gradient for `input`, from the output's and from the tensors in `saved`, which may include the output.
    #[inline]
    pub fn wrt<const N: usize>(
        mut self,
        input: &Tensor,
        saved: [&Tensor; N],
        formula: impl Fn(&Tensor, [&Tensor; N]) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Self {
        if let Some(node) = self.node_of(input) {
            let formula = move |gradient: &Tensor, saved: &[Tensor]| formula(gradient, first_of(saved));
            self.push_one(node, &saved, Box::new(formula));
        }
        self
    }

    /// The part of `wrt` that is not compiled again for each formula.
    #[inline(never)]
    fn push_one(&mut self, input: Arc<Node>, saved: &[&Tensor], formula: Box<Formula<Tensor>>) {
        let formula =
            move |gradient: &Tensor, saved: &[Tensor]| Ok(SmallVec::from([Some(formula(gradient, saved)?)]));
        self.push(SmallVec::from([Some(input)]), saved, Action::Formula(Arc::new(formula)));
    }

    /// The output's gradient passes to `input` as it is.
    #[inline]
    pub fn through(self, input: &Tensor) -> Self {
        self.wrt(input, [], |gradient, []| Ok(gradient.clone()))
    }

    /// The output is the part of `input`, taken as row-major, that `part` gives.
    pub fn part_of(mut self, input: &Tensor, part: impl FnOnce() -> Layout) -> Self {
        if let Some(node) = self.node_of(input) {
            self.push(SmallVec::from([Some(node)]), &[], Action::Part(part()));
        }
        self
    }

    /// One formula for the gradients of all `inputs`.
    pub fn jointly(mut self, inputs: &[Tensor], formula: Arc<Formula>) -> Self {
        let nodes: SmallVec<_, _> = inputs.iter().map(|input| self.node_of(input)).collect();
        if nodes.iter().any(Option::is_some) {
            self.push(nodes, &[], Action::Formula(formula));
        }
        self
    }

    /// Like `jointly`, with a formula that also gets the tensors in `saved`.
    pub fn jointly_saving(
        mut self,
        inputs: &[&Tensor],
        saved: &[&Tensor],
        formula: impl Fn(&Tensor, &[Tensor]) -> Result<Gradients> + Send + Sync + 'static,
    ) -> Self {
        let nodes: SmallVec<_, _> = inputs.iter().map(|input| self.node_of(input)).collect();
        if nodes.iter().any(Option::is_some) {
            self.push(nodes, saved, Action::Formula(Arc::new(formula)));
        }
        self
    }

    fn push(&mut self, inputs: SmallVec<Option<Arc<Node>>, 1>, saved: &[&Tensor], action: Action) {
        let save = |tensor: &&Tensor| Saved {
            view: tensor.snapshot().kept(),
            node: tensor.node(),
            is_output: tensor.id() == self.output.id(),
        };
        self.rules.push(Rule { inputs, saved: Some(saved.iter().map(save).collect()), action });
    }

    /// The output, tracked if any rule applies.
    #[inline]
    pub fn finish(self) -> Result<Tensor> {
        if !self.rules.is_empty() {
            self.output.0.tape.lock().node = Some(Arc::new(Node::new(self.op, &self.output, self.rules)));
        }
        Ok(self.output.into_owned())
    }
}

impl Tensor {
    /// Starts the gradient rules for this tensor, which an operation has just made.
    pub(crate) fn record(&self, op: &'static str) -> Record<'_> {
        Record { op, output: Cow::Borrowed(self), rules: Vec::new() }
    }

    /// Like `record`, and a little quicker, where the rules do not need this tensor.
    #[inline]
    pub(crate) fn into_record(self, op: &'static str) -> Record<'static> {
        Record { op, output: Cow::Owned(self), rules: Vec::new() }
    }

    fn with_node(self, node: Option<Arc<Node>>) -> Self {
        self.0.tape.lock().node = node;
        self
    }

    /// Its elements and history as they are now, safe from later writes.
    pub(crate) fn frozen(&self) -> Self {
        Self::new(self.snapshot()).with_node(if is_grad_enabled() { self.node() } else { None })
    }

    #[inline]
    pub(crate) fn node(&self) -> Option<Arc<Node>> {
        if self.0.base.is_none() && !self.0.tape.opened.load(Relaxed) { None } else { self.recorded_node() }
    }

    fn recorded_node(&self) -> Option<Arc<Node>> {
        let mut tape = self.0.tape.lock();
        if let Some(base) = &self.0.base {
            self.catch_up(&mut tape, base);
        }
        tape.node.clone()
    }

    /// Whether gradients flow to it.
    pub fn requires_grad(&self) -> bool {
        self.node().is_some()
    }

    /// Whether an operation on it would be recorded now.
    pub(crate) fn is_tracked(&self) -> bool {
        is_grad_enabled() && self.requires_grad()
    }
}
