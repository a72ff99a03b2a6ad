//! Threads that share tensors get right answers, and no result depends on the number of threads.

use std::thread;

use rayon::prelude::*;
use tenrec::nn::functional::*;
use tenrec::*;

use crate::support::{assert_exact, gpus, integers, on_every_device, table};

type Routine = fn(&Tensor) -> Result<Tensor>;

const THREADS: usize = 8;
/// Enough for each kernel to be spread over threads.
const LARGE: usize = 1 << 19;

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started")
}

/// Has `spawn` run jobs that read one pending value, write rows of one matrix, and add to one gradient.
fn share(
    device: &Device,
    width: usize,
    rounds: usize,
    spawn: impl Fn(&(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()>,
) -> Result<()> {
    let weight = Tensor::ones([width], device)?.requires_grad_(true)?;
    for round in 0..rounds {
        let (pending, rows) = ((weight.detach() + round as i64)?, Tensor::zeros([THREADS, width], device)?);
        spawn(&|job| {
            rows.set(job as isize, &pending * job as i64)?;
            (&weight * &pending)?.sum(..)?.backward()?;
            assert_exact(&rows.get(job as isize)?.amin(0)?, &[(job * (round + 1)) as i64]);
            // Another thread's row is either all written or not at all.
            let other = rows.get((job as isize + 1) % THREADS as isize)?.copy()?;
            assert_exact(&(other.max()? - other.min())?, &[0]);
            Ok(())
        })?;
        assert_exact(&rows.amax(1)?, &(0..THREADS).map(|job| (job * (round + 1)) as i64).collect::<Vec<_>>());
    }
    let total = (THREADS * rounds * (rounds + 1) / 2) as i64;
    assert_exact(&weight.grad().expect("it is tracked").eq(total)?.all(..)?, &[true]);
    Ok(())
}

fn on_threads(job: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|index| scope.spawn(move || job(index))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("it did not panic"))
    })
}

#[test]
fn eight_threads_share_tensors_and_a_device() -> Result<()> {
    on_every_device(|device| share(device, 3000, 10, on_threads))
}

#[test]
#[ignore = "long"]
fn eight_threads_share_tensors_and_a_device_long() -> Result<()> {
    on_every_device(|device| {
        share(device, 3000, 1000, on_threads).and_then(|()| share(device, LARGE, 20, on_threads))
    })
}

/// A worker that took up another job while it waited for a kernel would do so with a lock held and gradients off.
#[test]
fn jobs_may_run_on_the_pool_that_kernels_use() -> Result<()> {
    let pool = pool(4);
    share(&Device::cpu(), LARGE, 10, |job| pool.install(|| (0..THREADS).into_par_iter().try_for_each(job)))
}

#[test]
fn a_thousand_overlapping_reads_each_see_their_own_moment() -> Result<()> {
    on_every_device(|device| {
        let x = integers(&[0, 0], device);
        let reads =
            (0..1000).map(|count| Ok(x.set(1, count)?.to_vec_async::<i64>())).collect::<Result<Vec<_>>>()?;
        drop(x);
        // A read that is dropped unfinished harms none of the others.
        for (count, read) in reads.into_iter().enumerate().rev().filter(|(count, _)| count % 7 > 0) {
            assert_eq!(pollster::block_on(read)?, [0, count as i64]);
        }
        Ok(())
    })
}

fn shaped<const RANK: usize>(x: &Tensor, shape: [usize; RANK]) -> Result<Tensor> {
    x.get(..shape.iter().product::<usize>() as isize)?.reshape(shape)
}

fn colliding(x: &Tensor) -> Result<Tensor> {
    (x.abs()? * 100)?.long()
}

fn convolved(x: &Tensor, images: [usize; 4], filters: [usize; 4], groups: usize) -> Result<Tensor> {
    conv2d(
        &shaped(x, images)?,
        &shaped(x, filters)?,
        None,
        Conv { groups, padding: 1.into(), ..Conv::default() },
    )
}

