use anyhow::{Context, Result};
use tenrec::nn::functional as F;
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{DType, Device, Tensor, fft, linalg};

use crate::case::{Input, Output, Prepared, Row, case};
use crate::minilm::MiniLm;

impl Output for Tensor {
    fn force(&self) -> Result<()> {
        self.ready()?;
        Ok(())
    }

    fn values(self) -> Result<Vec<f32>> {
        Ok(self.to_vec::<f32>()?)
    }
}

fn load(input: &Input) -> Result<Tensor> {
    Ok(Tensor::from_slice(&input.values()?, input.shape.as_slice(), &Device::cpu())?)
}

pub fn prepare(row: &Row) -> Prepared {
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
        "minilm" => {
            let model = MiniLm::load(row.model.as_ref().context("the row has no model")?, &Device::cpu())?;
            let (ids, mask) = (a.to(DType::Int64)?, a.ge(0)?);
            case(move || Ok(model.forward(&ids, &mask)?))
        }
        "sort" => case(move || Ok(a.sort(-1)?.0)),
        "addChain" => case(move || Ok((0..steps).try_fold(a.clone(), |x, _| x.add(&b))?)),
        "adam" => adam(&inputs),
        _ => Ok(None),
    }
}

fn gelu(x: &Tensor) -> Result<Tensor> {
    let inner = x.mul(x)?.mul(x)?.mul(0.044715)?.add(x)?.mul(0.79788456)?;
    Ok(inner.tanh()?.add(1.0)?.mul(x)?.mul(0.5)?)
}

fn adam(inputs: &[Tensor]) -> Prepared {
    let x = inputs[0].clone();
    let classes: Vec<i64> = inputs[1].to_vec::<f32>()?.into_iter().map(|class| class as i64).collect();
    let labels = Tensor::from_slice(&classes, [classes.len()], &Device::cpu())?;
    let parameter = |i: usize| inputs[i].clone().requires_grad_(true);
    let (w1, b1, w2, b2) = (parameter(2)?, parameter(3)?, parameter(4)?, parameter(5)?);
    let parameters = vec![w1.clone(), b1.clone(), w2.clone(), b2.clone()];
    let mut optimizer = Adam::new(parameters, AdamOptions { lr: 1e-3, ..Default::default() })?;
    case(move || {
        optimizer.zero_grad();
        let hidden = F::linear(&x, &w1, Some(&b1))?.relu()?;
        let loss = F::cross_entropy(&F::linear(&hidden, &w2, Some(&b2))?, &labels, Default::default())?;
        loss.backward()?;
        optimizer.step()?;
        Ok(loss)
    })
}
