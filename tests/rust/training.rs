//! Losses, optimisers and dropout. The literals are PyTorch's answers in float64.

use tenrec::nn::functional::{ClassLoss, Reduction, cross_entropy, dropout, nll_loss};
use tenrec::optim::{Adam, AdamOptions, Optimizer, Sgd, SgdOptions};
use tenrec::{Device, Generator, Result, Tensor};

use crate::support::{assert_close, assert_exact, floats, integers, on_every_device, values};

#[test]
fn class_losses_follow_their_options() -> Result<()> {
    on_every_device(|device| {
        let x = floats(&[0.5, -1.0, 2.0, 1.5, 0.25, -0.75, 0.0, 3.0, 1.0, -2.0, 0.5, 0.5], device)
            .reshape([4, 3])?;
        let (labels, plain) = (integers(&[2, 0, 1, 0], device), ClassLoss::default);
        let weighted = || ClassLoss { weight: Some(floats(&[1.0, 2.0, 0.5], device)), ..plain() };
        let each = [0.2413113, 0.3306726, 0.169846, 3.23337];
        let cases: [(_, &[f64], &[f64]); 5] = [
            (plain(), &[0.9937999], &[-1.125]),
            (ClassLoss { reduction: Reduction::Sum, ..plain() }, &[3.9752], &[-4.5]),
            (ClassLoss { reduction: Reduction::None, ..plain() }, &each, &[-2.0, -1.5, -3.0, 2.0]),
            (weighted(), &[0.8943089], &[-1.444444]),
            (ClassLoss { ignore_index: 0, ..plain() }, &[0.2055787], &[-2.5]),
        ];
        for (options, entropy, nll) in cases {
            assert_close(&cross_entropy(&x, &labels, options.clone())?, entropy, 2e-6);
            assert_close(&nll_loss(&x, &labels, options)?, nll, 2e-6);
        }
        let shares = floats(&[0.25, 0.25, 0.5, 1.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.125, 0.75, 0.125], device)
            .reshape([4, 3])?;
        for (target, options, expected) in [
            (&labels, ClassLoss { label_smoothing: 0.2, ..plain() }, 1.127133),
            (&labels, ClassLoss { label_smoothing: 0.2, ignore_index: 1, ..weighted() }, 1.66427),
            (&shares, plain(), 0.9781749),
            (&shares, ClassLoss { label_smoothing: 0.2, ..weighted() }, 1.321674),
            (&integers(&[-100; 4], device), plain(), f64::NAN),
        ] {
            assert_close(&cross_entropy(&x, target, options)?, &[expected], 2e-6);
        }
        Ok(())
    })
}

/// Takes four steps on a loss whose scale changes, which sets the options apart.
fn check<O: Optimizer>(make: impl Fn(Vec<Tensor>) -> Result<O>, expected: [f64; 3]) -> Result<()> {
    on_every_device(|device| {
        let [x, unused] = [(); 2].map(|()| floats(&[1.0, -2.0, 0.5], device));
        let mut optimizer = make(vec![x.requires_grad_(true)?, unused.requires_grad_(true)?])?;
        optimizer.set_lr(0.1)?;
        for scale in [3.0, 0.1, -0.2, 1.0] {
            optimizer.zero_grad();
            ((&x * &x)?.sum(..)? * scale)?.backward()?;
            optimizer.step()?;
        }
        assert_close(&x, &expected, 3e-6);
        assert_exact(&unused, &[1.0, -2.0, 0.5]);
        Ok(())
    })
}

#[test]
fn sgd_follows_its_options() -> Result<()> {
    let plain = SgdOptions::default();
    let (moving, decaying) =
        (SgdOptions { momentum: 0.9, ..plain }, SgdOptions { weight_decay: 0.3, ..plain });
    [
        (plain, [0.326144, -0.652288, 0.163072]),
        (moving, [-0.966904, 1.933808, -0.483452]),
        (SgdOptions { dampening: 0.5, ..moving }, [-1.016064, 2.032128, -0.508032]),
        (SgdOptions { nesterov: true, ..moving }, [-1.095579, 2.191157, -0.5477894]),
        (decaying, [0.2733615, -0.5467231, 0.1366808]),
        (SgdOptions { maximize: true, ..decaying }, [1.691234, -3.382468, 0.8456169]),
    ]
    .into_iter()
    .try_for_each(|(options, expected)| check(|params| Sgd::new(params, options), expected))
}

#[test]
fn adam_follows_its_options() -> Result<()> {
    let plain = AdamOptions::default();
    let (forgetful, decaying) =
        (AdamOptions { betas: [0.5, 0.6], ..plain }, AdamOptions { weight_decay: 0.3, ..plain });
    [
        (plain, [0.7267344, -1.725597, 0.229292]),
        (forgetful, [0.7598978, -1.757899, 0.2648334]),
        (AdamOptions { amsgrad: true, ..forgetful }, [0.8084932, -1.806711, 0.312076]),
        (AdamOptions { eps: 0.5, ..plain }, [0.7553134, -1.740831, 0.2799149]),
        (decaying, [0.7138722, -1.711769, 0.2184432]),
        (AdamOptions { maximize: true, ..decaying }, [1.257899, -2.258119, 0.7572751]),
    ]
    .into_iter()
    .try_for_each(|(options, expected)| check(|params| Adam::new(params, options), expected))
}

#[test]
fn dropout_keeps_the_mean_and_its_gradient_has_the_same_mask() -> Result<()> {
    let dropped = |x: &Tensor, p, training| dropout(x, p, training, Some(&Generator::new(8)));
    let on_cpu = values(&dropped(&Tensor::ones([10_000], &Device::cpu())?, 0.75, true)?)?;
    assert!(on_cpu.iter().all(|&value| value == 0.0 || value == 4.0));
    assert!((on_cpu.iter().sum::<f64>() / 1e4 - 1.0).abs() < 0.07);
    on_every_device(|device| {
        let x = Tensor::ones([10_000], device)?.requires_grad_(true)?;
        let y = dropped(&x, 0.75, true)?;
        y.sum(..)?.backward()?;
        assert_exact(&y, &on_cpu);
        assert_exact(&x.grad().unwrap(), &on_cpu);
        assert_exact(&dropped(&x, 0.75, false)?, &[1; 10_000]);
        assert_exact(&dropped(&x, 1.0, true)?, &[0; 10_000]);
        Ok(())
    })
}
