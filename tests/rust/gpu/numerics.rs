//! What WGSL leaves to the driver, where the comparisons of the lanes have tolerances that would hide it.

use tenrec::{DType, Result, Tensor};

use crate::support::{assert_exact, floats, on_every_device};

#[test]
fn division_and_roots_are_correctly_rounded() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let [x, y] = [(); 2].map(|()| (0..5000).map(|_| f32::from_bits(rng.u32(..))).collect::<Vec<_>>());
    on_every_device(|device| {
        let (a, b) = (Tensor::from_slice(&x, [x.len()], device)?, Tensor::from_slice(&y, [y.len()], device)?);
        assert_exact(&(&a / &b)?, &x.iter().zip(&y).map(|(x, y)| x / y).collect::<Vec<_>>());
        assert_exact(&a.sqrt()?, &x.iter().map(|x| x.sqrt()).collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
fn fused_steps_are_neither_regrouped_nor_contracted() -> Result<()> {
    on_every_device(|device| {
        let (big, odd) = (floats(&[16777216.0], device), floats(&[1.0 + 0.5f64.powi(12)], device));
        assert_exact(&((&big + 1)? - &big)?, &[0]);
        assert_exact(&((&odd * &odd)? - (1.0 + 0.5f64.powi(11)))?, &[0]);
        Ok(())
    })
}

#[test]
fn subnormals_survive_copies_casts_comparisons_and_sorts() -> Result<()> {
    let least = f64::from(f32::from_bits(1));
    on_every_device(|device| {
        let x = floats(&[3.0 * least, 0.0, -least, least], device);
        assert_exact(&x.flip([0])?, &[least, -least, 0.0, 3.0 * least]);
        assert_exact(&x.sort(-1)?.0, &[-least, 0.0, least, 3.0 * least]);
        assert_exact(&x.gt(0)?, &[1, 0, 0, 1]);
        assert_exact(&x.max()?, &[3.0 * least]);
        assert_exact(&x.to(DType::Float64)?.to(DType::Float32)?, &[3.0 * least, 0.0, -least, least]);
        Ok(())
    })
}
