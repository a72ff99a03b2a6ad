//! Adam.

use super::{Optimizer, check_amounts, check_params, direction, new_state, step_each};
use crate::Tensor;
use crate::error::{Result, ensure};

/// The options of [`Adam`].
#[derive(Clone, Copy, Debug)]
pub struct AdamOptions {
    /// The learning rate.
    pub lr: f64,
    /// How much of the running mean of the gradient, and of its square, is kept at each step.
    pub betas: [f64; 2],
    /// What is added to the divisor.
    pub eps: f64,
    /// The multiple of each parameter that is added to its gradient.
    pub weight_decay: f64,
    /// Whether to divide by the greatest mean square so far.
    pub amsgrad: bool,
    /// Whether to climb rather than descend.
    pub maximize: bool,
}

impl Default for AdamOptions {
    fn default() -> Self {
        Self { lr: 1e-3, betas: [0.9, 0.999], eps: 1e-8, weight_decay: 0.0, amsgrad: false, maximize: false }
    }
}

#[derive(Clone, Debug)]
struct Moments {
    steps: f64,
    /// The mean, the mean square, and with `amsgrad` the greatest mean square.
    tensors: Vec<Tensor>,
}

impl AsRef<[Tensor]> for Moments {
    fn as_ref(&self) -> &[Tensor] {
        &self.tensors
    }
}

/// Descent scaled by running estimates of each gradient's mean and mean square.
///
/// ```
/// use tenrec::optim::{Adam, AdamOptions, Optimizer};
///
/// let x = tenrec::Tensor::zeros([1], ())?.requires_grad_(true)?;
/// let mut adam = Adam::new(vec![x.clone()], AdamOptions { lr: 0.1, ..Default::default() })?;
/// for _ in 0..300 {
///     adam.zero_grad();
///     (&x - 3)?.square()?.backward()?;
///     adam.step()?;
/// }
/// assert!((x.item::<f32>()? - 3.0).abs() < 1e-3);
/// # Ok::<(), tenrec::Error>(())
/// ```
#[derive(Debug)]
pub struct Adam {
    params: Vec<Tensor>,
    options: AdamOptions,
    moments: Vec<Option<Moments>>,
}

impl Adam {
    /// An optimiser for these leaves.
    pub fn new(params: Vec<Tensor>, options: AdamOptions) -> Result<Self> {
        const OP: &str = "Adam";
        let AdamOptions { lr, betas, eps, weight_decay, .. } = options;
        check_params(OP, &params)?;
        check_amounts(OP, [("lr", lr), ("eps", eps), ("the weight decay", weight_decay)])?;
        ensure!(
            betas.iter().all(|beta| (0.0..1.0).contains(beta)),
            Argument,
            OP,
            "the betas {betas:?} must be at least 0 and below 1"
        );
        Ok(Self { moments: vec![None; params.len()], params, options })
    }
}

impl Optimizer for Adam {
    fn params(&self) -> &[Tensor] {
        &self.params
    }

    fn step(&mut self) -> Result<()> {
        let AdamOptions { lr, betas: [beta1, beta2], eps, weight_decay, amsgrad, maximize } = self.options;
        step_each("Adam", &self.params, &mut self.moments, |param, grad, state| {
            let Moments { steps, tensors: earlier } = match state {
                Some(state) => state.clone(),
                None => Moments {
                    steps: 0.0,
                    tensors: (0..2 + u8::from(amsgrad)).map(|_| new_state(param)).collect::<Result<_>>()?,
                },
            };
            let (steps, grad) = (steps + 1.0, direction(param, grad, maximize, weight_decay)?);
            let mean = earlier[0].lerp(&grad, 1.0 - beta1)?;
            let square = (&earlier[1] * beta2)?.addcmul(&grad, &grad, 1.0 - beta2)?;
            let greatest = earlier.get(2).map(|greatest| greatest.maximum(&square)).transpose()?;
            let divisor = ((greatest.as_ref().unwrap_or(&square).sqrt()?
                * (1.0 - beta2.powf(steps)).sqrt().recip())?
                + eps)?;
            let value = param.addcdiv(&mean, &divisor, -lr / (1.0 - beta1.powf(steps)))?;
            Ok((value, Moments { steps, tensors: [mean, square].into_iter().chain(greatest).collect() }))
        })
    }

    fn lr(&self) -> f64 {
        self.options.lr
    }

    fn set_lr(&mut self, lr: f64) -> Result<()> {
        check_amounts("Adam", [("lr", lr)]).map(|()| self.options.lr = lr)
    }
}
