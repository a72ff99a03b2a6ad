use anyhow::Result;
use candle_core::{D, DType, Device, Module, Tensor, Var};
use candle_nn::{AdamW, BatchNorm, Conv2d, Conv2dConfig, Linear, Optimizer, ParamsAdamW, loss, ops};

use crate::case::{Input, Output, Prepared, Row, case};
use crate::networks::{Layers, Network, infer, network};

impl Output for Tensor {
    fn values(self) -> Result<Vec<f32>> {
        Ok(self.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?)
    }
}

fn load(input: &Input) -> Result<Tensor> {
    let dtype = input.dtype.replace("float", "f").replace("int", "i").parse()?;
    Ok(Tensor::from_host(input.values()?, &input.shape)?.to_dtype(dtype)?)
}

pub fn prepare(row: &Row) -> Prepared {
    if row.model.is_some() {
        return infer::<Tensor>(row);
    }
    let inputs = row.inputs.iter().map(load).collect::<Result<Vec<_>>>()?;
    let (a, b, steps) = (inputs[0].clone(), inputs[inputs.len() - 1].clone(), row.steps);
    match row.operation.as_str() {
        "matmul" => case(move || Ok(a.matmul(&b)?)),
        "matmulTransposed" => case(move || Ok(a.matmul(&b.t()?)?)),
        "gelu" => case(move || gelu(&a)),
        "add" => case(move || Ok(a.add(&b)?)),
        "sum" => case(move || Ok(a.sum_all()?)),
        "sumDim0" => case(move || Ok(a.sum(0)?)),
        "softmax" => case(move || Ok(ops::softmax_last_dim(&a)?)),
        "layerNorm" => case(move || Ok(ops::layer_norm(&a, &inputs[1], &b, 1e-5)?)),
        "sumTransposed" => case(move || Ok(a.t()?.sum(1)?)),
        "sumIntegers" => case(move || Ok(a.sum(1)?)),
        "maxHalves" => case(move || Ok(a.max(1)?)),
        "castTransposed" => case(move || Ok(a.t()?.to_dtype(DType::I32)?)),
        "castIntegers" | "castHalves" => case(move || Ok(a.to_dtype(DType::F32)?)),
        "copyTransposed" | "copyHalves" => case(move || Ok(a.t()?.contiguous()?)),
        "catIntegers" => case(move || Ok(Tensor::cat(&inputs, 1)?)),
        "conv2d" => case(move || Ok(a.conv2d(&b, 1, 1, 1, 1)?)),
        "sort" => case(move || Ok(a.sort_last_dim(true)?.0)),
        "addChain" => case(move || Ok((0..steps).try_fold(a.clone(), |x, _| x.add(&b))?)),
        name => network(name).map_or(Ok(None), |network| train(network, &inputs)),
    }
}

/// The operators take each intermediate by value, so that it is freed as soon as it is used.
fn gelu(x: &Tensor) -> Result<Tensor> {
    let inner = ((((x * x)? * x)? * 0.044715)? + x)?;
    let curve = (inner * 0.79788456)?.tanh()?;
    Ok((((curve + 1.0)? * x)? * 0.5)?)
}

fn train(network: Network<Tensor>, inputs: &[Tensor]) -> Prepared {
    let (x, labels) = (inputs[0].clone(), inputs[1].to_dtype(DType::U32)?);
    let variables = inputs[2..].iter().map(Var::from_tensor).collect::<Result<Vec<_>, _>>()?;
    let parameters: Vec<_> = variables.iter().map(|variable| variable.as_tensor().clone()).collect();
    // candle has only AdamW, which without decay is Adam.
    let options = ParamsAdamW { lr: 1e-3, weight_decay: 0.0, ..Default::default() };
    let mut optimizer = AdamW::new(variables, options)?;
    case(move || {
        let loss = loss::cross_entropy(&network(&x, &parameters)?.flatten_to(D::Minus2)?, &labels)?;
        optimizer.backward_step(&loss)?;
        Ok(loss)
    })
}

/// The fused norm and softmax have no gradients, so they serve where none is needed.
impl Layers for Tensor {
    fn from_host(values: Vec<f32>, shape: &[usize]) -> Result<Self> {
        Ok(Self::from_vec(values, shape, &Device::Cpu)?)
    }

    fn embed(&self, ids: &[u32]) -> Result<Self> {
        Ok(self.embedding(&Self::new(ids, self.device())?)?.unsqueeze(0)?)
    }

    fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        Ok(Linear::new(weight.clone(), bias.cloned()).forward(self)?)
    }

    fn conv(&self, weight: &Self, bias: Option<&Self>, stride: usize) -> Result<Self> {
        let config = Conv2dConfig { stride, padding: weight.dim(3)? / 2, ..Default::default() };
        Ok(Conv2d::new(weight.clone(), bias.cloned(), config).forward(self)?)
    }

    fn batch_norm(&self, [weight, bias]: [&Self; 2], mean: &Self, variance: &Self) -> Result<Self> {
        let norm =
            BatchNorm::new(mean.dim(0)?, mean.clone(), variance.clone(), weight.clone(), bias.clone(), 1e-5)?;
        Ok(self.apply_t(&norm, false)?)
    }

    fn layer_norm(&self, [weight, bias]: [&Self; 2], eps: f64) -> Result<Self> {
        let norm = if weight.track_op() { ops::layer_norm_slow } else { ops::layer_norm };
        Ok(norm(self, weight, bias, eps as f32)?)
    }

    fn max_pool(&self, size: usize, padding: usize) -> Result<Self> {
        let padded = self.pad_with_zeros(2, padding, padding)?.pad_with_zeros(3, padding, padding)?;
        Ok(padded.max_pool2d_with_stride(size, 2)?)
    }

    fn plane_means(&self) -> Result<Self> {
        Ok(self.flatten_from(2)?.mean(2)?)
    }

    fn flatten_images(&self) -> Result<Self> {
        Ok(self.flatten_from(1)?)
    }

    fn rectify(self) -> Result<Self> {
        Ok(self.relu()?)
    }

    fn smooth(self, tanh: bool) -> Result<Self> {
        Ok(if tanh { self.gelu() } else { self.gelu_erf() }?)
    }

    fn plus(self, other: &Self) -> Result<Self> {
        Ok(self.broadcast_add(other)?)
    }

    fn heads(&self, heads: usize) -> Result<Self> {
        Ok(self.reshape((self.dim(0)?, self.dim(1)?, heads, ()))?.transpose(1, 2)?.contiguous()?)
    }

    fn append(&self, later: &Self) -> Result<Self> {
        Ok(Self::cat(&[self, later], 2)?)
    }

    fn attend(&self, keys: &Self, values: &Self) -> Result<Self> {
        let scores = (self.matmul(&keys.t()?)? / (self.dim(3)? as f64).sqrt())?;
        let weights =
            if scores.track_op() { ops::softmax(&scores, 3) } else { ops::softmax_last_dim(&scores) }?;
        Ok(weights.matmul(values)?.transpose(1, 2)?.flatten_from(2)?)
    }
}
