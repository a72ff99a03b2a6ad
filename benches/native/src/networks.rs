//! The networks that are trained and the published models, written once for the three libraries.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::case::{Output, Prepared, Row, case};

/// What the networks are made of. A `layer` is a weight, with its outputs first, and a bias.
pub trait Layers: Output + Clone + 'static {
    fn from_host(values: Vec<f32>, shape: &[usize]) -> Result<Self>;
    /// These rows of a table, as a batch of one.
    fn embed(&self, ids: &[u32]) -> Result<Self>;
    fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self>;
    /// Padded by half the filter's size.
    fn conv(&self, weight: &Self, bias: Option<&Self>, stride: usize) -> Result<Self>;
    fn batch_norm(&self, layer: [&Self; 2], mean: &Self, variance: &Self) -> Result<Self>;
    fn layer_norm(&self, layer: [&Self; 2], eps: f64) -> Result<Self>;
    /// With a stride of two, of values that are not negative.
    fn max_pool(&self, size: usize, padding: usize) -> Result<Self>;
    /// The mean of each plane of each image.
    fn plane_means(&self) -> Result<Self>;
    fn flatten_images(&self) -> Result<Self>;
    fn rectify(self) -> Result<Self>;
    fn smooth(self, tanh: bool) -> Result<Self>;
    fn plus(self, other: &Self) -> Result<Self>;
    /// From `[batch, tokens, width]` to `[batch, heads, tokens, width / heads]`.
    fn heads(&self, heads: usize) -> Result<Self>;
    /// The heads of more tokens.
    fn append(&self, later: &Self) -> Result<Self>;
    /// Attention over heads, which are then joined again.
    fn attend(&self, keys: &Self, values: &Self) -> Result<Self>;
}

fn dense<T: Layers>(x: &T, [weight, bias]: [&T; 2]) -> Result<T> {
    x.linear(weight, Some(bias))
}

/// Gives the logits, with the classes last.
pub type Network<T> = fn(&T, &[T]) -> Result<T>;

pub fn network<T: Layers>(name: &str) -> Option<Network<T>> {
    fn layer<T>(parameters: &[T], index: usize) -> [&T; 2] {
        [&parameters[2 * index], &parameters[2 * index + 1]]
    }
    Some(match name {
        "mlp" => |x, all| dense(&dense(x, layer(all, 0))?.rectify()?, layer(all, 1)),
        "cnn" => |x, all| {
            let stage =
                |x: &T, [weight, bias]: [&T; 2]| x.conv(weight, Some(bias), 1)?.rectify()?.max_pool(2, 0);
            dense(&stage(&stage(x, layer(all, 0))?, layer(all, 1))?.flatten_images()?, layer(all, 2))
        },
        "block" => |x, all| {
            let normal = x.layer_norm(layer(all, 0), 1e-5)?;
            let heads = |index| dense(&normal, layer(all, index))?.heads(4);
            let x = dense(&heads(1)?.attend(&heads(2)?, &heads(3)?)?, layer(all, 4))?.plus(x)?;
            let hidden = dense(&x.layer_norm(layer(all, 5), 1e-5)?, layer(all, 6))?.smooth(true)?;
            dense(&hidden, layer(all, 7))?.plus(&x)
        },
        _ => return None,
    })
}

struct Weights<T>(BTreeMap<String, T>);

