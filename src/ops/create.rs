//! Tensors made from a shape and a rule.

use super::Takes;
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::layout::{Layout, MAX_ELEMENTS, check_shape};
use crate::{DType, Device, Scalar, Tensor};

/// Where and how a new tensor is made. `&device`, `(dtype, &device)`, a dtype and `()` all convert to it.
#[derive(Clone, Debug, Default)]
pub struct Create {
    /// By default, that of the tensor or numbers it is made from, or else float32.
    pub dtype: Option<DType>,
    /// By default, that of the tensor it is made from, or else the CPU.
    pub device: Option<Device>,
    /// Whether it is a leaf that gradients are tracked for.
    pub requires_grad: bool,
}

impl From<()> for Create {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<DType> for Create {
    fn from(dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..Self::default() }
    }
}

impl From<&Device> for Create {
    fn from(device: &Device) -> Self {
        Self { device: Some(device.clone()), ..Self::default() }
    }
}

impl From<(DType, &Device)> for Create {
    fn from((dtype, device): (DType, &Device)) -> Self {
        Self { dtype: Some(dtype), ..device.into() }
    }
}

impl Create {
    /// Fills in the defaults from `tensor`.
    pub(crate) fn like(self, tensor: &Tensor) -> Self {
        Self {
            dtype: self.dtype.or(Some(tensor.dtype())),
            device: self.device.or_else(|| Some(tensor.device().clone())),
            ..self
        }
    }

    /// Checks that a tensor of `shape` can be made, and has `make` do it.
    pub(crate) fn build(
        self,
        op: &'static str,
        shape: &[usize],
        default: DType,
        make: impl FnOnce(DType, &Device) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let (dtype, device) = (self.dtype.unwrap_or(default), self.device.unwrap_or(Device::cpu()));
        device.check_room(op, check_shape(op, shape)?, dtype)?;
        named(op, || make(dtype, &device)?.to(dtype)?.packed(op, None)?.requires_grad_(self.requires_grad))
    }
}

fn filled(
    op: &'static str,
    shape: &[usize],
    value: Scalar,
    default: DType,
    options: Create,
) -> Result<Tensor> {
    options.build(op, shape, default, |dtype, device| {
        value.check_storable(op, dtype)?;
        Ok(Tensor::new(View::constant(device, dtype, shape, value)))
    })
}

impl Tensor {
    /// A single number with this tensor's dtype and device.
    pub(crate) fn constant(&self, value: impl Into<Scalar>) -> Self {
        Self::new(View::constant(self.device(), self.dtype(), &[], value.into()))
    }

    /// Each element's int32 position along `dim`. It takes no memory.
    pub(crate) fn coordinate(device: &Device, shape: &[usize], dim: usize) -> Self {
        let layout = Layout {
            shape: shape.into(),
            strides: (0..shape.len()).map(|other| isize::from(other == dim)).collect(),
            offset: 0,
        };
        Self::new(View::addresses(device, shape[dim], layout))
    }

    /// A tensor of zeros.
    pub fn zeros(size: impl AsRef<[usize]>, options: impl Into<Create>) -> Result<Self> {
        filled("zeros", size.as_ref(), 0.into(), DType::Float32, options.into())
    }

    /// A tensor of ones.
    pub fn ones(size: impl AsRef<[usize]>, options: impl Into<Create>) -> Result<Self> {
        filled("ones", size.as_ref(), 1.into(), DType::Float32, options.into())
    }

    /// A tensor with one value everywhere.
    pub fn full(
        size: impl AsRef<[usize]>,
        fill_value: impl Into<Scalar>,
        options: impl Into<Create>,
    ) -> Result<Self> {
        let value = fill_value.into();
        filled("full", size.as_ref(), value, value.dtype(), options.into())
    }

    /// Zeros with this tensor's shape, dtype and device.
    pub fn zeros_like(&self, options: impl Into<Create>) -> Result<Self> {
        filled("zeros_like", self.shape(), 0.into(), self.dtype(), options.into().like(self))
    }

    /// Ones with this tensor's shape, dtype and device.
    pub fn ones_like(&self, options: impl Into<Create>) -> Result<Self> {
        filled("ones_like", self.shape(), 1.into(), self.dtype(), options.into().like(self))
    }

    /// One value everywhere, with this tensor's shape, dtype and device.
    pub fn full_like(&self, fill_value: impl Into<Scalar>, options: impl Into<Create>) -> Result<Self> {
        filled("full_like", self.shape(), fill_value.into(), self.dtype(), options.into().like(self))
    }

