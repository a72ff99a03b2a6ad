//! Convolution and pooling against plain loops. The data is in eighths, so sums are exact in any order.

use fastrand::Rng;
use tenrec::autograd::{GradOptions, GradcheckOptions, grad, gradcheck};
use tenrec::nn::functional::{self as F, AvgPool, Conv, ConvTranspose, MaxPool};
use tenrec::{DType, Device, Result, Tensor};

use super::leaf;
use crate::support::{Sample, assert_exact, assert_fails, eighths, lanes, on_every_device, own_gpus, tensor};

/// A window over the height and the width.
#[derive(Clone, Copy, Debug)]
struct Window {
    input: [usize; 2],
    taps: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
}

impl Window {
    fn square(input: usize, taps: usize, stride: usize, padding: usize) -> Self {
        Self {
            input: [input, input + 1],
            taps: [taps; 2],
            stride: [stride; 2],
            padding: [padding; 2],
            dilation: [1; 2],
        }
    }

    fn random(rng: &mut Rng) -> Self {
        let mut pair = |most: usize| [rng.usize(1..=most), rng.usize(1..=most)];
        let (taps, dilation, extra) = (pair(4), pair(2), pair(20));
        let input = [0, 1].map(|dim| (taps[dim] - 1) * dilation[dim] + extra[dim]);
        Self { input, taps, dilation, stride: pair(3), padding: taps.map(|taps| rng.usize(..=taps / 2)) }
    }

    fn places(self) -> [usize; 2] {
        [0, 1].map(|d| {
            (self.input[d] + 2 * self.padding[d] - (self.taps[d] - 1) * self.dilation[d] - 1) / self.stride[d]
                + 1
        })
    }

    /// Each place, tap and position in the plane, for the taps that are not in the padding.
    fn reads(self) -> Vec<[usize; 3]> {
        let along = |d: usize| {
            let pairs =
                (0..self.places()[d]).flat_map(move |place| (0..self.taps[d]).map(move |tap| (place, tap)));
            pairs.filter_map(move |(place, tap)| {
                let at = (place * self.stride[d] + tap * self.dilation[d]).checked_sub(self.padding[d])?;
                (at < self.input[d]).then_some([place, tap, at])
            })
        };
        let widths = [self.places()[1], self.taps[1], self.input[1]];
        along(0)
            .flat_map(|row| along(1).map(move |column| [0, 1, 2].map(|n| row[n] * widths[n] + column[n])))
            .collect()
    }
}

fn check_convolution(
    rng: &mut Rng,
    turn: usize,
    window: Window,
    [images, groups, channels, filters]: [usize; 4],
) -> Result<()> {
    println!("{window:?}: {images} images, {groups} groups of {channels} channels and {filters} filters");
    let dtype = if turn % 5 == 4 { DType::Float64 } else { DType::Float32 };
    let shapes = [
        ([images, groups * channels], window.input),
        ([groups * filters, channels], window.taps),
        ([images, groups * filters], window.places()),
    ];
    let samples =
        shapes.map(|(leading, plane)| Sample::strided(rng, &[leading, plane].concat(), dtype, eighths));
    let ([x, w, g], sizes) =
        (samples.each_ref().map(Sample::values), shapes.map(|(_, plane)| plane[0] * plane[1]));
    let ([mut dx, mut dw, mut y], reads) =
        ([&x, &w, &g].map(|values| vec![0.0; values.len()]), window.reads());
    for (image, filter) in
        (0..images).flat_map(|image| (0..groups * filters).map(move |filter| (image, filter)))
    {
        for channel in 0..channels {
            let plane = (image * groups + filter / filters) * channels + channel;
            for [place, tap, at] in &reads {
                let (i, j) = (plane * sizes[0] + at, (filter * channels + channel) * sizes[1] + tap);
                let k = (image * groups * filters + filter) * sizes[2] + place;
                (y[k], dx[i], dw[j]) = (y[k] + x[i] * w[j], dx[i] + g[k] * w[j], dw[j] + g[k] * x[i]);
            }
        }
    }
    for device in lanes(turn) {
        let [x, w, g] = samples.each_ref().map(|sample| sample.on(&device).detach());
        let inputs = [x.requires_grad_(true)?, w.requires_grad_(true)?];
        let Window { stride, padding, dilation, .. } = window;
        let options = Conv {
            stride: stride.into(),
            padding: padding.into(),
            dilation: dilation.into(),
            groups,
            ..Conv::default()
        };
        let result = F::conv2d(&x, &w, None, options)?;
        assert_exact(&result, &y);
        let gradients =
            grad(&[result], &inputs, GradOptions { grad_outputs: vec![Some(g)], ..GradOptions::default() })?;
        gradients
            .iter()
            .flatten()
            .zip([&dx, &dw])
            .for_each(|(actual, expected)| assert_exact(actual, expected));
    }
    Ok(())
}

