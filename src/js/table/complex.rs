//! Complex numbers.

use crate::js::declare::entries;
use crate::{DType, Tensor};

entries! {
    #[section = "Complex numbers"]
    #[function] complex(real: &Tensor, imag: &Tensor) => Tensor::complex(real, imag);
    #[function] polar(abs: &Tensor, angle: &Tensor) => Tensor::polar(abs, angle);
    real(input: &Tensor) => input.real();
    imag(input: &Tensor) => input.imag();
    conj(input: &Tensor) => input.conj();
    angle(input: &Tensor) => input.angle();
    #[in_place] sgn(input: &Tensor) => input.sgn();
    view_as_real(input: &Tensor) => input.view_as_real();
    view_as_complex(input: &Tensor) => input.view_as_complex();
    adjoint(input: &Tensor) => input.adjoint();
    #[getter] mH(input: &Tensor) => input.adjoint();
    vdot(input: &Tensor, other: &Tensor) => input.vdot(other);
    /// Whether its dtype is complex64 or complex128.
    is_complex(input: &Tensor) => Ok(input.is_complex());
    /// The elements as complex64.
    #[method] cfloat(input: &Tensor) => input.to(DType::Complex64);
    /// The elements as complex128.
    #[method] cdouble(input: &Tensor) => input.to(DType::Complex128);
}
