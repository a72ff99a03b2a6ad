//! Layers with nothing to learn, and [`Sequential`].

use crate::nn::functional::{self as F, Approximate, AvgPool, Extent, Interpolate, MaxPool};
use crate::nn::{Item, ItemMut, Layer, Member, Module, Training, module};
use crate::{Result, Tensor};

/// Layers that each take the result of the one before. They are saved under their numbers.
///
/// ```
/// use tenrec::nn::{Layer, Linear, ReLU, Sequential};
///
/// let net = Sequential::new().then(Linear::new(4, 8, true, ())?).then(ReLU).then(Linear::new(8, 2, true, ())?);
/// assert_eq!(net.forward(&tenrec::Tensor::ones([4], ())?)?.shape(), [2]);
/// # Ok::<(), tenrec::Error>(())
/// ```
#[derive(Default)]
pub struct Sequential(pub Vec<Box<dyn Layer + Send + Sync>>);

impl Sequential {
    /// No layers, which leaves the input as it is.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a layer at the end.
    #[must_use]
    pub fn then(mut self, layer: impl Layer + Send + Sync + 'static) -> Self {
        self.0.push(Box::new(layer));
        self
    }
}

impl Module for Sequential {}

impl Member for Sequential {
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
        self.0.visit(path, visitor);
    }

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        self.0.visit_mut(visitor);
    }
}

impl Layer for Sequential {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.0.iter().try_fold(input.clone(), |x, layer| layer.forward(&x))
    }
}

/// [`F::dropout`], in training only.
#[derive(Clone, Copy, Debug)]
pub struct Dropout {
    /// The probability of zeroing each element.
    pub p: f64,
    /// Whether it does.
    pub training: Training,
}

impl Dropout {
    /// A layer in training mode.
    pub fn new(p: f64) -> Self {
        Self { p, training: Training::default() }
    }
}

module!(Dropout { training });

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        F::dropout(input, self.p, self.training.0, None)
    }
}

/// Declares layers that hold a function's arguments, in its order.
macro_rules! stateless {
    ($($name:ident $(($($argument:ident: $type:ty),*))? = $($function:ident)::+;)*) => {$(
        #[doc = concat!("[`", stringify!($($function)::+), "`] as a layer", $(", holding its", $(" `", stringify!($argument), "`",)*)? ".")]
        #[derive(Clone, Debug)]
        pub struct $name $(($(pub $type),*))?;

        module!($name {});

        impl Layer for $name {
            fn forward(&self, input: &Tensor) -> Result<Tensor> {
                $(let Self($($argument),*) = self.clone();)?
                $($function)::+(input $($(, $argument)*)?)
            }
        }
    )*};
}

stateless! {
    ReLU = F::relu;
    ReLU6 = F::relu6;
    LeakyReLU(negative_slope: f64) = F::leaky_relu;
    ELU(alpha: f64) = F::elu;
    GELU(approximate: Approximate) = F::gelu;
    SiLU = F::silu;
    Mish = F::mish;
    Softplus(beta: f64, threshold: f64) = F::softplus;
    Sigmoid = Tensor::sigmoid;
    LogSigmoid = F::logsigmoid;
    Tanh = Tensor::tanh;
    Hardtanh(min_val: f64, max_val: f64) = F::hardtanh;
    Hardsigmoid = F::hardsigmoid;
    Hardswish = F::hardswish;
    GLU(dim: isize) = F::glu;
    Softmax(dim: isize) = Tensor::softmax;
    LogSoftmax(dim: isize) = Tensor::log_softmax;
    MaxPool1d(options: MaxPool) = F::max_pool1d;
    MaxPool2d(options: MaxPool) = F::max_pool2d;
    MaxPool3d(options: MaxPool) = F::max_pool3d;
    AvgPool1d(options: AvgPool) = F::avg_pool1d;
    AvgPool2d(options: AvgPool) = F::avg_pool2d;
    AvgPool3d(options: AvgPool) = F::avg_pool3d;
    AdaptiveAvgPool1d(output_size: Extent) = F::adaptive_avg_pool1d;
    AdaptiveAvgPool2d(output_size: Extent) = F::adaptive_avg_pool2d;
    AdaptiveAvgPool3d(output_size: Extent) = F::adaptive_avg_pool3d;
    Upsample(options: Interpolate) = F::interpolate;
    Flatten(start_dim: isize, end_dim: isize) = Tensor::flatten;
}

/// Leaves its input as it is.
#[derive(Clone, Copy, Debug)]
pub struct Identity;

module!(Identity {});

impl Layer for Identity {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        Ok(input.clone())
    }
}
