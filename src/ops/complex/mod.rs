//! Making complex tensors, and taking them apart.
//!
//! The lanes move, compare, add and multiply complex elements. All else is composed of their parts, and fuses.

mod functions;
mod product;

pub(super) use functions::primitive;
pub(super) use product::product;

use super::{Takes, in_place, pointwise};
use crate::error::{Result, ensure, named};
use crate::kernel::Op;
use crate::layout::{Layout, check_shape};
use crate::{DType, Tensor};

impl Tensor {
    /// Whether its dtype is complex64 or complex128.
    pub fn is_complex(&self) -> bool {
        self.dtype().is_complex()
    }

    /// Complex numbers from their parts, which are both float32 or both float64.
    pub fn complex(real: &Self, imag: &Self) -> Result<Self> {
        const OP: &str = "complex";
        real.check_alike(OP, imag)?;
        named(OP, || Self::primitive(Op::Pair, [real, imag], real.paired_dtype(OP)?))?
            .record(OP)
            .wrt(real, [], |g, []| g.re())
            .wrt(imag, [], |g, []| g.im())
            .finish()
    }

    /// Complex numbers from their magnitudes and angles, which are both float32 or both float64.
    pub fn polar(abs: &Self, angle: &Self) -> Result<Self> {
        named("polar", || {
            abs.check_alike("polar", angle)?;
            abs.paired_dtype("polar")?;
            Self::complex(&(abs * angle.cos())?, &(abs * angle.sin())?)
        })
    }

    fn paired_dtype(&self, op: &'static str) -> Result<DType> {
        let dtype = self.dtype();
        ensure!(dtype.to_complex().to_real() == dtype, DType, op, "it takes float32 or float64, not {dtype}");
        Ok(dtype.to_complex())
    }

    /// The real parts of a complex tensor, as a new one.
    pub(crate) fn re(&self) -> Result<Self> {
        Self::primitive(Op::Re, [self], self.dtype().to_real())?.recorded_as_part(self, 0)
    }

    /// The imaginary parts of a complex tensor, as a new one.
    pub(crate) fn im(&self) -> Result<Self> {
        Self::primitive(Op::Im, [self], self.dtype().to_real())?.recorded_as_part(self, 1)
    }

    fn recorded_as_part(&self, whole: &Self, part: usize) -> Result<Self> {
        let formula = move |g: &Self, []: [&Self; 0]| match part {
            0 => Self::complex(g, &g.constant(0)),
            _ => Self::complex(&g.constant(0), g),
        };
        self.record(["real", "imag"][part]).wrt(whole, [], formula).finish()
    }

    /// Applies `body` to the real parts and to the imaginary parts.
    pub(crate) fn by_parts(&self, body: impl Fn(&Self) -> Result<Self>) -> Result<Self> {
        Self::complex(&body(&self.re()?)?, &body(&self.im()?)?)
    }

    /// Where its real parts are, when its storage is counted in reals.
    fn layout_in_reals(&self, op: &'static str) -> Result<Layout> {
        ensure!(self.is_complex(), DType, op, "it takes complex numbers, not {}", self.dtype());
        check_shape(op, &[self.storage_len(), 2])?;
        let Layout { shape, strides, offset } = self.layout().clone();
        Ok(Layout {
            shape,
            strides: strides.iter().map(|stride| stride.wrapping_mul(2)).collect(),
            offset: 2 * offset,
        })
    }

    fn part_view(&self, op: &'static str, part: usize) -> Result<Self> {
        let mut layout = self.layout_in_reals(op)?;
        layout.offset += part;
        self.recast(self.dtype().to_real(), layout).recorded_as_part(self, part)
    }

    /// A view of the real parts. A real tensor stays as it is.
    pub fn real(&self) -> Result<Self> {
        if self.is_complex() { self.part_view("real", 0) } else { Ok(self.clone()) }
    }

    /// A view of the imaginary parts.
    pub fn imag(&self) -> Result<Self> {
        self.part_view("imag", 1)
    }

    /// A view of complex numbers as real ones, with the two parts along a new last dimension.
    pub fn view_as_real(&self) -> Result<Self> {
        const OP: &str = "view_as_real";
        let mut layout = self.layout_in_reals(OP)?;
        layout.shape.push(2);
        layout.strides.push(1);
        check_shape(OP, &layout.shape)?;
        self.recast(self.dtype().to_real(), layout)
            .record(OP)
            .wrt(self, [], |g, []| Self::complex(&g.select(-1, 0)?, &g.select(-1, 1)?))
            .finish()
    }

    /// A view of pairs of floats, which are adjacent along the last dimension, as complex numbers.
    pub fn view_as_complex(&self) -> Result<Self> {
        const OP: &str = "view_as_complex";
        let (dtype, shape, strides) = (self.paired_dtype(OP)?, self.shape(), self.stride());
        ensure!(
            shape.last() == Some(&2),
            Shape,
            OP,
            "the last dimension of shape {shape:?} must have size 2"
        );
        let last = self.ndim() - 1;
        let adjacent = strides[last] == 1 || self.numel() == 0;
        let halved = self.layout().clone().remove(last).halved();
        let layout =
            halved.filter(|_| adjacent && (self.storage_offset().is_multiple_of(2) || self.numel() == 0));
        let offset = self.storage_offset();
        ensure!(
            layout.is_some(),
            Shape,
            OP,
            "strides {strides:?} from {offset} must end in 1 and otherwise be even, as must the offset; clone() it in order C first"
        );
        self.recast(dtype, layout.unwrap_or_default())
            .record(OP)
            .wrt(self, [], |g, []| g.view_as_real())
            .finish()
    }

    /// The complex conjugate. A real tensor stays as it is.
    pub fn conj(&self) -> Result<Self> {
        if !self.is_complex() {
            return Ok(self.clone());
        }
        self.unary(Op::Conj)?.record("conj").wrt(self, [], |g, []| g.conj()).finish()
    }

    /// The conjugate, with the last two dimensions swapped.
    pub fn adjoint(&self) -> Result<Self> {
        named("adjoint", || self.mt()?.conj())
    }

    /// The dot product of two vectors, with the first conjugated.
    pub fn vdot(&self, other: &Self) -> Result<Self> {
        named("vdot", || self.conj()?.dot(other))
    }

    /// The angle from the positive real axis, from -π to π.
    pub fn angle(&self) -> Result<Self> {
        pointwise("angle", Takes::AsFloat, [self.into()], |[x]| {
            if x.is_complex() {
                return x.im()?.atan2(x.re());
            }
            let turned = x.lt(0)?.choose(x.constant(std::f64::consts::PI), 0);
            x.isnan()?.choose(f64::NAN, turned)?.flat("angle", [x])
        })
    }

    /// `input / abs(input)`, and 0 for 0. Of real numbers, it is `sign`.
    pub fn sgn(&self) -> Result<Self> {
        named("sgn", || {
            if !self.is_complex() {
                return self.sign();
            }
            let size = self.abs()?;
            let zero = size.eq(0)?;
            zero.choose(0, self / zero.choose(1, size))
        })
    }

    /// The squared magnitude, which is real.
    pub(crate) fn abs_square(&self) -> Result<Self> {
        if self.is_complex() { self.re()?.square()? + self.im()?.square() } else { self.square() }
    }
}

in_place!(sgn_ = sgn());
