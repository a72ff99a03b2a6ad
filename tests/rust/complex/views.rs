//! Complex and real views of one storage.

use tenrec::{DType, Device, Result, Tensor};

use super::{DTYPES, I, c, vector};
use crate::support::{assert_exact, assert_fails, floats, integers, on_every_device, own_gpus};

#[test]
fn a_write_through_any_view_shows_in_all() -> Result<()> {
    on_every_device(|device| {
        for dtype in DTYPES {
            let z = vector(&[c(1.0, 2.0), c(3.0, 4.0)], dtype, device);
            let (re, im, pairs, before) = (z.real()?, z.imag()?, z.view_as_real()?, (&z * 1)?);
            im.neg_()?;
            assert_exact(&z, &[c(1.0, -2.0), c(3.0, -4.0)]);
            z.mul_(I)?;
            assert_exact(&re, &[2, 4]);
            pairs.set((1, 0), 9)?;
            re.copy_(im.flip([0])?.add(&re))?;
            assert_exact(&pairs, &[5, 1, 10, 3]);
            pairs.view_as_complex()?.index_add_(0, &integers(&[0, 0], device), &before, 1)?;
            assert_exact(&z, &[c(9.0, 7.0), c(10.0, 3.0)]);
            assert_exact(&before, &[c(1.0, 2.0), c(3.0, 4.0)]);
        }
        Ok(())
    })
}

#[test]
fn the_last_real_of_an_odd_storage_is_left_alone() -> Result<()> {
    on_every_device(|device| {
        let x = floats(&[1.0, 2.0, 3.0, 4.0, 5.0], device);
        let z = x.narrow(0, 0, 4)?.view([2, 2])?.view_as_complex()?;
        z.mul_(I)?.set(0, c(7.0, 8.0))?;
        assert_exact(&x, &[7, 8, -4, 3, 5]);
        assert_exact(&z.imag()?, &[8, 3]);
        Ok(())
    })
}

#[test]
fn views_and_writes_through_them_copy_nothing() -> Result<()> {
    for gpu in &own_gpus() {
        let z = vector(&[I; 1000], DType::Complex64, gpu);
        let before = gpu.stats();
        z.view_as_real()?.view_as_complex()?.ready()?;
        z.imag()?.set(3, 5)?;
        z.ready()?;
        assert_eq!(
            (gpu.stats().kernels, gpu.stats().bytes_in_use),
            (before.kernels + 1, before.bytes_in_use)
        );
    }
    Ok(())
}

#[test]
fn pairs_must_be_adjacent_and_aligned() -> Result<()> {
    let x = floats(&[0.0; 12], &Device::cpu());
    assert_fails(x.view_as_complex(), "shape", "view_as_complex", "size 2");
    for apart in [x.view([2, 6])?.t()?, x.view([4, 3])?.narrow(1, 0, 2)?, x.narrow(0, 1, 2)?] {
        assert_fails(apart.view_as_complex(), "shape", "view_as_complex", "even");
    }
    assert!(Tensor::zeros([0, 2], ())?.view_as_complex()?.imag()?.to_vec::<f32>()?.is_empty());
    assert_fails(Tensor::zeros([1 << 30], DType::Complex64)?.real(), "limit", "real", "elements");
    Ok(())
}
