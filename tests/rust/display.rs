//! Printing. The numbers are laid out as NumPy's `repr` does.

use tenrec::{Device, Result, Tensor};

use crate::support::{floats, gpus, mask};

#[test]
fn small_tensors_are_aligned() -> Result<()> {
    let cpu = &Device::cpu();
    for (x, expected) in [
        (floats(&[1.5, -2.0, 0.25], cpu), "tensor([ 1.5 , -2.  ,  0.25], dtype=float32)"),
        (
            floats(&[1e-5, 1.0, f64::NAN, f64::NEG_INFINITY], cpu),
            "tensor([1.e-05, 1.e+00,    nan,   -inf], dtype=float32)",
        ),
        (mask("10", cpu), "tensor([ true, false], dtype=bool)"),
        (Tensor::full([], 0.1, ())?.requires_grad_(true)?, "tensor(0.1, dtype=float32, requires_grad=true)"),
        (Tensor::zeros([0, 3], ())?, "tensor([], shape=[0, 3], dtype=float32)"),
        (
            Tensor::arange(0, 30, 5, ())?.reshape([2, 3])?,
            "tensor([[ 0,  5, 10],\n        [15, 20, 25]], dtype=int64)",
        ),
        (
            Tensor::arange(0, 4, 1, ())?.reshape([2, 1, 2])?,
            "tensor([[[0, 1]],\n\n        [[2, 3]]], dtype=int64)",
        ),
    ] {
        assert_eq!(x.to_string(), expected);
    }
    Ok(())
}

#[test]
fn large_tensors_show_their_edges() -> Result<()> {
    let expected = "\
tensor([[   0,    1,    2, ...,   47,   48,   49],
        [  50,   51,   52, ...,   97,   98,   99],
        [ 100,  101,  102, ...,  147,  148,  149],
        ...,
        [1850, 1851, 1852, ..., 1897, 1898, 1899],
        [1900, 1901, 1902, ..., 1947, 1948, 1949],
        [1950, 1951, 1952, ..., 1997, 1998, 1999]],
       shape=[40, 50], dtype=int64";
    let printed =
        |device: &Device| Tensor::arange(0, 2000, 1, device)?.reshape([40, 50]).map(|x| x.to_string());
    assert_eq!(printed(&Device::cpu())?, format!("{expected})"));
    for gpu in gpus() {
        assert_eq!(printed(gpu)?, format!("{expected}, device=gpu)"));
    }
    Ok(())
}

#[test]
fn long_rows_wrap() -> Result<()> {
    let text = Tensor::arange(0, 100, 1, ())?.to_string();
    assert!(text.lines().count() > 5 && text.lines().all(|line| line.len() <= 75), "{text}");
    Ok(())
}
