//! What is particular to Rust: operators, threads, `ndarray`, and moving between devices.

use tenrec::ndarray::{Array, arr0, array, s};
use tenrec::{DType, Device, Error, Generator, Result, Tensor};

use crate::support::{assert_exact, assert_fails, floats, integers, on_every_device};

#[test]
fn operators_take_references_numbers_and_results() -> Result<()> {
    on_every_device(|device| {
        let (x, n) = (floats(&[1.0, 2.0, 4.0], device), integers(&[-7, 6, 12], device));
        assert_exact(&(&x * &x + &x - (8.0 / &x)? - x.clone())?, &[-7, 0, 14]);
        assert_exact(&(1 - &x)?, &[0, -1, -3]);
        assert_exact(&(-&n)?, &[7, -6, -12]);
        assert_exact(&(&n % 5)?, &[3, 1, 2]);
        assert_exact(&((&n & 6)? | (!&n)? ^ 1)?, &[7, -2, -10]);
        assert_eq!(((&n * 2)?.dtype(), (0.5 * &n)?.dtype()), (DType::Int64, DType::Float32));
        assert_fails(&x + x.reshape([2]), "shape", "reshape", "[2]");
        Ok(())
    })
}

#[test]
fn threads_share_tensors() -> Result<()> {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Tensor, Device, Generator, Error)>();
    on_every_device(|device| {
        let x = floats(&[1.0; 2000], device).requires_grad_(true)?;
        let pending = (&x.detach() + 1)?;
        let work = || (0..20).try_for_each(|_| (&x * &pending)?.sum(..)?.backward());
        std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        assert_exact(&x.grad().unwrap(), &[160; 2000]);
        Ok(())
    })
}

#[test]
fn clones_share_an_identity_and_copies_do_not() -> Result<()> {
    let x = Tensor::zeros([2], ())?;
    let (clone, copy) = (x.clone(), x.copy()?);
    assert!(clone.id() == x.id() && copy.id() != x.id());
    Ok(())
}

#[test]
fn arrays_of_any_layout_convert_both_ways() -> Result<()> {
    on_every_device(|device| {
        let whole = Array::from_iter(0..24i16).into_shape_with_order((2, 3, 4)).unwrap();
        for view in [whole.view(), whole.t(), whole.slice(s![.., ..;-1, 1..;2]), whole.slice(s![.., ..0, ..])]
        {
            let x = Tensor::from_ndarray(&view, device)?;
            assert_eq!(x.to_ndarray::<i16>()?, view.into_dyn());
            assert_eq!(x.reverse_dims()?.to_ndarray::<i16>()?, view.t().into_dyn());
        }
        assert!(Tensor::from_ndarray(&arr0(true), device)?.item::<bool>()?);
        assert_fails(
            Tensor::from_ndarray(&array![1u8], device)?.to_ndarray::<f32>(),
            "dtype",
            "to_ndarray",
            "uint8",
        );
        Ok(())
    })
}

#[test]
fn tensors_move_between_any_two_devices() -> Result<()> {
    on_every_device(|from| {
        on_every_device(|to| {
            let x = floats(&[1.0, 2.0, 3.0, 4.0], from).reshape([2, 2])?;
            let moved = x.t()?.to_device(to)?;
            assert_eq!(moved.device(), to);
            assert_exact(&moved, &[1, 3, 2, 4]);

            let target = Tensor::zeros([2, 3], (DType::Int32, to))?;
            target.get((.., 1..))?.copy_from(&x.get(1)?)?;
            assert_exact(&target, &[0, 3, 4, 0, 3, 4]);

            let leaf = x.copy()?.requires_grad_(true)?.to_device(to)?;
            assert!(leaf.is_leaf() && leaf.requires_grad());
            if from != to {
                assert_fails((&leaf * 2)?.to_device(from), "gradient", "to_device", "detach");
            }
            Ok(())
        })
    })
}
