//! General contractions, run as a sequence of matrix products.

use super::Diagonal;
use crate::Tensor;
use crate::error::{Result, TryVec, ensure, error, named};
use crate::layout::{Order, Shape};

/// Which dimensions [`Tensor::tensordot`] sums over. A count converts to it.
#[derive(Clone, Debug)]
pub enum Contraction {
    /// This many last dimensions of the first tensor, with as many first ones of the second.
    Count(usize),
    /// These dimensions of the first tensor, with those of the second.
    Pairs(Vec<isize>, Vec<isize>),
}

impl Default for Contraction {
    fn default() -> Self {
        Self::Count(2)
    }
}

impl From<usize> for Contraction {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

/// A letter's code, or for the dimensions under an ellipsis, their place from its end as a negative number.
type Label = i32;

/// A tensor whose dimensions have distinct labels.
struct Term {
    tensor: Tensor,
    labels: Vec<Label>,
}

impl Term {
    /// Takes the diagonal of repeated labels, and drops dimensions of size one, which thus broadcast.
    fn new(op: &'static str, tensor: &Tensor, mut labels: Vec<Label>) -> Result<Self> {
        let mut tensor = tensor.clone();
        while let Some((first, second)) = (0..labels.len())
            .find_map(|n| Some((labels[..n].iter().position(|&label| label == labels[n])?, n)))
        {
            let (shape, label) = (tensor.shape(), labels.remove(second));
            ensure!(
                shape[first] == shape[second],
                Shape,
                op,
                "a subscript is repeated for sizes {} and {}",
                shape[first],
                shape[second]
            );
            tensor = tensor.diagonal(Diagonal {
                offset: 0,
                dim1: Some(first as isize),
                dim2: Some(second as isize),
            })?;
            labels.remove(first);
            labels.push(label);
        }
        let labels = labels
            .into_iter()
            .zip(tensor.shape())
            .filter(|&(_, &size)| size != 1)
            .map(|(label, _)| label)
            .collect();
        Ok(Self { tensor: tensor.squeeze(..)?, labels })
    }

    fn size(&self, label: Label) -> usize {
        self.labels.iter().position(|&own| own == label).map_or(1, |dim| self.tensor.shape()[dim])
    }

    /// The tensor with one dimension for each group of labels. The groups hold all of its own.
    fn grouped(&self, groups: &[&[Label]]) -> Result<Tensor> {
        let order: Order = groups
            .concat()
            .iter()
            .filter_map(|label| self.labels.iter().position(|own| own == label))
            .collect();
        let shape: Shape =
            groups.iter().map(|group| group.iter().map(|&label| self.size(label)).product()).collect();
        self.tensor.permuted(&order)?.reshaped(&shape)
    }

    /// Sums away the labels that are not `needed`.
    fn summed(self, needed: impl Fn(Label) -> bool) -> Result<Self> {
        let dims: Vec<isize> =
            (0..).zip(&self.labels).filter(|&(_, &label)| !needed(label)).map(|(dim, _)| dim).collect();
        if dims.is_empty() {
            return Ok(self);
        }
        let tensor = self.tensor.sum(&dims[..])?;
        Ok(Self { tensor, labels: self.labels.into_iter().filter(|&label| needed(label)).collect() })
    }

