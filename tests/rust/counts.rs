//! How much work reaches a GPU, by its counters and its profile.

use tenrec::nn::functional::{self as F, ClassLoss, Conv, cross_entropy, linear};
use tenrec::optim::{Adam, AdamOptions, AdamW, Optimizer, RmsProp, RmsPropOptions, Sgd, SgdOptions};
use tenrec::{DType, Device, DeviceInfo, Generator, Result, Tensor};

use crate::support::{assert_close, assert_exact, cost, floats, integers, kernel_names, own_gpus, warm_cost};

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
fn a_training_step_is_few_kernels_and_makes_nothing_once_warm() -> Result<()> {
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
            assert!(step < 2 || spent.buffers == 0, "{spent:?}");
        }
        assert!(losses.is_sorted_by(|earlier, later| later < earlier), "{losses:?}");
        assert!(levels[1..].iter().all(|&level| level == levels[1]), "{levels:?}");
    }
    Ok(())
}

/// Ones that are already computed.
fn stored_ones(shape: &[usize], gpu: &Device) -> Result<Tensor> {
    floats(&vec![1.0; shape.iter().product()], gpu).reshape(shape)
}

#[test]
fn a_bias_and_an_activation_run_inside_the_product() -> Result<()> {
    for gpu in &own_gpus() {
        let (matrix, bias) = (stored_ones(&[36, 36], gpu)?, floats(&[-40.0, 1.0].repeat(18), gpu));
        let (image, filters) = (stored_ones(&[1, 4, 6, 6], gpu)?, stored_ones(&[36, 4, 3, 3], gpu)?);
        let dense = || linear(&matrix, &matrix, Some(&bias));
        let layers: [(_, &dyn Fn() -> Result<Tensor>, _); 3] = [
            ("matmul", &|| (matrix.matmul(&matrix)? + &bias)?.relu(), [0.0, 37.0].repeat(648)),
            ("matmul", &|| dense()?.tanh(), [(-4f64).tanh(), 1.0].repeat(648)),
            (
                "convolution",
                &|| F::conv2d(&image, &filters, Some(&bias), Conv::default())?.relu(),
                [[0.0; 16], [37.0; 16]].concat().repeat(18),
            ),
        ];
        for (name, layer, expected) in layers {
            assert_eq!(warm_cost(gpu, || layer()?.ready())?.kernels, 1);
            assert_eq!(kernel_names(gpu, || layer()?.ready())?, [name]);
            assert_close(&layer()?, &expected, 1e-6);
        }
    }
    Ok(())
}

#[test]
fn halves_are_multiplied_without_a_float32_copy() -> Result<()> {
    for (gpu, dtype) in own_gpus().iter().zip([DType::Float16, DType::BFloat16]) {
        let weight = stored_ones(&[48, 64], gpu)?.to(dtype)?;
        weight.ready()?;
        let y = || linear(&weight.narrow(0, 1, 2)?, &weight, Some(&weight.select(1, 0)?));
        assert_eq!(kernel_names(gpu, || y()?.ready())?, ["matmul"]);
        assert_exact(&y()?, &[65; 96]);
    }
    Ok(())
}

#[test]
fn an_optimiser_step_is_one_kernel_a_parameter() -> Result<()> {
    type Maker = fn(Vec<Tensor>) -> Result<Box<dyn Optimizer>>;
    let makers: [Maker; 6] = [
        |params| Ok(Box::new(Sgd::new(params, SgdOptions::default())?)),
        |params| {
            let options =
                SgdOptions { momentum: 0.9, nesterov: true, weight_decay: 0.1, ..Default::default() };
            Ok(Box::new(Sgd::new(params, options)?))
        },
        |params| Ok(Box::new(Adam::new(params, AdamOptions::default())?)),
        |params| Ok(Box::new(AdamW::new(params, Default::default())?)),
        |params| Ok(Box::new(RmsProp::new(params, RmsPropOptions::default())?)),
        |params| Ok(Box::new(RmsProp::new(params, RmsPropOptions { momentum: 0.9, ..Default::default() })?)),
    ];
    for gpu in &own_gpus() {
        for (index, make) in makers.iter().enumerate() {
            let params =
                [&[40, 30][..], &[40], &[3]].map(|shape| stored_ones(shape, gpu)?.requires_grad_(true));
            let params = params.into_iter().collect::<Result<Vec<_>>>()?;
            for param in &params {
                param.square()?.sum(..)?.backward()?;
                param.grad().expect("it is tracked").ready()?;
            }
            let mut optimizer = make(params.clone())?;
            let warm =
                warm_cost(gpu, || optimizer.step().and_then(|()| params.iter().try_for_each(Tensor::ready)))?;
            assert_eq!(warm.kernels, 3, "optimiser {index}");
            assert!(params[2].max()?.item::<f32>()? < 1.0, "optimiser {index}");
        }
    }
    Ok(())
}

#[test]
fn past_1024_pipelines_the_least_recently_used_is_dropped() -> Result<()> {
    let Some(gpu) = own_gpus().pop() else { return Ok(()) };
    let x = integers(&[0], &gpu).to(DType::Int32)?;
    x.ready()?;
    // Each bit of the number chooses one step of a program of its own.
    let compiles = |number: i32| {
        let y = (0..11).try_fold(x.clone(), |y, bit| if number >> bit & 1 == 1 { y + 1 } else { y - 1 })?;
        let spent = cost(&gpu, || y.ready())?;
        assert_exact(&y, &[2 * number.count_ones() as i32 - 11]);
        Ok(spent.compiles)
    };
    assert_eq!((0..1024).map(compiles).sum::<Result<u64>>()?, 1024);
    assert_eq!([0, 1024, 0, 2, 1].map(compiles), [0, 1, 0, 0, 1].map(Ok));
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
