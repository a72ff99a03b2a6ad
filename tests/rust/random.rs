//! Random streams. Seeds are fixed, and a sound generator would rarely exceed any bound by chance.

use tenrec::{DType, Device, Generator, Result, Tensor};

use crate::support::{assert_close, floats, gpus, values};

const COUNT: usize = 60_000;

/// What `draw` gives on the CPU, after checking that it repeats there and on each GPU.
fn drawn(draw: impl Fn(&Generator, &Device) -> Result<Tensor>) -> Result<Vec<f64>> {
    let on_cpu = values(&draw(&Generator::new(9), &Device::cpu())?)?;
    for device in [Device::cpu()].iter().chain(gpus()) {
        assert_close(&draw(&Generator::new(9), device)?, &on_cpu, 1e-5);
    }
    assert_ne!(values(&draw(&Generator::new(10), &Device::cpu())?)?, on_cpu);
    Ok(on_cpu)
}

/// Pearson's chi-squared test, at five standard deviations.
#[track_caller]
fn assert_distributed(bins: impl Iterator<Item = f64>, weights: &[f64]) {
    let mut counts = vec![0.0; weights.len()];
    for bin in bins {
        assert!(bin >= 0.0 && weights[bin as usize] > 0.0, "{bin} cannot occur");
        counts[bin as usize] += 1.0;
    }
    let scale = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let possible = counts.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
    let statistic: f64 =
        possible.map(|(count, weight)| (count - weight * scale).powi(2) / (weight * scale)).sum();
    let freedom = weights.len() as f64 - 1.0;
    assert!(statistic < freedom + 5.0 * (2.0 * freedom).sqrt(), "{statistic} for {counts:?}");
}

/// Even over [0, 1), alone and in neighbouring pairs.
#[track_caller]
fn assert_uniform(x: &[f64]) {
    assert_distributed(x.iter().map(|x| x * 64.0), &[1.0; 64]);
    assert_distributed(x.chunks(2).map(|pair| (pair[0] * 8.0).floor() * 8.0 + pair[1] * 8.0), &[1.0; 64]);
}

#[track_caller]
fn assert_normal(x: &[f64], mean: f64, std: f64) {
    assert_uniform(&x.iter().map(|x| 0.5 * libm::erfc((mean - x) / std / 2f64.sqrt())).collect::<Vec<_>>());
}

#[test]
fn rand_is_uniform_and_never_one() -> Result<()> {
    for dtype in [DType::Float32, DType::BFloat16] {
        assert_uniform(&drawn(|rng, device| rng.rand([COUNT], (dtype, device)))?);
    }
    assert_uniform(&values(&Generator::new(9).rand([COUNT], DType::Float64)?)?);
    Ok(())
}

#[test]
fn randn_and_normal_are_gaussian() -> Result<()> {
    assert_normal(&drawn(|rng, device| rng.randn([COUNT], device))?, 0.0, 1.0);
    assert_normal(
        &drawn(|rng, device| rng.normal(3, Tensor::full([COUNT], 0.5, device), None, ()))?,
        3.0,
        0.5,
    );
    assert_normal(&values(&Generator::new(9).randn([COUNT], DType::Float64)?)?, 0.0, 1.0);
    Ok(())
}

#[test]
fn randint_is_even_over_narrow_and_wide_ranges() -> Result<()> {
    let narrow = drawn(|rng, device| rng.randint(-3, 4, [COUNT], device))?;
    assert_distributed(narrow.iter().map(|x| x + 3.0), &[1.0; 7]);
    let wide = drawn(|rng, device| rng.randint(0, 3 << 40, [COUNT], device))?;
    assert_uniform(&wide.iter().map(|x| x / (3i64 << 40) as f64).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn randperm_is_a_shuffle() -> Result<()> {
    let mut order = drawn(|rng, device| rng.randperm(COUNT, device))?;
    assert_uniform(&order.iter().map(|x| x / COUNT as f64).collect::<Vec<_>>());
    order.sort_by(f64::total_cmp);
    assert!(order.into_iter().eq((0..COUNT).map(|n| n as f64)));
    Ok(())
}

#[test]
fn bernoulli_follows_each_probability() -> Result<()> {
    let flips = drawn(|rng, device| rng.bernoulli(&floats(&[0.0, 0.3, 1.0], device).expand([COUNT, 3])?))?;
    for (column, p) in [0.0, 0.3, 1.0].into_iter().enumerate() {
        assert_distributed(flips.chunks(3).map(|row| row[column]), &[1.0 - p, p]);
    }
    Ok(())
}

#[test]
fn multinomial_follows_the_weights() -> Result<()> {
    let weights = [1.0, 0.0, 2.0, 5.0];
    let replaced = drawn(|rng, device| rng.multinomial(&floats(&weights, device), COUNT, true))?;
    assert_distributed(replaced.into_iter(), &weights);

    let pairs = drawn(|rng, device| rng.multinomial(&floats(&weights, device).expand([5000, 4])?, 2, false))?;
    let chance =
        |(a, b): (usize, usize)| if a == b { 0.0 } else { weights[a] * weights[b] / (8.0 - weights[a]) };
    let chances: Vec<f64> = (0..16).map(|n| chance((n / 4, n % 4))).collect();
    assert_distributed(pairs.chunks(2).map(|pair| pair[0] * 4.0 + pair[1]), &chances);
    Ok(())
}
