use anyhow::Result;
use candle_core::{DType, Device, Module, Tensor, Var};
use candle_nn::{AdamW, Linear, Optimizer, ParamsAdamW, loss, ops};

use crate::case::{Input, Output, Prepared, Row, case};

impl Output for Tensor {
    fn values(self) -> Result<Vec<f32>> {
        Ok(self.flatten_all()?.to_vec1()?)
    }
}

fn load(input: &Input) -> Result<Tensor> {
    Ok(Tensor::from_vec(input.values()?, input.shape.as_slice(), &Device::Cpu)?)
}

pub fn prepare(row: &Row) -> Prepared {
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
        "conv2d" => case(move || Ok(a.conv2d(&b, 1, 1, 1, 1)?)),
        "sort" => case(move || Ok(a.sort_last_dim(true)?.0)),
        "addChain" => case(move || Ok((0..steps).try_fold(a.clone(), |x, _| x.add(&b))?)),
        "adam" => adam(&inputs),
        _ => Ok(None),
    }
}

/// The operators take each intermediate by value, so that it is freed as soon as it is used.
fn gelu(x: &Tensor) -> Result<Tensor> {
    let inner = ((((x * x)? * x)? * 0.044715)? + x)?;
    let curve = (inner * 0.79788456)?.tanh()?;
    Ok((((curve + 1.0)? * x)? * 0.5)?)
}

fn adam(inputs: &[Tensor]) -> Prepared {
    let (x, labels) = (inputs[0].clone(), inputs[1].to_dtype(DType::U32)?);
    let parameters = inputs[2..].iter().map(Var::from_tensor).collect::<Result<Vec<_>, _>>()?;
    let parameter = |i: usize| parameters[i].as_tensor().clone();
    let [hidden, output] = [0, 2].map(|i| Linear::new(parameter(i), Some(parameter(i + 1))));
    // candle has only AdamW, which without decay is Adam.
    let options = ParamsAdamW { lr: 1e-3, weight_decay: 0.0, ..Default::default() };
    let mut optimizer = AdamW::new(parameters, options)?;
    case(move || {
        let loss = loss::cross_entropy(&output.forward(&hidden.forward(&x)?.relu()?)?, &labels)?;
        optimizer.backward_step(&loss)?;
        Ok(loss)
    })
}