#[test]
fn convolutions_and_their_gradients_are_exact() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    // Winograd's tiles, small images that share a product, a depthwise one, a pointwise one, and patches.
    let chosen = [
        (Window::square(27, 3, 1, 1), [1, 1, 17, 21]),
        (Window::square(18, 3, 1, 0), [3, 2, 16, 16]),
        (Window::square(4, 3, 1, 1), [7, 1, 70, 67]),
        (Window::square(70, 3, 2, 1), [2, 5, 1, 1]),
        (Window::square(9, 1, 1, 0), [2, 2, 9, 13]),
        (Window::square(16, 8, 8, 0), [2, 1, 3, 10]),
    ];
    for turn in 0..30 {
        let random = (Window::random(&mut rng), [3, 3, 6, 12].map(|most| rng.usize(1..=most)));
        let (window, sizes) = chosen.get(turn).copied().unwrap_or(random);
        check_convolution(&mut rng, turn, window, sizes)?;
    }
    Ok(())
}

#[test]
fn an_infinity_stays_one_in_a_large_convolution() -> Result<()> {
    let x = Tensor::ones([1, 16, 30, 30], ())?;
    x.as_strided([1], [1], Some(95))?.fill_(f64::INFINITY)?;
    let y = F::conv2d(&x, &Tensor::ones([16, 16, 3, 3], ())?, None, Conv::default())?;
    assert_exact(&Tensor::stack(&[y.isinf()?.sum(..)?, y.isnan()?.sum(..)?], 0)?, &[16 * 9, 0]);
    Ok(())
}

#[test]
fn max_pooling_finds_the_first_of_equals_and_sends_gradients_there() -> Result<()> {
    let mut rng = Rng::with_seed(2);
    for turn in 0..20 {
        let (window, planes) =
            (Window { dilation: [1, 1 + turn % 2], ..Window::random(&mut rng) }, rng.usize(1..5));
        let window = Window { input: window.input.map(|size| size + 4), ..window };
        let sample =
            Sample::strided(&mut rng, &[planes, window.input[0], window.input[1]], DType::Float32, eighths);
        let (x, plane, places) =
            (sample.values(), window.input[0] * window.input[1], window.places().iter().product::<usize>());
        let (mut y, mut indices, mut dx) =
            (vec![f64::MIN; planes * places], vec![0; planes * places], vec![0.0; x.len()]);
        for (index, [place, _, at]) in
            (0..planes).flat_map(|index| window.reads().into_iter().map(move |read| (index, read)))
        {
            if x[index * plane + at] > y[index * places + place] {
                (y[index * places + place], indices[index * places + place]) = (x[index * plane + at], at);
            }
        }
        (0..y.len()).for_each(|result| dx[result / places * plane + indices[result]] += y[result]);
        for device in lanes(turn) {
            let (x, Window { taps, stride, padding, dilation, .. }) =
                (sample.on(&device).detach().requires_grad_(true)?, window);
            let options = MaxPool {
                stride: Some(stride.into()),
                padding: padding.into(),
                dilation: dilation.into(),
                ..taps.into()
            };
            let (values, found) = F::max_pool2d_with_indices(&x, options)?;
            assert_exact(&values, &y);
            assert_exact(&found, &indices);
            (values.square()?.sum(..)? / 2)?.backward()?;
            assert_exact(&x.grad().expect("it is tracked"), &dx);
        }
    }
    Ok(())
}

