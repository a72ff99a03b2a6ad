use anyhow::Result;
use burn::module::{Module, Param};
use burn::nn::LayerNormConfig;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{DType, Device, Int, Tensor, TensorData, activation, module};

use crate::case::{Input, Output, Prepared, Row, case};
use crate::networks::{Layers, Network, infer, network};

impl<const D: usize> Output for Tensor<D> {
    fn values(self) -> Result<Vec<f32>> {
        Ok(self.into_data().convert::<f32>().try_into_vec()?)
    }
}

impl<const D: usize> Output for Tensor<D, Int> {
    fn values(self) -> Result<Vec<f32>> {
        self.float().values()
    }
}

fn padded<const D: usize>(values: Vec<f32>, shape: &[usize], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, [&vec![1; D - shape.len()], shape].concat()), device)
}

fn load<const D: usize>(input: &Input, device: &Device) -> Result<Tensor<D>> {
    let tensor = padded(input.values()?, &input.shape, device);
    Ok(if input.dtype == "float16" { tensor.cast(DType::F16) } else { tensor })
}

/// A case whose call is given its own handles to `N` inputs of rank `D`, as burn's operations consume them.
fn with<const N: usize, const D: usize, T: Output>(
    row: &Row,
    call: impl Fn([Tensor<D>; N]) -> T + 'static,
) -> Prepared {
    let inputs = row.inputs.iter().map(|input| load(input, &Device::flex())).collect::<Result<Vec<_>>>()?;
    case(move || Ok(call(std::array::from_fn(|i| inputs[i].clone()))))
}

