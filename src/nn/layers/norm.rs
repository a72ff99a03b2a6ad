//! Normalising layers.

use super::filled;
use crate::error::{Result, ensure, named};
use crate::nn::functional::{self as F, BatchNormOptions, NORM_EPS, batch_norm_by};
use crate::nn::{Buffer, Layer, Training, module};
use crate::{Create, DType, Operand, Tensor};

/// The options of [`LayerNorm`] and [`GroupNorm`].
#[derive(Clone, Copy, Debug)]
pub struct Normalization {
    /// What is added to the variance.
    pub eps: f64,
    /// Whether it learns a weight.
    pub affine: bool,
    /// Whether it learns a bias beside that.
    pub bias: bool,
}

impl Default for Normalization {
    fn default() -> Self {
        Self { eps: NORM_EPS, affine: true, bias: true }
    }
}

impl Normalization {
    /// A weight of ones and a bias of zeros, where they are wanted.
    fn parameters(self, op: &'static str, shape: &[usize], create: &Create) -> Result<[Option<Tensor>; 2]> {
        let make =
            |wanted: bool, value| named(op, || wanted.then(|| filled(shape, value, create)).transpose());
        Ok([make(self.affine, 1.0)?, make(self.affine && self.bias, 0.0)?])
    }
}

/// [`F::layer_norm`] with its own parameters.
#[derive(Clone, Debug)]
pub struct LayerNorm {
    /// What it multiplies by.
    pub weight: Option<Tensor>,
    /// What it then adds.
    pub bias: Option<Tensor>,
    /// The last dimensions of its input.
    pub normalized_shape: Vec<usize>,
    /// What is added to the variance.
    pub eps: f64,
}

impl LayerNorm {
    /// A layer that starts with no scaling or shift.
    pub fn new(
        normalized_shape: impl AsRef<[usize]>,
        options: Normalization,
        create: impl Into<Create>,
    ) -> Result<Self> {
        let [weight, bias] = options.parameters("LayerNorm", normalized_shape.as_ref(), &create.into())?;
        Ok(Self { weight, bias, normalized_shape: normalized_shape.as_ref().into(), eps: options.eps })
    }
}

module!(LayerNorm { weight, bias });

impl Layer for LayerNorm {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        F::layer_norm(input, &self.normalized_shape, self.weight.as_ref(), self.bias.as_ref(), self.eps)
    }
}

/// [`F::rms_norm`] with its own weight.
#[derive(Clone, Debug)]
pub struct RMSNorm {
    /// What it multiplies by.
    pub weight: Option<Tensor>,
    /// The last dimensions of its input.
    pub normalized_shape: Vec<usize>,
    /// What is added to the mean square, by default the precision of the arithmetic.
    pub eps: Option<f64>,
}

impl RMSNorm {
    /// A layer that starts with no scaling.
    pub fn new(
        normalized_shape: impl AsRef<[usize]>,
        eps: Option<f64>,
        affine: bool,
        create: impl Into<Create>,
    ) -> Result<Self> {
        let options = Normalization { affine, bias: false, ..Normalization::default() };
        let [weight, _] = options.parameters("RMSNorm", normalized_shape.as_ref(), &create.into())?;
        Ok(Self { weight, normalized_shape: normalized_shape.as_ref().into(), eps })
    }
}

module!(RMSNorm { weight });

impl Layer for RMSNorm {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        F::rms_norm(input, &self.normalized_shape, self.weight.as_ref(), self.eps)
    }
}

/// [`F::group_norm`] with its own parameters.
#[derive(Clone, Debug)]
pub struct GroupNorm {
    /// What it multiplies each channel by.
    pub weight: Option<Tensor>,
    /// What it then adds.
    pub bias: Option<Tensor>,
    /// How many groups the channels are shared among.
    pub num_groups: usize,
    /// What is added to the variance.
    pub eps: f64,
}

