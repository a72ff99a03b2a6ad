use anyhow::Result;
use tenrec::nn::functional as F;
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{DType, Device, Tensor, fft, linalg};

use crate::case::{Input, Output, Prepared, Row, case};
use crate::networks::{Layers, Network, infer, network};

impl Output for Tensor {
    fn force(&self) -> Result<()> {
        self.ready()?;
        Ok(())
    }

    fn values(self) -> Result<Vec<f32>> {
        Ok(self.to(DType::Float32)?.to_vec()?)
    }
}

fn load(input: &Input) -> Result<Tensor> {
    let tensor = Tensor::from_host(input.values()?, &input.shape)?.to(input.dtype.parse::<DType>()?)?;
    tensor.ready()?;
    Ok(tensor)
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
        "sum" => case(move || Ok(a.sum(..)?)),
        "sumDim0" => case(move || Ok(a.sum(0)?)),
        "softmax" => case(move || Ok(a.softmax(-1)?)),
        "layerNorm" => case(move || Ok(F::layer_norm(&a, b.shape(), Some(&inputs[1]), Some(&b), 1e-5)?)),
        "sumTransposed" => case(move || Ok(a.t()?.sum(1)?)),
        "sumIntegers" => case(move || Ok(a.sum_as(1, Some(DType::Int32))?)),
        "maxHalves" => case(move || Ok(a.amax(1)?)),
        "castTransposed" => case(move || Ok(a.t()?.to(DType::Int32)?)),
        "castIntegers" | "castHalves" => case(move || Ok(a.to(DType::Float32)?)),
        "copyTransposed" | "copyHalves" => case(move || Ok(a.t()?.contiguous()?)),
        "catIntegers" => case(move || Ok(Tensor::cat(&inputs, 1)?)),
        "conv2d" => {
            case(move || Ok(F::conv2d(&a, &b, None, F::Conv { padding: 1.into(), ..Default::default() })?))
        }
        "fft" => case(move || Ok(fft::fft(&a.view_as_complex()?, ())?.view_as_real()?)),
        "svd" => case(move || Ok(linalg::svd(&a, true)?.1)),
        "eigh" => {
            a.add_(a.mt()?)?.ready()?;
            case(move || Ok(linalg::eigh(&a, linalg::Uplo::Lower)?.0))
        }
        "inv" => {
            a.add_(Tensor::eye(a.size(-1)?, a.size(-1)?, ())? * 5)?.ready()?;
            case(move || Ok(linalg::inv(&a)?))
        }
        "sort" => case(move || Ok(a.sort(-1)?.0)),
        "addChain" => case(move || Ok((0..steps).try_fold(a.clone(), |x, _| x.add(&b))?)),
        name => network(name).map_or(Ok(None), |network| train(network, &inputs)),
    }
}

fn gelu(x: &Tensor) -> Result<Tensor> {
    let inner = x.mul(x)?.mul(x)?.mul(0.044715)?.add(x)?.mul(0.79788456)?;
    Ok(inner.tanh()?.add(1.0)?.mul(x)?.mul(0.5)?)
}

fn train(network: Network<Tensor>, inputs: &[Tensor]) -> Prepared {
    let (x, labels) = (inputs[0].clone(), inputs[1].to(DType::Int64)?);
    let parameters = inputs[2..].iter().map(|input| input.clone().requires_grad_(true));
    let parameters = parameters.collect::<Result<Vec<_>, _>>()?;
    let mut optimizer = Adam::new(parameters.clone(), AdamOptions { lr: 1e-3, ..Default::default() })?;
    case(move || {
        optimizer.zero_grad();
        let logits = network(&x, &parameters)?;
        let loss = F::cross_entropy(&logits.flatten(0, -2)?, &labels, Default::default())?;
        loss.backward()?;
        optimizer.step()?;
        Ok(loss)
    })
}

impl Layers for Tensor {
    fn from_host(values: Vec<f32>, shape: &[usize]) -> Result<Self> {
        Ok(Self::from_slice(&values, shape, &Device::cpu())?)
    }

    fn embed(&self, ids: &[u32]) -> Result<Self> {
        let ids = Self::from_slice(bytemuck::cast_slice::<_, i32>(ids), [1, ids.len()], self.device())?;
        Ok(F::embedding(&ids, self, None)?)
    }

    fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        Ok(F::linear(self, weight, bias)?)
    }

    fn conv(&self, weight: &Self, bias: Option<&Self>, stride: usize) -> Result<Self> {
        let options =
            F::Conv { stride: stride.into(), padding: (weight.shape()[3] / 2).into(), ..Default::default() };
        Ok(F::conv2d(self, weight, bias, options)?)
    }

    fn batch_norm(&self, [weight, bias]: [&Self; 2], mean: &Self, variance: &Self) -> Result<Self> {
        Ok(F::batch_norm(self, Some(mean), Some(variance), Some(weight), Some(bias), Default::default())?)
    }

    fn layer_norm(&self, [weight, bias]: [&Self; 2], eps: f64) -> Result<Self> {
        Ok(F::layer_norm(self, weight.shape(), Some(weight), Some(bias), eps)?)
    }

    fn max_pool(&self, size: usize, padding: usize) -> Result<Self> {
        Ok(F::max_pool2d(
            self,
            F::MaxPool { stride: Some(2.into()), padding: padding.into(), ..size.into() },
        )?)
    }

    fn plane_means(&self) -> Result<Self> {
        Ok(self.mean([2, 3])?)
    }

    fn flatten_images(&self) -> Result<Self> {
        Ok(self.flatten(1, -1)?)
    }

    fn rectify(self) -> Result<Self> {
        Ok(self.relu()?)
    }

    fn smooth(self, tanh: bool) -> Result<Self> {
        Ok(F::gelu(&self, if tanh { F::Approximate::Tanh } else { F::Approximate::None })?)
    }

    fn plus(self, other: &Self) -> Result<Self> {
        Ok(self.add(other)?)
    }

    fn heads(&self, heads: usize) -> Result<Self> {
        let shape = self.shape();
        Ok(self.view([shape[0], shape[1], heads, shape[2] / heads])?.transpose(1, 2)?)
    }

    fn append(&self, later: &Self) -> Result<Self> {
        Ok(Self::cat(&[self.clone(), later.clone()], 2)?)
    }

    fn attend(&self, keys: &Self, values: &Self) -> Result<Self> {
        Ok(F::scaled_dot_product_attention(self, keys, values, Default::default())?
            .transpose(1, 2)?
            .flatten(2, 3)?)
    }
}
