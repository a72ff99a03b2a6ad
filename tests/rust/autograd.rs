//! How the tape behaves: accumulation, freeing, writes, and gradients of the user's own.

use tenrec::autograd::{BackwardOptions, GradOptions, custom_gradient, grad};
use tenrec::{DType, Device, Result, Tensor, is_grad_enabled, no_grad};

use crate::support::{assert_exact, assert_fails, floats, on_every_device};

fn leaf(device: &Device) -> Result<Tensor> {
    floats(&[1.0, 2.0, 3.0], device).requires_grad_(true)
}

#[test]
fn gradients_accumulate_until_the_graph_is_freed() -> Result<()> {
    on_every_device(|device| {
        let x = leaf(device)?;
        let loss = (&x * &x)?.sum(..)?;
        loss.backward_with(BackwardOptions { retain_graph: Some(true), ..BackwardOptions::default() })?;
        loss.backward()?;
        assert_fails(loss.backward(), "gradient", "backward", "freed");
        assert_exact(&x.grad().unwrap(), &[4, 8, 12]);
        x.clear_grad();
        assert!(x.grad().is_none());
        Ok(())
    })
}

#[test]
fn a_view_follows_a_later_write_to_its_base() -> Result<()> {
    on_every_device(|device| {
        let x = leaf(device)?;
        let base = x.copy()?;
        let tail = base.get(1..)?;
        base.mul_(&x)?;
        tail.sum(..)?.backward()?;
        assert_exact(&x.grad().unwrap(), &[0, 4, 6]);
        Ok(())
    })
}

#[test]
fn a_write_does_not_change_what_was_saved() -> Result<()> {
    on_every_device(|device| {
        let (x, factor) = (leaf(device)?, floats(&[5.0, 6.0, 7.0], device));
        let loss = (&x * &factor)?.sum(..)?;
        factor.set(1, 0)?;
        loss.backward()?;
        assert_exact(&x.grad().unwrap(), &[5, 6, 7]);
        Ok(())
    })
}

#[test]
fn a_leaf_is_only_written_with_gradients_off() -> Result<()> {
    let x = leaf(&Device::cpu())?;
    assert_fails(x.add_(1), "gradient", "add_", "leaf");
    assert_fails(x.get(0)?.zero_(), "gradient", "zero_", "leaf");
    assert!(!no_grad(|| x.add_(1)? * 2)?.requires_grad());
    assert!(is_grad_enabled() && x.is_leaf() && x.requires_grad());
    assert_exact(&x, &[2, 3, 4]);
    Ok(())
}

#[test]
fn a_gradient_has_its_leafs_dtype() -> Result<()> {
    on_every_device(|device| {
        let x = floats(&[1.0, 2.0], device).to(DType::BFloat16)?.requires_grad_(true)?;
        (&x * floats(&[3.0, 4.0], device))?.sum(..)?.backward()?;
        assert_eq!(x.grad().unwrap().dtype(), DType::BFloat16);
        assert_exact(&x.grad().unwrap(), &[3, 4]);
        Ok(())
    })
}

#[test]
fn a_custom_gradient_replaces_the_recorded_one() -> Result<()> {
    on_every_device(|device| {
        let inputs = [leaf(device)?, leaf(device)?];
        let first_only = |g: &Tensor| Ok(vec![Some((g * 10)?), None]);
        let y = custom_gradient(&inputs, |x| Ok(((&x[0] * &x[1])?, first_only)))?;
        (&y * 2)?.sum(..)?.backward()?;
        assert_exact(&y, &[1, 4, 9]);
        assert_exact(&inputs[0].grad().unwrap(), &[20, 20, 20]);
        assert!(inputs[1].grad().is_none());

        let short = custom_gradient(&inputs, |x| Ok((x[0].sum(..)?, |_: &Tensor| Ok(Vec::new()))))?;
        assert_fails(short.backward(), "gradient", "custom_gradient", "0 gradients for 2 inputs");
        Ok(())
    })
}

#[test]
fn grad_reports_unused_inputs_and_leaves_leaves_alone() -> Result<()> {
    let inputs = [leaf(&Device::cpu())?, leaf(&Device::cpu())?];
    let loss = [inputs[0].square()?.sum(..)?];
    assert_fails(grad(&loss, &inputs, GradOptions::default()), "gradient", "grad", "input 1");
    let found = grad(&loss, &inputs, GradOptions { allow_unused: true, ..GradOptions::default() })?;
    assert_exact(found[0].as_ref().unwrap(), &[2, 4, 6]);
    assert!(found[1].is_none() && inputs[0].grad().is_none());
    Ok(())
}

#[test]
fn grad_follows_every_path_to_inputs_in_any_order() -> Result<()> {
    let (x, unused) = (leaf(&Device::cpu())?, leaf(&Device::cpu())?);
    let double = (&x * 2)?;
    let square = double.square()?;
    let loss = [((&square + &double)? + (&square * &x)?)?.sum(..)?];
    let inputs = [double, unused, x.clone(), square, x];
    let found = grad(&loss, &inputs, GradOptions { allow_unused: true, ..GradOptions::default() })?;
    assert!(found[1].is_none());
    for (index, expected) in [(0, [9, 25, 49]), (2, [22, 66, 134]), (3, [2, 3, 4]), (4, [22, 66, 134])] {
        assert_exact(found[index].as_ref().expect("it is used"), &expected);
    }
    Ok(())
}

#[test]
fn a_deep_graph_is_walked_and_dropped_without_recursion() -> Result<()> {
    let x = leaf(&Device::cpu())?;
    let chain = || (0..100_000).try_fold(x.clone(), |y, _| y + &x);
    drop(chain()?);
    chain()?.sum(..)?.backward()?;
    assert_exact(&x.grad().unwrap(), &[100_001; 3]);
    Ok(())
}