/// Every routine that adds floats or settles collisions, at sizes that threads cut unevenly.
const ROUTINES: &[(&str, Routine)] = table! { |x|
    x.sum(..), shaped(x, [701, 733])?.sum(0), shaped(x, [70_001, 7])?.var(0), x.cumsum(0, None), shaped(x, [701, 733])?.softmax(1),
    layer_norm(&shaped(x, [701, 733])?, [733], None, None, 1e-5), x.scatter_add(0, &colliding(x)?, x), x.scatter(0, &colliding(x)?, x),
    x.get(colliding(x)?), shaped(x, [301, 333])?.matmul(&shaped(x, [333, 297])?), shaped(x, [1, 701])?.matmul(&shaped(x, [701, 733])?),
    shaped(x, [701, 733])?.mv(&shaped(x, [733])?), shaped(x, [7, 90, 101])?.bmm(&shaped(x, [7, 101, 93])?),
    convolved(x, [3, 33, 31, 29], [35, 33, 3, 3], 1), convolved(x, [5, 3, 41, 43], [17, 3, 5, 5], 1), convolved(x, [3, 33, 61, 59], [33, 1, 3, 3], 33),
    scaled_dot_product_attention(&shaped(x, [1, 3, 201, 32])?, &shaped(x, [1, 3, 199, 32])?, &shaped(x, [1, 3, 199, 32])?, AttentionOptions::default()),
    fft::rfft(&shaped(x, [501, 1000])?, fft::FftOptions::default())?.abs(), linalg::inv(&shaped(x, [5001, 4, 4])?),
};

const ON_THE_CPU: &[(&str, Routine)] = table! { |x|
    (x * 3)?.tanh()?.addcmul(x, x, 0.1), Ok(x.sort(0)?.0), fft::fft(x, fft::FftOptions::default())?.abs(), max_pool2d(&shaped(x, [3, 33, 61, 59])?, 3),
    quantize_weight(&shaped(&x.detach(), [701, 704])?, 4).and_then(|(weight, scales)| quantized_linear(&shaped(x, [3, 704])?, &weight, &scales, None)),
    linalg::inv(&shaped(x, [201, 201])?), Ok(linalg::qr(&shaped(x, [401, 151])?, Default::default())?.0),
    Ok(linalg::svd(&shaped(x, [151, 151])?, false)?.0), Ok(linalg::eigh(&shaped(x, [3, 101, 101])?, Default::default())?.1),
};

/// The bits of a result and of its gradient.
fn bits(routine: Routine, device: &Device) -> Result<[Vec<u8>; 2]> {
    let x = Generator::new(1).randn([LARGE], device)?.requires_grad_(true)?;
    let result = routine(&x)?;
    result.square()?.sum(..)?.backward()?;
    Ok([result.to_bytes()?, x.grad().expect("it is tracked").to_bytes()?])
}

fn repeat_on_the_cpu(counts: &[usize]) -> Result<()> {
    let pools: Vec<_> = counts.iter().map(|&threads| pool(threads)).collect();
    for &(name, routine) in ROUTINES.iter().chain(ON_THE_CPU) {
        let expected = pool(1).install(|| bits(routine, &Device::cpu()))?;
        for (pool, threads) in pools.iter().zip(counts) {
            assert!(
                pool.install(|| bits(routine, &Device::cpu()))? == expected,
                "{name}, on {threads} threads"
            );
        }
    }
    Ok(())
}

fn repeat_on_a_gpu(routines: &[(&str, Routine)], gpus: &[Device]) -> Result<()> {
    for (gpu, &(name, routine)) in
        gpus.iter().flat_map(|gpu| routines.iter().map(move |routine| (gpu, routine)))
    {
        assert!(bits(routine, gpu)? == bits(routine, gpu)?, "{name}");
    }
    Ok(())
}

#[test]
fn results_repeat_bit_for_bit() -> Result<()> {
    repeat_on_the_cpu(&[2, 7])?;
    repeat_on_a_gpu(&[ROUTINES[0], ROUTINES[6]], gpus().get(..1).unwrap_or_default())
}

#[test]
#[ignore = "long"]
fn results_repeat_bit_for_bit_long() -> Result<()> {
    repeat_on_the_cpu(&[1, 2, 3, 4, 5, 6, 8, 13, 16, 64])?;
    repeat_on_a_gpu(ROUTINES, gpus())
}
