use anyhow::Result;
use burn::module::{Module, Param};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{LayerNormConfig, Linear};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::{relu, softmax};
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Tensor, TensorData};

use crate::case::{Input, Output, Prepared, Row, case};

impl<const D: usize> Output for Tensor<D> {
    fn values(self) -> Result<Vec<f32>> {
        Ok(self.into_data().try_into_vec()?)
    }
}

fn load<const D: usize>(input: &Input, device: &Device) -> Result<Tensor<D>> {
    Ok(Tensor::from_data(TensorData::new(input.values()?, input.shape.clone()), device))
}

/// A case whose call is given its own handles to `N` inputs of rank `D`, as burn's operations consume them.
fn with<const N: usize, const D: usize, T: Output>(
    row: &Row,
    call: impl Fn([Tensor<D>; N]) -> T + 'static,
) -> Prepared {
    let inputs = row.inputs.iter().map(|input| load(input, &Device::flex())).collect::<Result<Vec<_>>>()?;
    case(move || Ok(call(std::array::from_fn(|i| inputs[i].clone()))))
}

pub fn prepare(row: &Row) -> Prepared {
    let steps = row.steps;
    match row.operation.as_str() {
        "matmul" => with(row, |[a, b]: [Tensor<2>; 2]| a.matmul(b)),
        "matmulTransposed" => with(row, |[a, b]: [Tensor<2>; 2]| a.matmul(b.t())),
        "gelu" => with(row, |[x]| gelu(x)),
        "add" => with(row, |[a, b]: [Tensor<1>; 2]| a + b),
        "sum" => with(row, |[x]: [Tensor<1>; 1]| x.sum()),
        "sumDim0" => with(row, |[x]: [Tensor<2>; 1]| x.sum_dim(0)),
        "softmax" => with(row, |[x]: [Tensor<2>; 1]| softmax(x, 1)),
        "layerNorm" => layer_norm(&row.inputs),
        "conv2d" => with(row, |[x, filters]: [Tensor<4>; 2]| {
            conv2d(x, filters, None, ConvOptions::new([1, 1], [1, 1], [1, 1], 1))
        }),
        "sort" => with(row, |[x]: [Tensor<1>; 1]| x.sort(0)),
        "addChain" => with(row, move |[a, b]: [Tensor<1>; 2]| (0..steps).fold(a, |x, _| x + b.clone())),
        "adam" => adam(&row.inputs),
        _ => Ok(None),
    }
}

/// Intermediates are passed by value, which lets burn write over them.
fn gelu(x: Tensor<1>) -> Tensor<1> {
    let inner = (x.clone() * x.clone() * x.clone() * 0.044715 + x.clone()) * 0.79788456;
    (inner.tanh() + 1.0) * x * 0.5
}

fn layer_norm(inputs: &[Input]) -> Prepared {
    let device = Device::flex();
    let (x, mut norm) =
        (load::<2>(&inputs[0], &device)?, LayerNormConfig::new(inputs[1].shape[0]).init(&device));
    (norm.gamma, norm.beta) = (
        Param::from_tensor(load(&inputs[1], &device)?),
        Some(Param::from_tensor(load(&inputs[2], &device)?)),
    );
    case(move || Ok(norm.forward(x.clone())))
}

#[derive(Module, Debug)]
struct Mlp {
    hidden: Linear,
    output: Linear,
}

/// A layer in burn's own layout, with the weight stored as inputs × outputs.
fn layer(weight: &Input, bias: &Input, device: &Device) -> Result<Linear> {
    let weight = Tensor::from_data(load::<2>(weight, device)?.t().into_data(), device);
    Ok(Linear { weight: Param::from_tensor(weight), bias: Some(Param::from_tensor(load(bias, device)?)) })
}

fn adam(inputs: &[Input]) -> Prepared {
    let device = Device::flex().autodiff();
    let (x, labels) = (load::<2>(&inputs[0], &device)?, load::<1>(&inputs[1], &device)?.int());
    let hidden = layer(&inputs[2], &inputs[3], &device)?;
    let output = layer(&inputs[4], &inputs[5], &device)?;
    // The optimiser consumes the model and returns the next; a clone kept here would make it copy.
    let mut slot = Some(Mlp { hidden, output });
    let criterion = CrossEntropyLossConfig::new().init(&device);
    let mut optimizer = AdamConfig::new().with_epsilon(1e-8).init();
    case(move || {
        let model = slot.take().expect("each step puts the model back");
        let logits = model.output.forward(relu(model.hidden.forward(x.clone())));
        let loss = criterion.forward(logits, labels.clone());
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        slot = Some(optimizer.step(1e-3, model, gradients));
        Ok(loss)
    })
}
