//! Random tensors. Each element is a function of a seed and a counter, so every device gives the same stream.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::{Create, Operand, Reduce, Takes, TopK, pointwise};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::Op;
use crate::kernel::maths::Function;
use crate::layout::{Layout, Shape, broadcast_shapes, check_shape, check_span};
use crate::{DType, Device, Scalar, Tensor, no_grad};

/// A stream of random numbers. Clones share their place in it.
#[derive(Clone, Debug)]
pub struct Generator(Arc<Mutex<Stream>>);

#[derive(Debug)]
struct Stream {
    seed: u64,
    drawn: u64,
}

/// Seeds the global generator, which is otherwise seeded differently on each run.
///
/// ```
/// use tenrec::{Generator, Tensor, manual_seed};
///
/// let next = || Tensor::rand([8], ())?.to_vec::<f32>();
/// manual_seed(11);
/// let first = next()?;
/// assert_ne!(next()?, first);
/// manual_seed(11);
/// assert_eq!(next()?, first);
/// assert_eq!(Generator::new(11).rand([8], ())?.to_vec::<f32>()?, first);
/// # Ok::<(), tenrec::Error>(())
/// ```
pub fn manual_seed(seed: u64) {
    Generator::global().manual_seed(seed);
}

impl Generator {
    /// A stream of its own.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Stream { seed, drawn: 0 })))
    }

    /// The generator behind [`Tensor::rand`] and its kin.
    pub fn global() -> &'static Self {
        static GLOBAL: LazyLock<Generator> =
            LazyLock::new(|| Generator::new(RandomState::new().hash_one(())));
        &GLOBAL
    }

    /// Starts the stream of `seed` from its beginning.
    pub fn manual_seed(&self, seed: u64) {
        *self.0.lock() = Stream { seed, drawn: 0 };
    }

    /// A stream of its own that goes on from the same place, and so repeats what this one draws next.
    pub(crate) fn fork(&self) -> Self {
        let Stream { seed, drawn } = *self.0.lock();
        Self(Arc::new(Mutex::new(Stream { seed, drawn })))
    }

    /// Its seed and its place in the stream, as two uint64s on the CPU.
    pub fn get_state(&self) -> Result<Tensor> {
        let Stream { seed, drawn } = *self.0.lock();
        Tensor::from_slice(&[seed, drawn], [2], &Device::cpu())
    }

    /// Goes on from where `get_state` was called.
    pub fn set_state(&self, state: &Tensor) -> Result<()> {
        const OP: &str = "set_state";
        let (dtype, shape) = (state.dtype(), state.shape());
        let fits = dtype == DType::UInt64 && shape == [2];
        ensure!(fits, Argument, OP, "a generator's state is two uint64s, not {dtype} of shape {shape:?}");
        let [seed, drawn] = bytemuck::pod_read_unaligned(&named(OP, || state.bytes_now("state"))?);
        *self.0.lock() = Stream { seed, drawn };
        Ok(())
    }

    /// The next uint64s of the stream.
    fn bits(&self, shape: &[usize], device: &Device) -> Result<Tensor> {
        check_span("random", shape)?;
        let layout = Layout::contiguous(shape);
        let (seed, first) = {
            let mut stream = self.0.lock();
            let first = stream.drawn;
            stream.drawn = first.wrapping_add(layout.numel() as u64);
            (stream.seed, first)
        };
        let counters =
            (Tensor::new(View::addresses(device, layout.numel(), layout)).to(DType::UInt64)? + first)?;
        counters.constant(seed).binary(Op::Random, &counters)
    }

    /// Uniform in [0, 1), with as many digits as `dtype` holds, so that none rounds up to one.
    fn uniform(&self, shape: &[usize], dtype: DType, device: &Device) -> Result<Tensor> {
        if dtype.is_complex() {
            return self.uniform(&[shape, &[2]].concat(), dtype.to_real(), device)?.view_as_complex();
        }
        let (digits, carrier) = match Takes::Floats.check("rand", dtype)? {
            DType::BFloat16 => (8, DType::Int32),
            DType::Float16 => (11, DType::Int32),
            DType::Float32 => (24, DType::Int32),
            _ => (53, DType::Int64),
        };
        self.bits(shape, device)?.bitwise_right_shift(64 - digits)?.to(carrier)?.to(dtype.arithmetic())?
            * 0.5f64.powi(digits)
    }

    /// Standard normal, by the Box–Muller transform.
    fn gaussian(&self, shape: &[usize], dtype: DType, device: &Device) -> Result<Tensor> {
        if dtype.is_complex() {
            let parts = self.gaussian(&[shape, &[2]].concat(), dtype.to_real(), device)?;
            return (parts * std::f64::consts::FRAC_1_SQRT_2)?.view_as_complex();
        }
        let (radial, angular) = if Takes::Floats.check("randn", dtype)? == DType::Float64 {
            (1 - self.uniform(shape, dtype, device)?, self.uniform(shape, dtype, device))
        } else {
            let (bits, unit) = (self.bits(shape, device)?, 0.5f64.powi(32));
            let half = |bits: &Tensor| bits.to(DType::UInt32)?.to(DType::Float32);
            ((half(&bits.bitwise_right_shift(32)?)? + 0.5)? * unit, half(&bits)? * unit)
        };
        radial?.binary(Op::Function(Function::Gaussian), &angular?)
    }

    /// Uniform random numbers in [0, 1).
    pub fn rand(&self, size: impl AsRef<[usize]>, options: impl Into<Create>) -> Result<Tensor> {
        options.into().build("rand", size.as_ref(), DType::Float32, |dtype, device| {
            self.uniform(size.as_ref(), dtype, device)
        })
    }

    /// Normal random numbers with mean 0 and variance 1.
    pub fn randn(&self, size: impl AsRef<[usize]>, options: impl Into<Create>) -> Result<Tensor> {
        options.into().build("randn", size.as_ref(), DType::Float32, |dtype, device| {
            self.gaussian(size.as_ref(), dtype, device)
        })
    }

    /// Normal random numbers. The shape is `size`, or else that of `mean` and `std` together.
    pub fn normal<'a, 'b>(
        &self,
        mean: impl Into<Operand<'a>>,
        std: impl Into<Operand<'b>>,
        size: Option<&[usize]>,
        options: impl Into<Create>,
    ) -> Result<Tensor> {
        const OP: &str = "normal";
        let (mean, std) = (mean.into(), std.into());
        let (mut shape, mut options) = (Shape::from(size.unwrap_or_default()), options.into());
        for tensor in [&mean, &std].into_iter().filter_map(Operand::tensor) {
            (shape, options) = (broadcast_shapes(OP, &shape, tensor.shape())?, options.like(tensor));
        }
        options.build(OP, &shape, DType::Float32, |dtype, device| {
            let noise = self.gaussian(&shape, dtype, device)?;
            let number = std.scalar().map(Scalar::to_f64);
            no_grad(|| {
                pointwise(OP, Takes::Floats, [noise.into(), mean, std], |[noise, mean, std]| {
                    let cause = "the standard deviation must not be negative";
                    ensure!(number.is_none_or(|std| std >= 0.0), Argument, OP, "{cause}");
                    mean + noise
                        * if number.is_some() { std.clone() } else { std.provided(OP, &std.ge(0)?, cause)? }
                })
            })
        })
    }

    /// Uniform random integers from `low` up to, but not including, `high`.
    pub fn randint(
        &self,
        low: i64,
        high: i64,
        size: impl AsRef<[usize]>,
        options: impl Into<Create>,
    ) -> Result<Tensor> {
        const OP: &str = "randint";
        ensure!(low < high, Argument, OP, "there is no integer from {low} up to {high}");
        options.into().build(OP, size.as_ref(), DType::Int64, |dtype, device| {
            ensure!(
                [low, high - 1].iter().all(|&end| Scalar::from(end).fits(dtype)),
                Argument,
                OP,
                "{low} to {high} does not fit in {dtype}"
            );
            let (bits, range) = (self.bits(size.as_ref(), device)?, high.abs_diff(low));
            // The top of a product needs no division, and is biased by less than 2^-32.
            let offset = if range >> 16 == 0 {
                (bits.bitwise_right_shift(16)? * range)?.bitwise_right_shift(48)?
            } else if range >> 32 == 0 {
                let carry = ((&bits & u32::MAX)? * range)?.bitwise_right_shift(32);
                ((bits.bitwise_right_shift(32)? * range)? + carry)?.bitwise_right_shift(32)?
            } else {
                bits.binary(Op::Rem, &bits.constant(range))?
            };
            if low == 0 { Ok(offset) } else { offset.to(DType::Int64)? + low }
        })
    }

    /// The integers below `n`, in random order.
    pub fn randperm(&self, n: usize, options: impl Into<Create>) -> Result<Tensor> {
        options.into().build("randperm", &[n], DType::Int64, |dtype, device| {
            ensure!(
                Scalar::from(n.saturating_sub(1)).fits(dtype),
                Argument,
                "randperm",
                "{n} numbers do not fit in {dtype}"
            );
            // Tied keys keep their order, so they must stay rare.
            let keys =
                self.bits(&[n], device)?.to(if n <= 1 << 22 { DType::UInt32 } else { DType::UInt64 })?;
            Ok(Tensor::new(keys.snapshot().sort(0..n)?))
        })
    }

    /// 1 with the probability that each element gives, and otherwise 0.
    pub fn bernoulli(&self, input: &Tensor) -> Result<Tensor> {
        const OP: &str = "bernoulli";
        named(OP, || {
            let chances =
                input.provided(OP, &(input.ge(0)? & input.le(1))?, "a probability is not between 0 and 1")?;
            self.uniform(input.shape(), input.dtype().arithmetic(), input.device())?
                .lt(chances)?
                .to(input.dtype())
        })
    }

    /// Draws `num_samples` indices from each row of weights.
    pub fn multinomial(&self, input: &Tensor, num_samples: usize, replacement: bool) -> Result<Tensor> {
        const OP: &str = "multinomial";
        let (mut shape, dtype) =
            (input.shape().to_vec(), Takes::Floats.check(OP, input.dtype())?.arithmetic());
        ensure!(
            matches!(shape[..], [classes] | [_, classes] if classes > 0),
            Shape,
            OP,
            "the weights must be a vector or a matrix, not of shape {shape:?}"
        );
        let classes = std::mem::replace(&mut shape[input.ndim() - 1], num_samples);
        ensure!(
            replacement || num_samples <= classes,
            Argument,
            OP,
            "{num_samples} of {classes} cannot be drawn without replacement"
        );
        check_shape(OP, &shape)?;
        named(OP, || {
            let weights = input.detach().to(dtype)?;
            let totals =
                if replacement { weights.cumsum(-1, None)? } else { weights.sum(Reduce::keeping(-1))? };
            let total = totals.narrow(-1, -1, 1)?;
            let enough = if replacement {
                total.gt(0)?
            } else {
                weights.gt(0)?.sum(Reduce::keeping(-1))?.ge(num_samples)?
            };
            let valid = (weights.amin(Reduce::keeping(-1))?.ge(0)? & total.isfinite() & enough)?;
            let total = total.provided(
                OP,
                &valid,
                "the weights must be finite and not negative, with enough of them above zero",
            )?;
            if !replacement {
                // Of exponential clocks with these rates, the first to ring are a draw without replacement.
                let times =
                    (-self.uniform(input.shape(), dtype, input.device())?)?.log1p()?.neg()?.clamp_min(1e-30);
                return Ok((weights / total / times?)?.topk(num_samples, TopK::default())?.1);
            }
            let points = ((1 - self.uniform(&shape, dtype, input.device())?) * total)?;
            totals.searchsorted(&points, false)
        })
    }
}