fn with_integers<T: Output>(row: &Row, call: impl Fn(&[Tensor<2, Int>]) -> T + 'static) -> Prepared {
    let inputs = row.inputs.iter().map(|input| Ok(load(input, &Device::flex())?.int().cast(DType::I32)));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    case(move || Ok(call(&inputs)))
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
        "softmax" => with(row, |[x]: [Tensor<2>; 1]| activation::softmax(x, 1)),
        "layerNorm" => layer_norm(&row.inputs),
        "sumTransposed" => with(row, |[x]: [Tensor<2>; 1]| x.t().sum_dim(1)),
        "sumIntegers" => with_integers(row, |inputs| inputs[0].clone().sum_dim(1)),
        "maxHalves" => with(row, |[x]: [Tensor<2>; 1]| x.max_dim(1)),
        "castTransposed" => with(row, |[x]: [Tensor<2>; 1]| x.t().int()),
        "castIntegers" => with_integers(row, |inputs| inputs[0].clone().float()),
        "castHalves" => with(row, |[x]: [Tensor<2>; 1]| x.cast(DType::F32)),
        // It has no function that copies a view, but must do so to flatten one.
        "copyTransposed" | "copyHalves" => with(row, |[x]: [Tensor<2>; 1]| x.t().flatten::<1>(0, 1)),
        "catIntegers" => with_integers(row, |inputs| Tensor::cat(inputs.to_vec(), 1)),
        "conv2d" => with(row, |[x, filters]: [Tensor<4>; 2]| {
            module::conv2d(x, filters, None, ConvOptions::new([1, 1], [1, 1], [1, 1], 1))
        }),
        "sort" => with(row, |[x]: [Tensor<1>; 1]| x.sort(0)),
        "addChain" => with(row, move |[a, b]: [Tensor<1>; 2]| (0..steps).fold(a, |x, _| x + b.clone())),
        _ if row.model.is_some() => infer::<Tensor<4>>(row),
        name => network(name).map_or(Ok(None), |network| train(network, &row.inputs)),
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
struct Parameters {
    all: Vec<Param<Tensor<4>>>,
}

fn train(network: Network<Tensor<4>>, inputs: &[Input]) -> Prepared {
    let device = Device::flex().autodiff();
    let (x, labels) = (load::<4>(&inputs[0], &device)?, load::<1>(&inputs[1], &device)?.int());
    let all = inputs[2..]
        .iter()
        .map(|input| load(input, &device).map(Param::from_tensor))
        .collect::<Result<_>>()?;
    // The optimiser consumes the model and returns the next; a clone kept here would make it copy.
    let mut slot = Some(Parameters { all });
    let criterion = CrossEntropyLossConfig::new().init(&device);
    let mut optimizer = AdamConfig::new().with_epsilon(1e-8).init();
    case(move || {
        let model = slot.take().expect("each step puts the model back");
        let logits = network(&x, &model.all.iter().map(Param::val).collect::<Vec<_>>())?;
        let loss = criterion.forward(logits.flatten(0, 2), labels.clone());
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        slot = Some(optimizer.step(1e-3, model, gradients));
        Ok(loss)
    })
}

fn vector(tensor: &Tensor<4>) -> Tensor<1> {
    tensor.clone().flatten(0, 3)
}

/// burn's ranks are types, so here every tensor has leading dimensions of one that make its rank four.
impl Layers for Tensor<4> {
    fn from_host(values: Vec<f32>, shape: &[usize]) -> Result<Self> {
        Ok(padded(values, shape, &Device::flex()))
    }

    fn embed(&self, ids: &[u32]) -> Result<Self> {
        let ids = Tensor::<2, Int>::from_data(TensorData::new(ids.to_vec(), [1, ids.len()]), &self.device());
        Ok(module::embedding(self.clone().flatten(0, 2), ids).unsqueeze())
    }

    fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        let [a, b, c, _] = self.dims();
        let product = module::linear(
            self.clone().flatten::<2>(0, 2),
            weight.clone().flatten::<2>(0, 2).t(),
            bias.map(vector),
        );
        Ok(product.reshape([a, b, c, weight.dims()[2]]))
    }

    fn conv(&self, weight: &Self, bias: Option<&Self>, stride: usize) -> Result<Self> {
        let options = ConvOptions::new([stride; 2], [weight.dims()[3] / 2; 2], [1, 1], 1);
        Ok(module::conv2d(self.clone(), weight.clone(), bias.map(vector), options))
    }

    fn batch_norm(&self, [weight, bias]: [&Self; 2], mean: &Self, variance: &Self) -> Result<Self> {
        Ok(module::batch_norm(
            self.clone(),
            vector(weight),
            vector(bias),
            vector(mean),
            vector(variance),
            1e-5,
        ))
    }

    fn layer_norm(&self, [weight, bias]: [&Self; 2], eps: f64) -> Result<Self> {
        Ok(module::layer_norm(self.clone(), vector(weight), Some(vector(bias)), eps))
    }

    fn max_pool(&self, size: usize, padding: usize) -> Result<Self> {
        let options = MaxPoolOptions::new([size; 2]).with_stride([2; 2]).with_padding([padding; 2]);
        Ok(module::max_pool2d(self.clone(), options))
    }

    fn plane_means(&self) -> Result<Self> {
        module::adaptive_avg_pool2d(self.clone(), [1, 1]).flatten_images()
    }

    fn flatten_images(&self) -> Result<Self> {
        Ok(self.clone().flatten::<2>(1, 3).unsqueeze())
    }

    fn rectify(self) -> Result<Self> {
        Ok(activation::relu(self))
    }

    fn smooth(self, tanh: bool) -> Result<Self> {
        Ok(if tanh { activation::gelu_approximate(self) } else { activation::gelu(self) })
    }

    fn plus(self, other: &Self) -> Result<Self> {
        Ok(self + other.clone())
    }

    fn heads(&self, heads: usize) -> Result<Self> {
        let [_, batch, tokens, width] = self.dims();
        Ok(self.clone().reshape([batch, tokens, heads, width / heads]).swap_dims(1, 2))
    }

    fn append(&self, later: &Self) -> Result<Self> {
        Ok(Self::cat(vec![self.clone(), later.clone()], 2))
    }

    fn attend(&self, keys: &Self, values: &Self) -> Result<Self> {
        let attended =
            module::attention(self.clone(), keys.clone(), values.clone(), None, None, Default::default());
        Ok(attended.swap_dims(1, 2).flatten::<3>(2, 3).unsqueeze())
    }
}
