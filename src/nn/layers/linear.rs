//! Linear layers, embeddings, and the one activation that learns.

use super::{filled, weight_and_bias};
use crate::error::{Result, ensure, named};
use crate::nn::functional::{self as F, padding_row};
use crate::nn::{Buffer, Item, ItemMut, Layer, Member, Module, init, module};
use crate::{Create, Tensor};

/// `input` times the transpose of a weight, plus a bias.
#[derive(Clone, Debug)]
pub struct Linear {
    /// Of shape `[outputs, inputs]`, or once it is quantised, the words from [`F::quantize_weight`].
    pub weight: Tensor,
    /// One for each output.
    pub bias: Option<Tensor>,
    /// The scales of a quantised weight.
    pub scales: Option<Buffer>,
}

impl Linear {
    /// A layer with random parameters.
    pub fn new(
        in_features: usize,
        out_features: usize,
        bias: bool,
        create: impl Into<Create>,
    ) -> Result<Self> {
        let made =
            weight_and_bias(&[out_features, in_features], bias.then_some(out_features), &create.into());
        named("Linear", || made.map(|(weight, bias)| Self { weight, bias, scales: None }))
    }

    /// The same layer with its weight rounded to integers of 8 or 4 `bits`.
    pub fn quantized(&self, bits: usize) -> Result<Self> {
        ensure!(self.scales.is_none(), Argument, "quantize", "a layer is quantised already");
        let (weight, scales) = F::quantize_weight(&self.weight, bits)?;
        Ok(Self { weight, bias: self.bias.clone(), scales: Some(Buffer(scales)) })
    }
}

impl Module for Linear {}

impl Member for Linear {
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
        match self.scales {
            Some(_) => Buffer(self.weight.clone()).visit_as(path, "weight", visitor),
            None => self.weight.visit_as(path, "weight", visitor),
        }
        self.bias.visit_as(path, "bias", visitor);
        self.scales.visit_as(path, "scales", visitor);
    }

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        visitor(ItemMut::Linear(self));
        self.weight.visit_mut(visitor);
        self.bias.visit_mut(visitor);
        self.scales.visit_mut(visitor);
    }
}

impl Layer for Linear {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        match &self.scales {
            Some(scales) => F::quantized_linear(input, &self.weight, scales, self.bias.as_ref()),
            None => F::linear(input, &self.weight, self.bias.as_ref()),
        }
    }
}

/// A table with a row for each index.
#[derive(Clone, Debug)]
pub struct Embedding {
    /// The rows.
    pub weight: Tensor,
    /// A row that starts as zeros, and gets no gradient.
    pub padding_idx: Option<isize>,
}

impl Embedding {
    /// A table of normal random numbers.
    pub fn new(
        num_embeddings: usize,
        embedding_dim: usize,
        padding_idx: Option<isize>,
        create: impl Into<Create>,
    ) -> Result<Self> {
        named("Embedding", || {
            let weight = init::normal_(
                &filled(&[num_embeddings, embedding_dim], 0.0, &create.into())?,
                0.0,
                1.0,
                None,
            )?;
            if let Some(index) = padding_idx {
                weight.detach().select(0, padding_row("Embedding", index, num_embeddings)?)?.zero_()?;
            }
            Ok(Self { weight, padding_idx })
        })
    }
}

module!(Embedding { weight });

impl Layer for Embedding {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        F::embedding(input, &self.weight, self.padding_idx)
    }
}

/// A leaky ReLU that learns its slope, or one for each channel.
#[derive(Clone, Debug)]
pub struct PReLU {
    /// The slopes.
    pub weight: Tensor,
}

impl PReLU {
    /// Slopes that all start as `init`.
    pub fn new(num_parameters: usize, init: f64, create: impl Into<Create>) -> Result<Self> {
        named("PReLU", || Ok(Self { weight: filled(&[num_parameters], init, &create.into())? }))
    }
}

module!(PReLU { weight });

impl Layer for PReLU {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        F::prelu(input, &self.weight)
    }
}