impl GroupNorm {
    /// A layer that starts with no scaling or shift.
    pub fn new(
        num_groups: usize,
        num_channels: usize,
        options: Normalization,
        create: impl Into<Create>,
    ) -> Result<Self> {
        let fits = num_groups > 0 && num_channels.is_multiple_of(num_groups);
        ensure!(
            fits,
            Argument,
            "GroupNorm",
            "{num_channels} channels cannot be shared among {num_groups} groups"
        );
        let [weight, bias] = options.parameters("GroupNorm", &[num_channels], &create.into())?;
        Ok(Self { weight, bias, num_groups, eps: options.eps })
    }
}

module!(GroupNorm { weight, bias });

impl Layer for GroupNorm {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        F::group_norm(input, self.num_groups, self.weight.as_ref(), self.bias.as_ref(), self.eps)
    }
}

/// The options of [`BatchNorm`].
#[derive(Clone, Copy, Debug)]
pub struct BatchNormalization {
    /// What is added to the variance.
    pub eps: f64,
    /// How far each batch moves the running statistics. With none, they are the mean over all batches.
    pub momentum: Option<f64>,
    /// Whether it learns a weight and a bias.
    pub affine: bool,
    /// Whether it keeps running statistics. Without them, it uses the batch's own outside training too.
    pub track_running_stats: bool,
}

impl Default for BatchNormalization {
    fn default() -> Self {
        let BatchNormOptions { eps, momentum, .. } = BatchNormOptions::default();
        Self { eps, momentum: Some(momentum), affine: true, track_running_stats: true }
    }
}

/// [`F::batch_norm`] with its own parameters and statistics, for any number of spatial dimensions.
#[derive(Clone, Debug)]
pub struct BatchNorm {
    /// What it multiplies each channel by.
    pub weight: Option<Tensor>,
    /// What it then adds.
    pub bias: Option<Tensor>,
    /// Each channel's mean so far.
    pub running_mean: Option<Buffer>,
    /// Each channel's variance so far.
    pub running_var: Option<Buffer>,
    /// The batches so far.
    pub num_batches_tracked: Option<Buffer>,
    /// What is added to the variance.
    pub eps: f64,
    /// How far each batch moves the running statistics. With none, they are the mean over all batches.
    pub momentum: Option<f64>,
    /// Whether it uses the batch's own statistics.
    pub training: Training,
}

impl BatchNorm {
    /// A layer that starts with no scaling or shift.
    pub fn new(num_features: usize, options: BatchNormalization, create: impl Into<Create>) -> Result<Self> {
        let (BatchNormalization { eps, momentum, affine, track_running_stats }, create) =
            (options, create.into());
        let [weight, bias] =
            Normalization { eps, affine, bias: true }.parameters("BatchNorm", &[num_features], &create)?;
        let buffer = |made: Result<Tensor>| {
            named("BatchNorm", || Ok(track_running_stats.then_some(Buffer(made?.detach()))))
        };
        Ok(Self {
            weight,
            bias,
            running_mean: buffer(filled(&[num_features], 0.0, &create))?,
            running_var: buffer(filled(&[num_features], 1.0, &create))?,
            num_batches_tracked: buffer(Tensor::zeros(
                [],
                Create { dtype: Some(DType::Int64), requires_grad: false, ..create },
            ))?,
            eps,
            momentum,
            training: Training::default(),
        })
    }
}

module!(BatchNorm { weight, bias, running_mean, running_var, num_batches_tracked, training });

impl Layer for BatchNorm {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let counter = self.num_batches_tracked.as_deref().filter(|_| self.training.0);
        let count = counter.map(|counter| counter + 1).transpose()?;
        let momentum = match (self.momentum, &count) {
            (None, Some(count)) => count.to(input.dtype().or_float().arithmetic())?.reciprocal().into(),
            (momentum, _) => Operand::from(momentum.unwrap_or(0.0)),
        };
        let running = [self.running_mean.as_deref(), self.running_var.as_deref()];
        let training = self.training.0 || running[0].is_none();
        let output = batch_norm_by(
            input,
            running,
            [self.weight.as_ref(), self.bias.as_ref()],
            training,
            momentum,
            self.eps,
        )?;
        counter.zip(count).map_or(Ok(()), |(counter, count)| counter.copy_(count)?.compute())?;
        Ok(output)
    }
}
