//! Bad calls name the operation and the cause, and harm nothing else.

use tenrec::nn::functional::{ClassLoss, cross_entropy, dropout, linear, nll_loss, one_hot};
use tenrec::optim::{Adam, AdamOptions, Sgd, SgdOptions};
use tenrec::{DType, Device, Quantile, Result, ScatterReduce, Tensor, TopK};

use crate::support::{assert_exact, assert_fails, floats, gpus, integers, on_every_device, values};

fn matrix(device: &Device) -> Result<Tensor> {
    floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], device).reshape([2, 3])
}

/// Indices whose values the host has not seen, so that only a kernel can check them.
fn computed(indices: &[i64], device: &Device) -> Result<Tensor> {
    integers(indices, device).unsqueeze(0)?.expand([2, indices.len()])?.amax(0)
}

#[test]
fn bad_arguments() -> Result<()> {
    on_every_device(|device| {
        let (x, n) = (matrix(device)?, integers(&[1, 2], device));
        for (result, code, op, words) in [
            (&x + &n, "shape", "add", "[2, 3]"),
            (x.matmul(&x), "shape", "matmul", "3 is not 2"),
            (x.reshape([4, -1]), "shape", "reshape", "6 elements"),
            (x.t()?.view([6]), "shape", "view", "use reshape"),
            (x.expand([4, 3]), "shape", "expand", "[4, 3]"),
            (Tensor::cat(&[x.clone(), x.t()?], 0), "shape", "cat", "[3, 2]"),
            (x.get(0)?.add_(&x), "shape", "add_", "[2, 3]"),
            (x.get(..0)?.amax(0), "shape", "amax", "no elements"),
            (linear(&x, &x.t()?, None), "shape", "linear", "[3, 2]"),
            (Tensor::from_slice(&[1u8], [2], device), "shape", "from_slice", "needs 2"),
            (x.sum(2), "dimension", "sum", "dimension 2"),
            (x.softmax(-3), "dimension", "softmax", "dimension -3"),
            (x.permute([0, 0]), "dimension", "permute", "repeated"),
            (x.select(1, 3), "index", "select", "index 3"),
            (x.get((0, 0, 0)), "index", "get", "too many"),
            (n.mean(..), "dtype", "mean", "int64"),
            (&x & &x, "dtype", "bitwise_and", "float32"),
            (n.mul_(0.5), "dtype", "mul_", "int64"),
            (n.matmul(&x), "dtype", "matmul", "int64 and float32"),
            (x.gather(0, &x), "dtype", "gather", "int64"),
            (n.requires_grad_(true), "dtype", "requires_grad_", "int64"),
            (n.byte()?.clamp(-5, 9), "argument", "clamp", "-5 does not fit in uint8"),
            (Tensor::r#where(&n.gt(1)?, n.byte(), 300), "argument", "where", "300 does not fit in uint8"),
            (x.get("::0"), "argument", "get", "step"),
            (x.get("1;2"), "argument", "get", "1;2"),
            (x.topk(4, TopK::default()).map(|pair| pair.0), "argument", "topk", "4 elements"),
            (x.quantile(1.5, Quantile::default()), "argument", "quantile", "between 0 and 1"),
            (dropout(&x, -0.1, true, None), "argument", "dropout", "-0.1"),
            (Tensor::einsum("ij->k", std::slice::from_ref(&x)), "argument", "einsum", "ij->k"),
            (Tensor::full([1], 300, (DType::UInt8, device)), "argument", "full", "300"),
            (x.expand([2, 2, 3])?.zero_(), "argument", "zero_", "repeats"),
            (Tensor::zeros([usize::MAX, 2], device), "limit", "zeros", "limit"),
            (Tensor::zeros([1; 65], device), "limit", "zeros", "65"),
        ] {
            assert_fails(result, code, op, words);
        }
        assert_fails(x.item::<f32>(), "shape", "item", "[2, 3]");
        assert_fails(x.sum(..)?.backward(), "gradient", "backward", "require");
        let (nesterov, negative) = (
            SgdOptions { nesterov: true, ..Default::default() },
            AdamOptions { lr: -1.0, ..Default::default() },
        );
        assert_fails(Sgd::new(vec![x.clone()], nesterov), "argument", "SGD", "momentum");
        assert_fails(Adam::new(vec![x.clone()], negative), "argument", "Adam", "lr");
        assert_exact(&(x.sum(1)? + &n)?, &[7, 17]);
        Ok(())
    })
}

#[test]
fn devices_do_not_mix() -> Result<()> {
    for (gpu, other) in gpus().iter().zip([Device::cpu()].iter().chain(gpus())) {
        let (x, y, index) = (matrix(gpu)?, matrix(other)?, integers(&[0], other));
        for (result, op) in [
            (&x * &y, "mul"),
            (x.matmul(&y.t()?), "matmul"),
            (Tensor::stack(&[x.clone(), y.clone()], 0), "stack"),
            (x.copy_(&y), "copy_"),
            (x.get(&index), "get"),
            (x.index_select(0, &index), "index_select"),
            (x.masked_fill(&y.gt(2)?, 0), "masked_fill"),
        ] {
            assert_fails(result, "device", op, "move one of them");
        }
        assert_exact(&(&x + y.to_device(gpu))?, &[2, 4, 6, 8, 10, 12]);
    }
    Ok(())
}

#[test]
fn an_index_out_of_range_is_an_error_in_every_operation() -> Result<()> {
    on_every_device(|device| {
        // The last would be in range if it were cut to 32 bits.
        for bad in [3, -4, 1 << 32] {
            for index in [integers(&[0, bad], device), computed(&[0, bad], device)?] {
                let (x, column, both) = (matrix(device)?, index.unsqueeze(1)?, [None, Some(index.clone())]);
                let (square, pair) = (x.get((.., ..2))?, x.get((.., 0))?);
                for (result, op) in [
                    (x.get((.., &index)), "get"),
                    (x.copy()?.set((.., &index), 0), "set"),
                    (x.gather(1, &column), "gather"),
                    (x.index_select(1, &index), "index_select"),
                    (x.take_along_dim(&column, Some(1)), "take_along_dim"),
                    (x.gather_nd(&both), "gather_nd"),
                    (pair.scatter_nd(&both, [2, 3]), "scatter_nd"),
                    (x.scatter(1, &column, 0), "scatter"),
                    (x.scatter_add(1, &column, &x), "scatter_add"),
                    (x.scatter_reduce(1, &column, &x, ScatterReduce::Amax, true), "scatter_reduce"),
                    (x.index_add(1, &index, &square, 1), "index_add"),
                    (x.t()?.index_put(std::slice::from_ref(&index), &square, true), "index_put"),
                    (one_hot(&index, 3), "one_hot"),
                    (nll_loss(&x, &index, ClassLoss::default()), "nll_loss"),
                    (cross_entropy(&x, &index, ClassLoss::default()), "cross_entropy"),
                ] {
                    assert_fails(
                        result.and_then(|y| values(&y)),
                        "index",
                        op,
                        &format!("index {bad} is out of range"),
                    );
                }
                assert_exact(&x, &[1, 2, 3, 4, 5, 6]);
            }
        }
        Ok(())
    })
}

#[test]
fn integer_division_by_zero_is_an_error() -> Result<()> {
    on_every_device(|device| {
        let (x, divisors) = (integers(&[4, 4, 4], device), computed(&[-1, 0, 1], device)?);
        for (result, op) in
            [(x.floor_divide(&divisors), "floor_divide"), (&x % &divisors, "remainder"), (x.fmod(0), "fmod")]
        {
            assert_fails(result.and_then(|y| values(&y)), "arithmetic", op, "zero");
        }
        Ok(())
    })
}

#[test]
fn a_fault_on_the_gpu_stays_with_what_depends_on_it() -> Result<()> {
    for gpu in gpus() {
        let (x, scale) = (matrix(gpu)?.requires_grad_(true)?, floats(&[2.0], gpu).requires_grad_(true)?);
        let [bad, good] = [7, 2].map(|last| x.gather(1, &computed(&[0, last], gpu)?.unsqueeze(1)?));
        let (bad, good) = (bad.expect("the host cannot know yet"), good?);
        let (loss, target) = ((&bad * &scale)?.sum(..)?, Tensor::zeros([2, 2], gpu)?);
        loss.backward()?;
        target.set((.., ..1), bad.detach())?;
        let (product, sorted) = (bad.t()?.matmul(&x)?, bad.argsort(0)?);
        for _ in 0..2 {
            for spoiled in
                [&bad, &loss, &product, &sorted, &target, &x.grad().unwrap(), &scale.grad().unwrap()]
            {
                assert_fails(values(spoiled), "index", "gather", "index 7");
                assert_fails(spoiled.ready(), "index", "gather", "index 7");
                assert_exact(&good, &[1, 6]);
            }
        }
        assert_exact(&x, &[1, 2, 3, 4, 5, 6]);
        assert_exact(&target.fill_(1)?, &[1; 4]);
    }
    Ok(())
}
