//! Running out of memory on the CPU is an error, wherever it happens.

use tenrec::nn::functional::*;
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::*;

use crate::support::{alone, assert_fails, table, with_room};

const N: usize = 1 << 17;

type Operation = fn(&Tensor) -> Result<Tensor>;

fn places(x: &Tensor) -> Result<Tensor> {
    (x * (x.numel() - 1) as f64)?.long()
}

fn square(x: &Tensor) -> Result<Tensor> {
    x.get(..200 * 200)?.reshape([200, 200])
}

fn line(x: &Tensor) -> Result<Tensor> {
    x.reshape([1, 1, -1])
}

/// Many rows, each of which has a place in the lists that a window makes.
fn column(x: &Tensor) -> Result<Tensor> {
    x.reshape([1, 1, -1, 2])
}

fn gradient(x: &Tensor, function: Operation) -> Result<Tensor> {
    let leaf = x.detach().requires_grad_(true)?;
    function(&leaf)?.square()?.sum(..)?.backward()?;
    Ok(leaf.grad().expect("it is tracked"))
}

fn stepped(x: &Tensor) -> Result<Tensor> {
    let param = x.copy()?;
    param.set_grad(x)?;
    Adam::new(vec![param.clone()], AdamOptions::default())?.step().map(|()| param)
}

fn reloaded(x: &Tensor, zipped: bool) -> Result<Tensor> {
    let (mut file, tensors) = (Vec::new(), Tensors::from([("x".into(), x.clone())]));
    if zipped {
        io::save_npz(&tensors, &mut file)?
    } else {
        io::save_safetensors(&tensors, &mut file, None)?
    }
    let source = io::Source::reader(&file[..]);
    Ok(if zipped { io::load_npz(source, ())? } else { io::load_safetensors(source, ())? }["x"].clone())
}

fn padded(kernel_size: usize) -> AvgPool {
    AvgPool { padding: 1.into(), count_include_pad: false, stride: Some(1.into()), ..kernel_size.into() }
}

/// Every routine, and all that makes lists or copies on the host, of a vector of `N` numbers from 0 to 1.
const OPERATIONS: &[(&str, Operation)] = table! { |x|
    x.exp()?.to(DType::Complex128), x.reshape([512, -1])?.sum(0), x.cumsum(0, None), x.softmax(0),
    layer_norm(x, [N], Some(x), None, 1e-5), Ok(x.sort(0)?.0), Ok(x.double()?.topk(N / 2, TopK::default())?.0), x.median(),
    x.searchsorted(x, false), x.gt(0.5)?.nonzero(), Ok(x.unique(true, true)?.values), places(x)?.bincount(None, 0),
    x.get(places(x)?), x.scatter_add(0, &places(x)?, x), x.copy()?.set("::2", x.get("1::2")), Tensor::cat(&[x.clone(), x.clone()], 0),
    Tensor::stack(&x.reshape([-1, 16])?.unbind(0)?, 1), Generator::new(1).multinomial(x, N / 2, false),
    x.reshape([256, -1])?.matmul(&x.reshape([-1, 256])?), x.get("::2")?.dot(&x.get("1::2")?),
    quantize_weight(&x.reshape([256, -1])?, 4).and_then(|(weight, scales)| quantized_linear(&x.reshape([256, -1])?, &weight, &scales, None)),
    scaled_dot_product_attention(&x.reshape([-1, 1, 1, 8])?, &x.reshape([-1, 1, 1, 8])?, &x.reshape([-1, 1, 1, 8])?, AttentionOptions::default()),
    conv1d(&line(x)?, &x.get(..15)?.reshape([5, 1, 3])?, None, Conv::default()),
    gradient(x, |x| conv2d(&column(x)?, &x.get(..2)?.reshape([1, 1, 2, 1])?, None, Conv::default())),
    conv2d(&x.reshape([1, 32, 64, 64])?, &x.get(..32 * 32 * 9)?.reshape([32, 32, 3, 3])?, None, Conv::default()),
    gradient(x, |x| max_pool2d(&column(x)?, 2)), max_pool1d(&line(x)?, N), avg_pool1d(&line(x)?, padded(3)),
    adaptive_avg_pool1d(&line(x)?, N / 3), fft::rfft(x, fft::FftOptions::default()), fft::fft(&x.get(..40_009)?, fft::FftOptions::default()),
    linalg::inv(&square(x)?), Ok(linalg::qr(&x.reshape([-1, 2])?, Default::default())?.0), Ok(linalg::svd(&square(x)?, true)?.0),
    Ok(linalg::eigh(&square(x)?, Default::default())?.1), linalg::det(&x.reshape([-1, 4, 4])?),
    gradient(x, |x| x.sin()?.get("::2")), stepped(x), reloaded(x, false), reloaded(x, true),
    Tensor::from_ndarray(&x.to_ndarray::<f32>()?, x.device()),
};

/// Runs each operation with ever more room, until it has enough.
fn starve(step: usize) -> Result<()> {
    alone(|| {
        let (cpu, x) = (Device::cpu(), Generator::new(1).rand([N], ())?);
        let (before, mut refusals) = (x.to_bytes()?, 0);
        for &(name, operation) in OPERATIONS {
            println!("{name}");
            let (in_use, expected) = (cpu.bytes_in_use(), operation(&x)?.to_bytes()?);
            for attempt in 0.. {
                cpu.empty_cache();
                match with_room(attempt * step + attempt * attempt * step / 8, || operation(&x)?.to_bytes()) {
                    Ok(actual) => {
                        assert!(actual == expected);
                        break;
                    }
                    Err(error) => assert_eq!(error.code(), "out-of-memory", "{error}"),
                }
                refusals += 1;
            }
            assert!(cpu.bytes_in_use() == in_use && x.to_bytes()? == before);
        }
        println!("{refusals} attempts ran out of memory");
        assert!(refusals > 3 * OPERATIONS.len());
        Ok(())
    })
}

#[test]
fn every_allocation_may_fail() -> Result<()> {
    starve(128 << 10)
}

#[test]
#[ignore = "long"]
fn every_allocation_may_fail_long() -> Result<()> {
    starve(1 << 10)
}

#[test]
fn the_cache_is_emptied_first_and_a_failed_write_changes_nothing() -> Result<()> {
    alone(|| {
        let (cpu, x) = (Device::cpu(), Tensor::arange(0, N as i64, 1, ())?);
        let before = x.to_bytes()?;
        Tensor::ones([4 * N], ())?.ready()?;
        assert!(cpu.stats().bytes_cached >= 16 * N as u64);
        // Something else holds the old elements, so a write has to copy them.
        let held = x.copy()?;
        with_room(0, || x.set(0, 0).map(drop))?;
        assert_eq!(cpu.stats().bytes_cached, 0);

        let (also_held, pending) = (x.copy()?, (&x + 1)?);
        assert_fails(with_room(0, || x.set(1, -1)), "out-of-memory", "set", "no room");
        assert_fails(with_room(0, || pending.ready()), "out-of-memory", "allocate", "no room");
        for same in [x, held, also_held, (pending - 1)?] {
            assert!(same.to_bytes()? == before);
        }
        Ok(())
    })
}
