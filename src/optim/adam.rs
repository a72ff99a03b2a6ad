//! Adam and AdamW.

use super::groups::Step;
use super::optimizer;
use super::options::{Method, Options, Setting, direction};
use crate::Tensor;
use crate::error::{Result, ensure};

/// Declares the options that Adam and AdamW share, and then those that differ.
macro_rules! options {
    ($(#[$doc:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            /// The learning rate.
            pub lr: f64,
            /// How much of the running mean of the gradient, and of its square, is kept at each step.
            pub betas: [f64; 2],
            /// What is added to the divisor.
            pub eps: f64,
            /// Whether to divide by the greatest mean square so far.
            pub amsgrad: bool,
            /// Whether to climb rather than descend.
            pub maximize: bool,
            $($own)*
        }
    };
}

options! {
    /// The options of [`Adam`].
    AdamOptions {
        /// The multiple of each parameter that is added to its gradient.
        pub weight_decay: f64,
        /// Whether weight decay shrinks the parameter directly, as in [`AdamW`].
        pub decoupled_weight_decay: bool,
    }
}

options! {
    /// The options of [`AdamW`].
    AdamWOptions {
        /// The share of each parameter that a step takes away, for a learning rate of one.
        pub weight_decay: f64,
    }
}

impl Default for AdamOptions {
    fn default() -> Self {
        Self {
            lr: 1e-3,
            betas: [0.9, 0.999],
            eps: 1e-8,
            weight_decay: 0.0,
            amsgrad: false,
            maximize: false,
            decoupled_weight_decay: false,
        }
    }
}

impl Default for AdamWOptions {
    fn default() -> Self {
        Self { weight_decay: 0.01, ..AdamOptions::default().into() }
    }
}

impl From<AdamOptions> for AdamWOptions {
    fn from(AdamOptions { lr, betas, eps, weight_decay, amsgrad, maximize, .. }: AdamOptions) -> Self {
        Self { lr, betas, eps, weight_decay, amsgrad, maximize }
    }
}

impl From<AdamWOptions> for AdamOptions {
    fn from(AdamWOptions { lr, betas, eps, weight_decay, amsgrad, maximize }: AdamWOptions) -> Self {
        Self { lr, betas, eps, weight_decay, amsgrad, maximize, decoupled_weight_decay: true }
    }
}

optimizer! {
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
    Adam(AdamOptions) = "Adam", Adam
}

optimizer! {
    /// Adam with weight decay that shrinks the parameters directly, and stays out of the running means.
    AdamW(AdamWOptions) = "AdamW", Adam
}

impl Method for AdamOptions {
    fn slots(&self) -> &'static [&'static str] {
        &["exp_avg", "exp_avg_sq", "max_exp_avg_sq"]
    }

    fn settings(&mut self) -> Vec<(&'static str, Setting<'_>)> {
        vec![
            ("lr", Setting::Number(&mut self.lr)),
            ("betas", Setting::Pair(&mut self.betas)),
            ("eps", Setting::Number(&mut self.eps)),
            ("weight_decay", Setting::Number(&mut self.weight_decay)),
            ("amsgrad", Setting::Flag(&mut self.amsgrad)),
            ("maximize", Setting::Flag(&mut self.maximize)),
            ("decoupled_weight_decay", Setting::Flag(&mut self.decoupled_weight_decay)),
        ]
    }

    fn check(&self, op: &'static str) -> Result<()> {
        let allowed = self.betas.iter().all(|beta| (0.0..1.0).contains(beta));
        ensure!(allowed, Argument, op, "the betas {:?} must be at least 0 and below 1", self.betas);
        Ok(())
    }

    fn update(&self, param: &Tensor, grad: Tensor, step: &mut Step) -> Result<Tensor> {
        let Self { lr, betas: [beta1, beta2], eps, weight_decay, amsgrad, maximize, .. } = *self;
        let shrinks = self.decoupled_weight_decay && weight_decay != 0.0;
        let grad = direction(param, grad, maximize, if shrinks { 0.0 } else { weight_decay })?;
        let mean = step.advance(0, |mean| mean.lerp(&grad, 1.0 - beta1))?;
        let mut square = step.advance(1, |square| (square * beta2)?.addcmul(&grad, &grad, 1.0 - beta2))?;
        if amsgrad {
            square = step.advance(2, |greatest| greatest.maximum(&square))?;
        }
        let divisor = ((square.sqrt()? * (1.0 - beta2.powf(step.number())).sqrt().recip())? + eps)?;
        let start = if shrinks { (param * (1.0 - lr * weight_decay))? } else { param.clone() };
        start.addcdiv(&mean, &divisor, -lr / (1.0 - beta1.powf(step.number())))
    }
}
