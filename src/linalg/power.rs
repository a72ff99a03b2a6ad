//! Powers and exponentials of square matrices.

use super::batch::{Batch, check_square, identity};
use super::inv;
use crate::error::{Result, named};
use crate::ops::Takes;
use crate::{DType, Reduce, Tensor};

/// The squarings that a GPU launches, since the host cannot know how many the data needs.
const SQUARINGS: [i64; 2] = [32, 64];

/// Each square matrix multiplied by itself `n` times. A negative `n` takes powers of the inverse.
pub fn matrix_power(a: &Tensor, n: i64) -> Result<Tensor> {
    const OP: &str = "matrix_power";
    check_square(OP, a)?;
    Takes::Numbers.check(OP, a.dtype())?;
    named(OP, || {
        let mut square = match n {
            0 => return identity(a, a.shape())?.record(OP).wrt(a, [], |g, []| g.zeros_like(())).finish(),
            1 => return a.copy(),
            ..0 => inv(a)?,
            _ => a.clone(),
        };
        let (mut bits, mut product) = (n.unsigned_abs(), None::<Tensor>);
        loop {
            if bits % 2 == 1 {
                let more = product.map_or_else(|| Ok(square.clone()), |product| product.matmul(&square))?;
                if bits == 1 {
                    return Ok(more);
                }
                product = Some(more);
            }
            (square, bits) = (square.matmul(&square)?, bits / 2);
        }
    })
}

/// The exponential of each square matrix.
pub fn matrix_exp(a: &Tensor) -> Result<Tensor> {
    const OP: &str = "matrix_exp";
    let n = check_square(OP, a)?;
    a.widened(OP, Takes::Inexact, |a| {
        if n <= 1 || a.numel() == 0 {
            return a.exp();
        }
        // Up to these norms, Taylor's series of these degrees is exact to the precision (Bader, Blanes and Casas).
        let double = matches!(a.dtype(), DType::Float64 | DType::Complex128);
        let (degree, reach) = if double { (16, 0.78) } else { (12, 1.46) };
        let norm = a.detach().abs()?.sum(Reduce::keeping(-1))?.amax(Reduce::keeping(-2))?;
        let finite = norm.isfinite()?;
        let halvings = finite.choose((&norm / reach)?.log2()?.ceil()?.clamp_min(0), 0)?;
        let mut x = taylor(&(a * finite.choose(halvings.neg()?.exp2(), f64::NAN)?)?, degree)?;

        let counts = halvings.to(DType::Int32)?;
        let (least, most) = match a.device().is_gpu() {
            true => (0, SQUARINGS[usize::from(double)]),
            false => counts
                .compute()
                .map(|()| counts.snapshot().known_range().expect("the host has it").0.into_inner())?,
        };
        if a.device().is_gpu() {
            let guarded = Batch::new(OP, a)
                .unless(&x, &counts.gt(most)?, |_| "has too great a norm for a GPU".into())?;
            x = guarded.record(OP).through(&x).finish()?;
        }
        for done in 0..most {
            let square = x.matmul(&x)?;
            x = if done < least { square } else { counts.gt(done)?.choose(square, &x)? };
        }
        Ok(x)
    })
}

/// Paterson and Stockmeyer's scheme: Horner's rule in the fourth power, for a `degree` that four divides.
fn taylor(a: &Tensor, degree: usize) -> Result<Tensor> {
    let coefficient = |power: usize| 1.0 / (1..=power).map(|factor| factor as f64).product::<f64>();
    let square = a.matmul(a)?;
    let (fourth, powers) = (square.matmul(&square)?, [a.clone(), square.clone(), square.matmul(a)?]);
    let one = identity(a, &a.shape()[a.ndim() - 2..])?;
    let mut sum = (&fourth * coefficient(degree))?;
    for first in (0..degree).step_by(4).rev() {
        for (offset, power) in powers.iter().enumerate().rev() {
            sum = sum.add_scaled(power, coefficient(first + offset + 1))?;
        }
        sum = sum.add_scaled(&one, coefficient(first))?;
        if first > 0 {
            sum = fourth.matmul(&sum)?;
        }
    }
    Ok(sum)
}