macro_rules! with_global_generator {
    ($($name:ident($($param:ident: $type:ty),*);)*) => {$(
        #[doc = concat!("[`Generator::", stringify!($name), "`] on the global generator.")]
        pub fn $name($($param: $type),*) -> Result<Self> {
            Generator::global().$name($($param),*)
        }
    )*};
}

impl Tensor {
    with_global_generator! {
        rand(size: impl AsRef<[usize]>, options: impl Into<Create>);
        randn(size: impl AsRef<[usize]>, options: impl Into<Create>);
        normal(mean: Operand, std: Operand, size: Option<&[usize]>, options: impl Into<Create>);
        randint(low: i64, high: i64, size: impl AsRef<[usize]>, options: impl Into<Create>);
        randperm(n: usize, options: impl Into<Create>);
    }

    /// [`Generator::bernoulli`] on the global generator.
    pub fn bernoulli(&self) -> Result<Self> {
        Generator::global().bernoulli(self)
    }

    /// [`Generator::multinomial`] on the global generator.
    pub fn multinomial(&self, num_samples: usize, replacement: bool) -> Result<Self> {
        Generator::global().multinomial(self, num_samples, replacement)
    }

    /// Uniform random numbers in [0, 1), with this tensor's shape, dtype and device.
    pub fn rand_like(&self, options: impl Into<Create>) -> Result<Self> {
        Self::rand(self.shape(), options.into().like(self))
    }

    /// Standard normal random numbers, with this tensor's shape, dtype and device.
    pub fn randn_like(&self, options: impl Into<Create>) -> Result<Self> {
        Self::randn(self.shape(), options.into().like(self))
    }

    /// Random integers from `low` up to `high`, with this tensor's shape, dtype and device.
    pub fn randint_like(&self, low: i64, high: i64, options: impl Into<Create>) -> Result<Self> {
        Self::randint(low, high, self.shape(), options.into().like(self))
    }
}
