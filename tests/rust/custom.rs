//! A user's WGSL as an operation.

use tenrec::{CustomKernel, DType, Device, Result, Tensor};

use crate::support::{assert_exact, assert_fails, floats, integers, own_gpus};

const OP: &str = "custom_kernel";
const SQUARE: &str = "
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&x) { y[id.x] += x[id.x] * x[id.x]; }
}";

fn compile(code: &str, device: &Device) -> Result<CustomKernel> {
    CustomKernel::new(code, &[DType::Float32], DType::Float32, device)
}

#[test]
fn a_kernel_reads_any_view_and_has_its_gradient() -> Result<()> {
    for gpu in &own_gpus() {
        let (x, plain) = (floats(&[1.0, 2.0, 3.0], gpu).requires_grad_(true)?, compile(SQUARE, gpu)?);
        assert_fails(plain.run(&[&x], [3], [2, 1, 1])?.sum(..)?.backward(), "gradient", OP, "no gradient");
        let square =
            plain.with_gradient(|g, inputs, _| Ok(vec![Some(((g.narrow(0, 0, 3)? * &inputs[0])? * 2)?)]));
        let y = square.run(&[&(x.flip([0])? + 1)?], [5], [3, 1, 1])?;
        assert_exact(&y, &[16, 9, 4, 0, 0]);
        y.sum(..)?.backward()?;
        assert_exact(&x.grad().expect("it is tracked"), &[4, 6, 8]);

        let spoiled = x.detach().index_select(0, &(integers(&[2], gpu) + 1)?)?;
        assert_eq!(
            square.run(&[&spoiled], [1], [1; 3])?.to_vec::<f32>().map_err(|error| error.code()),
            Err("index")
        );
    }
    Ok(())
}

#[test]
fn mistakes_are_refused_and_leave_the_device_working() -> Result<()> {
    assert_fails(compile(SQUARE, &Device::cpu()), "device", OP, "needs a GPU");
    for gpu in &own_gpus() {
        assert_fails(compile(&SQUARE.replace("+=", "+= z +"), gpu), "argument", OP, "line 6");
        assert_fails(compile(&SQUARE.replace("binding(1)", "binding(2)"), gpu), "argument", OP, "binding");
        assert_fails(
            compile(&SQUARE.replace("y: array<f32>", "y: array<f32, 99>"), gpu),
            "argument",
            OP,
            "size",
        );
        let (square, x) = (compile(SQUARE, gpu)?, Tensor::ones([2], gpu)?);
        assert_fails(square.run(&[&x], [2], [usize::MAX, 1, 1]), "limit", OP, "workgroups");
        assert_fails(square.run(&[&Tensor::ones([2], ())?], [2], [1; 3]), "device", OP, "input 0");
        assert_exact(&square.run(&[&x], [2], [1; 3])?, &[1, 1]);
    }
    Ok(())
}
