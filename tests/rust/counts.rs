//! How much work reaches a GPU, by its counters and its profile.

use tenrec::nn::functional::{ClassLoss, cross_entropy, linear};
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{Device, DeviceInfo, Generator, Result, Tensor};

use crate::support::{assert_close, assert_exact, floats, integers, own_gpus};

#[derive(Debug)]
struct Cost {
    kernels: u64,
    compiles: u64,
    submits: u64,
}

fn cost<T>(gpu: &Device, work: impl FnOnce() -> Result<T>) -> Result<Cost> {
    let before = gpu.stats();
    work()?;
    let after = gpu.stats();
    Ok(Cost {
        kernels: after.kernels - before.kernels,
        compiles: after.compiles - before.compiles,
        submits: after.submits - before.submits,
    })
}

/// The kernels that `work` runs, by name.
fn kernel_names(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Vec<&'static str>> {
    device.start_profile();
    work()?;
    Ok(device.stop_profile()?.iter().map(|kernel| kernel.name).collect())
}

/// Checks tanh-GELU, written as nine operations, on `len` copies of 0.5.
fn gelu(gpu: &Device, len: usize, cubic: f64) -> Result<()> {
    let x = floats(&vec![0.5; len], gpu);
    let inner = ((&x + (&x * &x * &x)? * cubic)? * 0.7978845608)?;
    let y = ((&x * 0.5)? * (inner.tanh()? + 1.0))?;
    assert_close(&y, &vec![0.25 * (1.0 + (0.7978845608 * (0.5 + 0.125 * cubic)).tanh()); len], 1e-6);
    Ok(())
}

#[test]
fn gelu_is_one_kernel_for_any_size_and_scalars() -> Result<()> {
    for gpu in &own_gpus() {
        assert_eq!(cost(gpu, || gelu(gpu, 4096, 0.044715))?.kernels, 1);
        let varied = cost(gpu, || (0..50).try_for_each(|n| gelu(gpu, 1 + 97 * n, 0.01 * n as f64)))?;
        println!("50 new sizes: {varied:?}");
        assert!(varied.kernels == 50 && varied.compiles <= 2, "{varied:?}");
    }
    Ok(())
}

#[test]
fn a_training_step_is_few_kernels_and_compiles_nothing_once_warm() -> Result<()> {
    for gpu in &own_gpus() {
        let rng = Generator::new(12);
        let random = |shape: &[usize]| (rng.randn(shape, ())? * 0.05)?.to_device(gpu);
        let shapes: [&[usize]; 4] = [&[256, 784], &[256], &[10, 256], &[10]];
        let params =
            shapes.iter().map(|shape| random(shape)?.requires_grad_(true)).collect::<Result<Vec<_>>>()?;
        let (mut adam, images) = (Adam::new(params.clone(), AdamOptions::default())?, random(&[128, 784])?);
        let labels = integers(&(0..128).map(|n| n % 10).collect::<Vec<_>>(), gpu);
        let (mut losses, mut levels) = (Vec::new(), Vec::new());
        for step in 0..5 {
            let spent = cost(gpu, || {
                adam.zero_grad();
                let hidden = linear(&images, &params[0], Some(&params[1]))?.relu()?;
                let loss = cross_entropy(
                    &linear(&hidden, &params[2], Some(&params[3]))?,
                    &labels,
                    ClassLoss::default(),
                )?;
                loss.backward()?;
                adam.step()?;
                loss.item::<f32>().map(|loss| losses.push(loss))
            })?;
            levels.push(gpu.stats().bytes_in_use);
            println!("step {step}: {spent:?}");
            assert!(
                step == 0 || (spent.kernels <= 30 && spent.submits <= 2 && spent.compiles == 0),
                "{spent:?}"
            );
        }
        assert!(losses.is_sorted_by(|earlier, later| later < earlier), "{losses:?}");
        assert!(levels[1..].iter().all(|&level| level == levels[1]), "{levels:?}");
    }
    Ok(())
}

#[test]
fn bias_and_relu_run_inside_the_matmul() -> Result<()> {
    for gpu in &own_gpus() {
        let (x, bias) = (floats(&[1.0; 1024], gpu).reshape([32, 32])?, floats(&[-40.0, 1.0].repeat(16), gpu));
        let y = (x.matmul(&x)? + &bias)?.relu()?;
        assert_eq!(kernel_names(gpu, || y.ready())?, ["matmul"]);
        assert_exact(&y, &[0, 33].repeat(512));
    }
    Ok(())
}

#[test]
fn a_loop_of_row_writes_never_copies_the_tensor() -> Result<()> {
    for gpu in &own_gpus() {
        let x = Tensor::ones([500, 2000], gpu)?;
        x.ready()?;
        let (before, mut rows) = (gpu.stats().peak_bytes, Vec::new());
        for row in 1..100 {
            // The handles stay alive, as they do in JavaScript until they are collected.
            rows.push((x.get(row - 1)? + 1)?);
            x.set(row, &rows[rows.len() - 1])?;
        }
        assert_exact(&x.get(99)?, &[100; 2000]);
        let growth = gpu.stats().peak_bytes - before;
        assert!(growth < 2 * x.numel() as u64, "{growth} more bytes");
    }
    Ok(())
}

#[test]
fn scatters_in_place_never_copy_the_tensor() -> Result<()> {
    for gpu in &own_gpus() {
        let (x, rows) = (Tensor::ones([500, 2000], gpu)?, integers(&[3, 3], gpu));
        x.ready()?;
        let (before, twos) = (gpu.stats().peak_bytes, Tensor::full([2, 2000], 2.0, gpu)?);
        let index = rows.unsqueeze(1)?.expand([2, 2000])?;
        x.scatter_(0, &index, 5)?.scatter_add_(0, &index, &twos)?.index_add_(0, &rows, &twos, 3)?;
        assert_exact(&x.get((2..5, 7))?.long()?, &[1, 21, 1]);
        let growth = gpu.stats().peak_bytes - before;
        assert!(growth < 2 * x.numel() as u64, "{growth} more bytes");
    }
    Ok(())
}

#[test]
fn a_profile_has_bytes_and_the_times_that_the_device_can_tell() -> Result<()> {
    for device in own_gpus().iter().chain([&Device::cpu()]) {
        let x = floats(&[1.0; 4099], device);
        device.start_profile();
        x.cumsum(0, None)?.ready()?;
        // The CPU is shared, so its profile has other tests' kernels too.
        let kernels = device.stop_profile()?;
        let scan = kernels.iter().find(|kernel| kernel.name == "scan" && kernel.bytes >= 2 * 4 * 4099);
        let timed =
            !matches!(device.info(), DeviceInfo::Gpu(info) if !info.features.contains(&"timestamp-query"));
        assert_eq!(scan.map(|kernel| kernel.time.is_some()), Some(timed), "{:?}", device.info());
        let shader = scan.and_then(|kernel| kernel.wgsl.as_deref());
        assert_eq!(shader.map(|code| code.contains("@compute")), device.is_gpu().then_some(true));
        assert!(device.stop_profile()?.is_empty());
    }
    Ok(())
}