    /// An `n` by `m` matrix with ones on its diagonal.
    pub fn eye(n: usize, m: usize, options: impl Into<Create>) -> Result<Self> {
        let shape = [n, m];
        options.into().build("eye", &shape, DType::Float32, |dtype, device| {
            let diagonal = Layout::contiguous(&[n * m]).slice(0, 0, n.min(m), (m as isize).saturating_add(1));
            Self::new(View::constant(device, dtype, &diagonal.shape, 1.into())).embed(&diagonal, &shape)
        })
    }

    /// The numbers from `start` up to, but not including, `end`, `step` apart.
    pub fn arange(
        start: impl Into<Scalar>,
        end: impl Into<Scalar>,
        step: impl Into<Scalar>,
        options: impl Into<Create>,
    ) -> Result<Self> {
        arange([start.into(), end.into(), step.into()], options.into())
    }

    /// `steps` evenly spaced numbers from `start` to `end`, both included.
    pub fn linspace(start: f64, end: f64, steps: usize, options: impl Into<Create>) -> Result<Self> {
        options.into().build("linspace", &[steps], DType::Float32, |dtype, device| {
            let dtype = dtype.to_real();
            let (index, gaps) = (Self::coordinate(device, &[steps], 0), steps.max(2) - 1);
            if dtype.is_float() && affords_double(device, dtype) {
                let shares = (index.to(DType::Float64)? / gaps)?;
                return shares.constant(start).lerp(end, shares);
            }
            let (start, end) = if dtype.is_float() { (start, end) } else { (start.trunc(), end.trunc()) };
            let step = (end - start) / gaps as f64;
            // Each half is measured from its own end, so that both ends are exact.
            let from_end = progression(&(&index - steps.saturating_sub(1))?, end, step, dtype);
            index.lt((steps / 2).max(1))?.choose(progression(&index, start, step, dtype), from_end)
        })
    }
}

fn arange(bounds: [Scalar; 3], options: Create) -> Result<Tensor> {
    const OP: &str = "arange";
    bounds.iter().try_for_each(|bound| Takes::Bounds.check(OP, bound.dtype()).map(drop))?;
    let [start, end, step] = bounds.map(Scalar::to_f64);
    ensure!(
        [start, end, step].iter().all(|n| n.is_finite()),
        Argument,
        OP,
        "{start}, {end} and {step} must all be finite"
    );
    ensure!(step != 0.0, Argument, OP, "the step must not be zero");
    let whole = bounds.iter().all(|bound| !matches!(bound, Scalar::Float(_)));
    let [first, last, stride] = bounds.map(Scalar::to_i128);
    let count = if whole { last.saturating_sub(first) as f64 / step } else { (end - start) / step };
    ensure!(count >= 0.0, Argument, OP, "a step of {step} does not lead from {start} to {end}");
    ensure!(count <= MAX_ELEMENTS as f64, Limit, OP, "{count} elements are past the limit of {MAX_ELEMENTS}");
    let count = if whole {
        last.abs_diff(first).div_ceil(stride.unsigned_abs()) as usize
    } else {
        count.ceil() as usize
    };
    options.build(OP, &[count], if whole { DType::Int64 } else { DType::Float32 }, |dtype, device| {
        ensure!(dtype != DType::Bool, DType, OP, "it makes numbers, not bool");
        ensure!(!dtype.is_complex(), DType, OP, "it makes real numbers, not {dtype}");
        let index = Tensor::coordinate(device, &[count], 0);
        let exact = dtype.is_integer() || (whole && bounds.iter().all(|bound| bound.fits(DType::Int64)));
        match (first, stride) {
            _ if !exact => progression(&index, start, step, dtype),
            (0, 1) => Ok(index),
            _ => (index.to(DType::Int64)? * stride)? + first,
        }
    })
}

/// Whether to work in float64 for a result of `dtype`. On a GPU that is slow.
fn affords_double(device: &Device, dtype: DType) -> bool {
    !device.is_gpu() || dtype == DType::Float64
}

/// `start + step * index`. PyTorch works this out in float64. Where that costs too much, both numbers are
/// split into a short part, whose arithmetic is exact, and a correction.
fn progression(index: &Tensor, start: f64, step: f64, dtype: DType) -> Result<Tensor> {
    if affords_double(index.device(), dtype) {
        return (index.to(DType::Float64)? * step)? + start;
    }
    let index = index.to(DType::Float32)?;
    let (near_start, near_step) =
        (f64::from(start as f32), f64::from(f32::from_bits((step as f32).to_bits() & !0xfff)));
    ((&index * near_step)? + near_start)? + ((&index * (step - near_step))? + (start - near_start))
}
