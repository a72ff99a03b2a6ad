//! The backward walk. It visits nodes from the newest to the oldest, so each has its whole gradient first.

use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Tensor;
use crate::engine::View;
use crate::error::{Result, TryVec, ensure, error};
use crate::layout::Layout;
use crate::tensor::tape::{Action, Node, Rule};

pub(super) struct Walk {
    op: &'static str,
    retain: bool,
    /// The nodes still to visit, by sequence number, each with its gradient so far.
    frontier: FxHashMap<u64, (Arc<Node>, Tensor)>,
    /// The keys of `frontier`, with the newest on top.
    order: BinaryHeap<u64>,
}

impl Walk {
    pub fn new(op: &'static str, retain: bool) -> Self {
        Self { op, retain, frontier: FxHashMap::default(), order: BinaryHeap::new() }
    }

    pub fn seed(&mut self, output: &Tensor, gradient: Option<&Tensor>) -> Result<()> {
        let (op, shape) = (self.op, output.shape());
        let node = output.node().ok_or_else(|| {
            error!(Gradient, op, "the tensor does not depend on any that requires gradients")
        })?;
        let seed = match gradient {
            Some(given) => {
                ensure!(
                    given.shape() == shape,
                    Shape,
                    op,
                    "a gradient of shape {:?} does not fit shape {shape:?}",
                    given.shape()
                );
                output.check_same_device(op, given)?;
                given.snapshot()
            }
            None => {
                ensure!(
                    output.numel() == 1,
                    Gradient,
                    op,
                    "a tensor of shape {shape:?} is not a single element, so it needs a gradient"
                );
                ensure!(
                    !output.is_complex(),
                    Gradient,
                    op,
                    "a complex tensor needs a gradient; a loss must be real"
                );
                View::constant(output.device(), output.dtype(), shape, 1.into())
            }
        };
        // The gradients of a spoiled loss are spoiled too.
        let seed = Tensor::new(seed.sharing_faults_of(&output.snapshot())?);
        self.add(
            &node,
            gradient.into_iter().fold(seed.record(op), |record, given| record.through(given)).finish()?,
        )
    }

    /// The sequence numbers of the nodes on a path to one of `wanted`.
    fn leading_to(&self, wanted: &[Arc<Node>]) -> FxHashSet<u64> {
        let (targets, oldest) = (sequences(wanted), wanted.iter().map(|node| node.sequence).min());
        let (mut seen, mut useful) = (FxHashSet::default(), FxHashSet::default());
        // Each node comes off the stack twice, the second time after all of its inputs.
        let mut stack: Vec<_> = self.frontier.values().map(|(node, _)| (node.clone(), false)).collect();
        while let Some((node, entered)) = stack.pop() {
            let rules = node.rules.lock();
            if entered {
                if targets.contains(&node.sequence) || rules.iter().any(|rule| feeds(rule, Some(&useful))) {
                    useful.insert(node.sequence);
                }
            } else if oldest.is_some_and(|oldest| node.sequence >= oldest) && seen.insert(node.sequence) {
                stack.push((node.clone(), true));
                for input in rules.iter().flat_map(|rule| rule.inputs.iter().flatten()) {
                    stack.push((input.clone(), false));
                }
            }
        }
        useful
    }

    /// The first of `wanted` that no gradient would reach.
    pub fn unreached(&self, wanted: &[Arc<Node>]) -> Option<usize> {
        let useful = self.leading_to(wanted);
        wanted.iter().position(|node| !useful.contains(&node.sequence))
    }