#[test]
fn max_pooling_keeps_nan_infinities_and_wide_integers() -> Result<()> {
    on_every_device(|device| {
        let (low, nan) = (f64::NEG_INFINITY, f64::NAN);
        let x = tensor(&[low, low, 1.0, nan, nan, 2.0], [1, 6], DType::Float32, device);
        let (values, indices) = F::max_pool1d_with_indices(
            &x,
            MaxPool { stride: Some(2.into()), padding: 1.into(), ..3.into() },
        )?;
        assert_exact(&values, &[low, nan, nan]);
        assert_exact(&indices, &[0, 3, 4]);
        assert_exact(
            &F::max_pool1d(&Tensor::from_slice(&[-3, i64::MAX, 7, 2], [1, 4], device)?, 2)?,
            &[i64::MAX, 7],
        );
        Ok(())
    })
}

#[test]
fn second_gradients_match_finite_differences() -> Result<()> {
    let inputs = [
        leaf(1, &[2, 2, 4, 5], DType::Float64, &Device::cpu())?,
        leaf(2, &[2, 2, 3, 2], DType::Float64, &Device::cpu())?,
    ];
    let network = |inputs: &[Tensor]| {
        let wide = F::conv_transpose2d(
            &inputs[0],
            &inputs[1],
            None,
            ConvTranspose { stride: 2.into(), ..ConvTranspose::default() },
        )?;
        let narrow = F::conv2d(
            &F::max_pool2d(&wide, 2)?,
            &inputs[1],
            None,
            Conv { padding: F::Padding::Same, ..Conv::default() },
        )?;
        let loss =
            F::adaptive_avg_pool2d(&F::avg_pool2d(&narrow, AvgPool { ceil_mode: true, ..2.into() })?, 2)?
                .square()?
                .sum(..)?;
        let gradients = grad(&[loss], inputs, GradOptions { create_graph: true, ..GradOptions::default() })?;
        Tensor::cat(
            &gradients
                .iter()
                .flatten()
                .map(|gradient| gradient.flatten(0, -1))
                .collect::<Result<Vec<_>>>()?,
            0,
        )
    };
    gradcheck(network, &inputs, GradcheckOptions::default())
}

#[test]
fn a_bias_and_an_activation_run_inside_the_convolution_at_any_size() -> Result<()> {
    for gpu in &own_gpus() {
        let run = |side: usize| -> Result<_> {
            let inputs =
                [vec![2, 4, side, side], vec![12, 4, 3, 3], vec![12]].map(|shape| Tensor::randn(shape, gpu));
            let [x, w, bias] = inputs.map(|x| x.and_then(|x| x.ready().map(|()| x)).expect("it can be made"));
            let before = gpu.stats();
            F::conv2d(&x, &w, Some(&bias), Conv { padding: 1.into(), ..Conv::default() })?.relu()?.ready()?;
            Ok((gpu.stats().kernels - before.kernels, gpu.stats().compiles - before.compiles))
        };
        assert_eq!([9, 12, 17].map(run), [Ok((1, 1)), Ok((1, 0)), Ok((1, 0))]);
    }
    Ok(())
}

#[test]
fn bad_windows_are_refused() -> Result<()> {
    let (x, w) = (Tensor::ones([1, 2, 4, 4], ())?, Tensor::ones([3, 2, 3, 3], ())?);
    let conv = |options| F::conv2d(&x, &w, None, options);
    assert_fails(conv(Conv { stride: 0.into(), ..Conv::default() }), "argument", "conv2d", "stride");
    assert_fails(conv(Conv { dilation: 2.into(), ..Conv::default() }), "shape", "conv2d", "does not fit");
    assert_fails(conv(Conv { groups: 2, ..Conv::default() }), "argument", "conv2d", "2 groups");
    assert_fails(conv(Conv { padding: (1 << 30).into(), ..Conv::default() }), "limit", "conv2d", "limit");
    assert_fails(
        F::conv2d(&x, &w.transpose(0, 1)?, None, Conv::default()),
        "shape",
        "conv2d",
        "needs 3 channels",
    );
    assert_fails(
        F::max_pool2d(&x, MaxPool { padding: 2.into(), ..2.into() }),
        "argument",
        "max_pool2d",
        "half",
    );
    assert_fails(F::avg_pool3d(&x.select(0, 0)?, 2), "shape", "avg_pool3d", "4 dimensions");
    Ok(())
}
