//! At ten times the size, a program runs ten times the kernels in ten times the memory, and copies no more.

use tenrec::autograd::{GradOptions, custom_gradient, grad};
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::*;

use crate::support::{alone, assert_exact, own_gpus, table};

const WIDTH: usize = 2048;

/// Takes a tracked matrix, and gives a tensor whose sum has a gradient of one for each element of it.
type Program = fn(&Tensor) -> Result<Tensor>;

/// Fills a matrix row by row.
fn filled(x: &Tensor, row: impl Fn(&Tensor, isize) -> Result<Tensor>) -> Result<Tensor> {
    let y = x.detach().zeros_like(())?;
    (0..x.shape()[0] as isize).try_for_each(|i| y.set(i, row(&y, i)).map(drop))?;
    Ok(y)
}

fn each_row(x: &Tensor, body: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    x.unbind(0)?.iter().map(body).collect()
}

fn columns(x: &Tensor) -> Result<Tensor> {
    let all = (0..x.shape()[1] as isize).map(|i| x.get((Index::NewAxis, .., i)));
    Tensor::cat(&all.collect::<Result<Vec<_>>>()?, 0)
}

fn differentiated_twice(x: &Tensor) -> Result<Tensor> {
    let loss = Tensor::stack(&each_row(x, |row| row.square()? / 2)?, 0)?.sum(..)?;
    let options = GradOptions { create_graph: true, ..GradOptions::default() };
    Ok(grad(&[loss], std::slice::from_ref(x), options)?.remove(0).expect("it is used"))
}

fn with_many_parameters(x: &Tensor) -> Result<Tensor> {
    let params = each_row(&x.detach(), |row| row.copy()?.requires_grad_(true))?;
    Tensor::cat(&params, 0)?.sum(..)?.backward()?;
    Adam::new(params, AdamOptions::default())?.step()?;
    x.copy()
}

fn through_a_file(x: &Tensor) -> Result<Tensor> {
    let (mut file, rows) = (Vec::new(), (0..).map(|i: u32| i.to_string()).zip(x.unbind(0)?).collect());
    io::save_safetensors(&rows, &mut file, None)?;
    assert_eq!(io::load_safetensors(&file, x.device())?.len(), rows.len());
    x.copy()
}

const PROGRAMS: &[(&str, Program)] = table! { |x|
    filled(x, |_, i| x.get(i)),
    filled(x, |y, i| x.get(i)? + (y.get(i - 1)?.square()? * 0)?),
    filled(&x.t()?.copy()?.t()?, |_, i| x.get(i)),
    x.copy_in(MemoryOrder::F).and_then(|y| each_row(&y, |row| row.add_(1)).map(|_| y)),
    Tensor::stack(&each_row(x, |row| row + 1)?, 0),
    Tensor::cat(&x.chunk(x.shape()[0], 0)?, 1),
    x.unbind(0)?.into_iter().try_fold(x.get(0)?.detach(), |total, row| total + row),
    columns(&x.t()?),
    differentiated_twice(x),
    with_many_parameters(x),
    through_a_file(x),
};

/// The kernels, those of them that go from one whole matrix to another, and the most bytes held.
fn cost(program: Program, rows: usize, device: &Device) -> Result<[u64; 3]> {
    let x = Tensor::ones([rows, WIDTH], device)?.requires_grad_(true)?;
    let whole = (x.numel() * size_of::<f32>()) as u64;
    x.ready()?;
    device.start_profile();
    let loss = program(&x)?.sum(..)?;
    let held = device.bytes_in_use();
    loss.backward()?;
    let kernels = device.stop_profile()?;
    assert_exact(&x.grad().expect("it is tracked").eq(1)?.all(..)?, &[true]);
    let copies = kernels.iter().filter(|kernel| kernel.name == "map" && kernel.bytes >= 2 * whole).count();
    Ok([kernels.len() as u64, copies as u64, held])
}

fn compare(rows: usize) -> Result<()> {
    alone(|| {
        for device in [Device::cpu()].iter().chain(own_gpus().last()) {
            for &(name, program) in PROGRAMS {
                let (small, large) = (cost(program, rows, device)?, cost(program, 10 * rows, device)?);
                println!("{name} on the {device}: {small:?}, then {large:?}");
                assert!(large[0] <= 12 * small[0] && large[1] <= small[1] && large[2] <= 12 * small[2]);
            }
        }
        Ok(())
    })
}

#[test]
fn work_on_rows_grows_with_their_number() -> Result<()> {
    compare(20)
}

#[test]
#[ignore = "long"]
fn work_on_rows_grows_with_their_number_long() -> Result<()> {
    compare(400)
}

#[test]
fn a_long_chain_of_formulas_that_hold_their_inputs_is_dropped_without_recursion() -> Result<()> {
    let x = Tensor::ones([1], ())?.requires_grad_(true)?;
    let chain = (0..50_000).try_fold(x.clone(), |y, _| {
        let input = y.clone();
        custom_gradient(&[y], |y| Ok((y[0].copy()?, move |g: &Tensor| Ok(vec![Some((g * &input)?)]))))
    })?;
    chain.backward()?;
    drop(chain);
    assert_exact(&x.grad().expect("it is tracked"), &[1]);
    Ok(())
}