    /// The product of two terms, summed over the labels that are not `needed`.
    fn contract(self, other: Self, needed: impl Fn(Label) -> bool) -> Result<Self> {
        let a = self.summed(|label| needed(label) || other.labels.contains(&label))?;
        let b = other.summed(|label| needed(label) || a.labels.contains(&label))?;
        let (shared, rows): (Vec<_>, Vec<_>) = a.labels.iter().partition(|label| b.labels.contains(label));
        let (batch, depth): (Vec<_>, Vec<_>) = shared.iter().partition(|&&label| needed(label));
        let columns: Vec<_> = b.labels.iter().copied().filter(|label| !shared.contains(label)).collect();
        let (left, right) = (a.grouped(&[&batch, &rows, &depth])?, b.grouped(&[&batch, &depth, &columns])?);
        // A sum above may have widened integers.
        let dtype = left.dtype().promote(right.dtype());
        let (left, right, labels) = (left.to(dtype)?, right.to(dtype)?, [batch, rows, columns].concat());
        let shape: Shape = labels
            .iter()
            .map(|&label| if a.labels.contains(&label) { a.size(label) } else { b.size(label) })
            .collect();
        Ok(Self {
            tensor: if depth.is_empty() { left * right } else { left.bmm(&right) }?.reshaped(&shape)?,
            labels,
        })
    }
}

/// Contracts labelled tensors to the `output` labels.
fn contract(op: &'static str, operands: Vec<(&Tensor, Vec<Label>)>, output: &[Label]) -> Result<Tensor> {
    // A size of one matches any other, and counts for nothing.
    let mut sizes: Vec<(Label, usize)> = Vec::new();
    let size_of =
        |sizes: &[(Label, usize)], label| sizes.iter().find(|known| known.0 == label).map(|known| known.1);
    for (tensor, labels) in &operands {
        for (&label, &size) in labels.iter().zip(tensor.shape()).filter(|&(_, &size)| size != 1) {
            match size_of(&sizes, label) {
                None => sizes.push((label, size)),
                Some(known) => {
                    ensure!(
                        known == size,
                        Shape,
                        op,
                        "dimensions of sizes {known} and {size} are matched with each other"
                    );
                }
            }
        }
    }
    let mut terms = operands.into_iter().map(|(tensor, labels)| Term::new(op, tensor, labels)).try_vec()?;
    while terms.len() > 1 {
        // Greedily, the pair that shrinks the most, and of those the one with the least arithmetic.
        let cost = |&(i, j): &(usize, usize)| {
            let (a, b) = (&terms[i].labels, &terms[j].labels);
            let all = a.iter().chain(b.iter().filter(|label| !a.contains(label)));
            let elsewhere =
                |label| (0..terms.len()).any(|n| n != i && n != j && terms[n].labels.contains(label));
            let volume = |labels: &mut dyn Iterator<Item = &Label>| {
                labels.filter_map(|&label| size_of(&sizes, label)).map(|size| size as f64).product::<f64>()
            };
            let result = volume(&mut all.clone().filter(|label| output.contains(label) || elsewhere(label)));
            (
                result - terms[i].tensor.numel() as f64 - terms[j].tensor.numel() as f64,
                volume(&mut all.clone()),
            )
        };
        let pairs =
            (0..terms.len()).flat_map(|j| (0..j).map(move |i| (i, j))).map(|pair| (cost(&pair), pair));
        let (_, (i, j)) = pairs
            .min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .expect("there are two terms");
        let (b, a) = (terms.remove(j), terms.remove(i));
        let product = a.contract(b, |label| {
            output.contains(&label) || terms.iter().any(|term| term.labels.contains(&label))
        })?;
        terms.insert(i, product);
    }
    let last = terms.pop().expect("there is an operand").summed(|label| output.contains(&label))?;
    last.grouped(&output.chunks(1).collect::<Vec<_>>())
}

/// The labels of one part of an equation, with `hidden` of them, given the number of letters, for an ellipsis.
fn labels(text: &str, hidden: impl Fn(usize) -> usize) -> Result<Vec<Label>> {
    let (before, after) =
        text.split_once("...").map_or((text, None), |(before, after)| (before, Some(after)));
    let letters = |part: &str| {
        let stray =
            |c| error!(Argument, "einsum", "{c:?} in {text:?} is not a letter or part of one \"...\"");
        part.chars().map(|c| if c.is_ascii_alphabetic() { Ok(c as Label) } else { Err(stray(c)) }).try_vec()
    };
    let (before, after, ellipsis) = (letters(before)?, letters(after.unwrap_or(""))?, after.is_some());
    let count = if ellipsis { hidden(before.len() + after.len()) as Label } else { 0 };
    Ok(before.into_iter().chain(-count..0).chain(after).collect())
}

impl Tensor {
    /// Sums products of the operands' elements, as an equation in Einstein's notation such as `ij,jk->ik` says.
    pub fn einsum(equation: &str, operands: &[Self]) -> Result<Self> {
        const OP: &str = "einsum";
        const MOST: usize = 64;
        let equation: String = equation.split_whitespace().collect();
        let (inputs, output) =
            equation.split_once("->").map_or((&*equation, None), |(inputs, output)| (inputs, Some(output)));
        let (named_count, count) = (inputs.split(',').count(), operands.len());
        ensure!(
            named_count == count,
            Argument,
            OP,
            "{equation:?} names {named_count} operands, and there are {count}"
        );
        ensure!(count <= MOST, Limit, OP, "{count} operands are past the limit of {MOST}");
        let labelled = inputs.split(',').zip(operands).map(|(text, tensor)| {
            let labels = labels(text, |letters| tensor.ndim().saturating_sub(letters))?;
            ensure!(
                labels.len() == tensor.ndim(),
                Shape,
                OP,
                "{text:?} does not fit shape {:?}",
                tensor.shape()
            );
            Ok((tensor, labels))
        });
        let labelled = labelled.try_vec()?;

        let all: Vec<Label> = labelled.iter().flat_map(|(_, labels)| labels).copied().collect();
        let first = all.iter().fold(0, |first, &label| label.min(first));
        let uses = |label: Label| all.iter().filter(|&&other| other == label).count();
        let output = match output {
            Some(text) => labels(text, |_| first.unsigned_abs() as usize)?,
            None => (first..='z' as Label).filter(|&label| label < 0 || uses(label) == 1).collect(),
        };
        let fresh = (0..output.len()).all(|n| uses(output[n]) > 0 && !output[..n].contains(&output[n]));
        ensure!(
            fresh,
            Argument,
            OP,
            "each letter of the output of {equation:?} must come from an operand, and appear once"
        );
        named(OP, || contract(OP, labelled, &output))
    }

    /// Sums the products of two tensors over pairs of their dimensions. The rest follow in order.
    pub fn tensordot(&self, b: &Self, dims: impl Into<Contraction>) -> Result<Self> {
        const OP: &str = "tensordot";
        self.check_alike(OP, b)?;
        let (left, right): (Order, Order) = match dims.into() {
            Contraction::Count(count) => {
                let fits = count <= self.ndim().min(b.ndim());
                ensure!(
                    fits,
                    Dimension,
                    OP,
                    "shapes {:?} and {:?} do not both have {count} dimensions",
                    self.shape(),
                    b.shape()
                );
                ((self.ndim() - count..self.ndim()).collect(), (0..count).collect())
            }
            Contraction::Pairs(left, right) => (self.distinct_dims(OP, &left)?, b.distinct_dims(OP, &right)?),
        };
        ensure!(
            left.len() == right.len(),
            Dimension,
            OP,
            "{} dimensions cannot be paired with {}",
            left.len(),
            right.len()
        );
        let own: Vec<Label> = (0..self.ndim() as Label).collect();
        let partner = |dim| {
            right.iter().position(|&paired| paired == dim).map_or(self.ndim() + dim, |pair| left[pair])
                as Label
        };
        let other: Vec<Label> = (0..b.ndim()).map(partner).collect();
        let output: Vec<Label> =
            own.iter().chain(&other).copied().filter(|&label| !left.contains(&(label as usize))).collect();
        named(OP, || contract(OP, vec![(self, own), (b, other)], &output))
    }
}