    /// The gradients of `wanted`, or else of every leaf, from the newest to the oldest.
    pub fn run(mut self, wanted: Option<&[Arc<Node>]>) -> Result<Vec<(Arc<Node>, Tensor)>> {
        let useful = wanted.map(|wanted| self.leading_to(wanted));
        let targets = wanted.map(sequences);
        let mut found = Vec::new();
        while let Some(sequence) = self.order.pop() {
            let (node, gradient) = self.frontier.remove(&sequence).expect("both have the same keys");
            if targets.as_ref().map_or(node.leaf.is_some(), |targets| targets.contains(&sequence)) {
                found.push((node.clone(), gradient.clone()));
            }
            let count = node.rules.lock().len();
            // The last rule gets the only handle, and so may change the gradient without copying it.
            for (index, gradient) in std::iter::repeat_n(gradient, count).enumerate() {
                // The lock is not held while a formula runs, since a custom one may do anything.
                let rule = {
                    let rule = &mut node.rules.lock()[index];
                    let taken = feeds(rule, useful.as_ref()).then(|| rule.clone());
                    if taken.is_some() && !self.retain {
                        rule.saved.take_if(|saved| !saved.is_empty());
                    }
                    taken
                };
                rule.map_or(Ok(()), |rule| self.follow(&node, rule, gradient))?;
            }
        }
        Ok(found)
    }

    fn follow(
        &mut self,
        node: &Arc<Node>,
        Rule { inputs, saved, action }: Rule,
        gradient: Tensor,
    ) -> Result<()> {
        let freed = || {
            error!(
                Gradient,
                self.op, "an earlier pass freed what {} saved; retain the graph to walk it twice", node.op
            )
        };
        let mut saved: Vec<_> =
            saved.ok_or_else(freed)?.into_iter().map(|saved| saved.restore(node)).collect();
        if node.dtype.is_complex() {
            saved = saved.iter().map(Tensor::conj).try_vec()?;
        }
        match action {
            Action::Part(part) => {
                inputs.iter().flatten().try_for_each(|input| self.add_part(input, &part, &gradient))
            }
            Action::Write(part) => {
                let rest = gradient.packed(self.op, None)?;
                drop(gradient);
                if let Some(written) = &inputs[1] {
                    self.add(written, rest.extract(&part)?.kept()?)?;
                }
                inputs[0].as_ref().map_or(Ok(()), |earlier| {
                    rest.part(self.op, |_| part.clone())?.zero_()?;
                    self.add(earlier, rest)
                })
            }
            Action::Formula(formula) => {
                let gradients = formula(&gradient, &saved)?;
                inputs.iter().zip(gradients).try_for_each(|pair| match pair {
                    (Some(input), Some(gradient)) => {
                        self.add(input, gradient).map_err(|error| error.during(node.op))
                    }
                    _ => Ok(()),
                })
            }
        }
    }

    fn add(&mut self, node: &Arc<Node>, gradient: Tensor) -> Result<()> {
        let gradient = gradient.sum_to(&node.shape)?.to(node.dtype)?;
        let total = match self.frontier.remove(&node.sequence) {
            Some((_, earlier)) => earlier.add(gradient)?,
            None => {
                self.order.push(node.sequence);
                gradient
            }
        };
        self.frontier.insert(node.sequence, (node.clone(), total));
        Ok(())
    }

    /// Adds in place where it can, so that the gradients of all of a tensor's rows cost as much as the tensor.
    fn add_part(&mut self, node: &Arc<Node>, part: &Layout, gradient: &Tensor) -> Result<()> {
        if part.may_overlap() || !self.frontier.contains_key(&node.sequence) {
            return self.add(node, gradient.embed(part, &node.shape)?);
        }
        let total =
            self.frontier.remove(&node.sequence).expect("it was just found").1.packed(self.op, None)?;
        total.part(self.op, |_| part.clone())?.add_(gradient)?;
        self.frontier.insert(node.sequence, (node.clone(), total));
        Ok(())
    }
}

fn sequences(nodes: &[Arc<Node>]) -> FxHashSet<u64> {
    nodes.iter().map(|node| node.sequence).collect()
}

fn feeds(rule: &Rule, useful: Option<&FxHashSet<u64>>) -> bool {
    useful.is_none_or(|useful| rule.inputs.iter().flatten().any(|input| useful.contains(&input.sequence)))
}