impl<T: Layers> Weights<T> {
    /// GPT-2's layers are turned to have their outputs first, and the one for attention is cut in three.
    fn load(row: &Row) -> Result<Self> {
        let (path, mut weights) = (row.model.as_ref().context("the row has no model")?, BTreeMap::new());
        for (name, weight) in tenrec::io::load_safetensors(path.as_path(), &tenrec::Device::cpu())? {
            let name = name.trim_start_matches("transformer.");
            let weight = if name.contains(".c_") { weight.t()? } else { weight };
            let parts = if name.contains("c_attn") { weight.chunk(3, 0)? } else { vec![weight] };
            for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.dtype().is_float()) {
                let name = name.replace("c_attn", &index.to_string());
                weights.insert(name, T::from_host(part.to_vec()?, part.shape())?);
            }
        }
        Ok(Self(weights))
    }

    fn get(&self, owner: &str, name: &str) -> &T {
        &self.0[&format!("{owner}.{name}")]
    }

    fn layer(&self, name: &str) -> [&T; 2] {
        [self.get(name, "weight"), self.get(name, "bias")]
    }

    fn minilm(&self, ids: &[u32]) -> Result<T> {
        let embed =
            |table, ids: &[u32]| self.get(&format!("embeddings.{table}_embeddings"), "weight").embed(ids);
        let positions: Vec<u32> = (0..ids.len() as u32).collect();
        let sum =
            embed("word", ids)?.plus(&embed("token_type", &[0])?)?.plus(&embed("position", &positions)?)?;
        (0..6).try_fold(sum.layer_norm(self.layer("embeddings.LayerNorm"), 1e-12)?, |x, index| {
            let layer = |name: &str| self.layer(&format!("encoder.layer.{index}.{name}"));
            let closing = |x: T, residual: &T, name: &str| {
                let sum = dense(&x, layer(&format!("{name}.dense")))?.plus(residual)?;
                sum.layer_norm(layer(&format!("{name}.LayerNorm")), 1e-12)
            };
            let heads = |name| dense(&x, layer(&format!("attention.self.{name}")))?.heads(12);
            let x =
                closing(heads("query")?.attend(&heads("key")?, &heads("value")?)?, &x, "attention.output")?;
            closing(dense(&x, layer("intermediate.dense"))?.smooth(false)?, &x, "output")
        })
    }

    fn resnet(&self, images: &T) -> Result<T> {
        let conv = |x: &T, block: &str, [conv, norm]: [&str; 2], stride| {
            let (conv, norm) = (format!("{block}{conv}"), format!("{block}{norm}"));
            let (mean, variance) = (self.get(&norm, "running_mean"), self.get(&norm, "running_var"));
            x.conv(self.get(&conv, "weight"), None, stride)?.batch_norm(self.layer(&norm), mean, variance)
        };
        let mut x = conv(images, "", ["conv1", "bn1"], 2)?.rectify()?.max_pool(3, 1)?;
        for index in 0..8 {
            let block = format!("layer{}.{}.", index / 2 + 1, index % 2);
            let stride = if index > 0 && index % 2 == 0 { 2 } else { 1 };
            let hidden = conv(&x, &block, ["conv1", "bn1"], stride)?.rectify()?;
            if stride > 1 {
                x = conv(&x, &block, ["downsample.0", "downsample.1"], stride)?;
            }
            x = conv(&hidden, &block, ["conv2", "bn2"], 1)?.plus(&x)?.rectify()?;
        }
        dense(&x.plane_means()?, self.layer("fc"))
    }

    fn gpt2(&self, cache: &[T], position: u32) -> Result<T> {
        let tokens = self.get("wte", "weight");
        let mut x = tokens.embed(&[100])?.plus(&self.get("wpe", "weight").embed(&[position])?)?;
        for (index, earlier) in cache.chunks(2).enumerate() {
            let layer = |name: &str| self.layer(&format!("h.{index}.{name}"));
            let normal = x.layer_norm(layer("ln_1"), 1e-5)?;
            let heads = |name| dense(&normal, layer(name))?.heads(12);
            let (keys, values) =
                (earlier[0].append(&heads("attn.1")?)?, earlier[1].append(&heads("attn.2")?)?);
            x = dense(&heads("attn.0")?.attend(&keys, &values)?, layer("attn.c_proj"))?.plus(&x)?;
            let hidden = dense(&x.layer_norm(layer("ln_2"), 1e-5)?, layer("mlp.c_fc"))?.smooth(true)?;
            x = dense(&hidden, layer("mlp.c_proj"))?.plus(&x)?;
        }
        x.layer_norm(self.layer("ln_f"), 1e-5)?.linear(tokens, None)
    }
}

/// The case of a row that runs a published model.
pub fn infer<T: Layers>(row: &Row) -> Prepared {
    let inputs = row.inputs.iter().map(|input| T::from_host(input.values()?, &input.shape));
    let (inputs, weights) = (inputs.collect::<Result<Vec<_>>>()?, Weights::<T>::load(row)?);
    match row.operation.as_str() {
        "minilm" => {
            let ids: Vec<u32> = row.inputs[0].values()?.into_iter().map(|id| id as u32).collect();
            case(move || weights.minilm(&ids))
        }
        "resnet" => case(move || weights.resnet(&inputs[0])),
        "gpt2" => {
            let position = row.inputs[0].shape[2] as u32;
            case(move || weights.gpt2(&inputs, position))
        }
        _ => Ok(None),
    }
}
