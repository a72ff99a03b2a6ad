//! Groups, schedules, clipping and checkpoints. The JavaScript suite compares every option with PyTorch.

mod checkpoint;

use tenrec::optim::lr_scheduler::{LrScheduler, Schedule, Scheduler};
use tenrec::optim::{
    AdamW, AdamWOptions, ClipNorm, Optimizer, RmsProp, RmsPropOptions, Sgd, SgdOptions, clip_grad_norm_,
    clip_grad_value_,
};
use tenrec::{Device, Result, Tensor};

use crate::support::{assert_close, assert_exact, assert_fails, floats, on_every_device};

fn leaf(values: &[f64], grad: &[f64], device: &Device) -> Result<Tensor> {
    let x = floats(values, device).requires_grad_(true)?;
    x.set_grad(&floats(grad, device)).map(|()| x)
}

#[test]
fn each_group_follows_its_own_options_and_schedule() -> Result<()> {
    on_every_device(|device| {
        let (a, b) = (leaf(&[1.0], &[1.0], device)?, leaf(&[1.0], &[1.0], device)?);
        let mut sgd = Sgd::new(vec![a.clone()], SgdOptions { lr: 0.5, ..Default::default() })?;
        let mut scheduler = Scheduler::new(&mut sgd, Schedule::lambda(|epoch| 1.0 / (epoch + 1) as f64))?;
        sgd.add_param_group(vec![b.clone()], SgdOptions { lr: 4.0, maximize: true, ..Default::default() })?;
        scheduler.step(&mut sgd)?;
        assert_eq!(scheduler.last_lr(), [0.25, 2.0]);
        sgd.set_options(0, SgdOptions { weight_decay: 1.0, ..sgd.param_groups()[0].options })?;
        sgd.step()?;
        assert_exact(&Tensor::cat(&[a.clone(), b], 0)?, &[0.5, 3.0]);
        assert_fails(sgd.add_param_group(vec![a], SgdOptions::default()), "argument", "SGD", "twice");
        assert_fails(sgd.set_options(2, SgdOptions::default()), "index", "SGD", "no group 2");
        assert_fails(sgd.set_lrs(&[1.0, f64::NAN]), "argument", "SGD", "finite");
        assert_eq!(sgd.lrs(), [0.25, 2.0]);
        Ok(())
    })
}

#[test]
fn the_first_steps_of_adamw_and_rmsprop_have_their_closed_forms() -> Result<()> {
    on_every_device(|device| {
        let x = leaf(&[2.0, 2.0], &[3.0, -5.0], device)?;
        AdamW::new(vec![x.clone()], AdamWOptions { lr: 0.5, ..Default::default() })?.step()?;
        assert_close(&x, &[1.49, 2.49], 1e-6);
        RmsProp::new(vec![x.clone()], RmsPropOptions::default())?.step()?;
        assert_close(&x, &[1.39, 2.59], 1e-6);
        Ok(())
    })
}

#[test]
fn the_parts_of_a_complex_parameter_descend_each_on_its_own() -> Result<()> {
    on_every_device(|device| {
        let z = Tensor::complex(&floats(&[3.0], device), &floats(&[-4.0], device))?.requires_grad_(true)?;
        let mut adam =
            AdamW::new(vec![z.clone()], AdamWOptions { lr: 0.5, weight_decay: 0.0, ..Default::default() })?;
        z.abs()?.sum(..)?.backward()?;
        assert_close(&clip_grad_norm_(adam.params(), 0.5, ClipNorm::default())?, &[1], 1e-6);
        adam.step()?;
        adam.load_state_dict(&adam.state_dict()?)?;
        assert_close(&z.view_as_real()?, &[2.5, -3.5], 1e-6);
        Ok(())
    })
}

#[test]
fn clipping_takes_the_gradients_as_one_vector() -> Result<()> {
    on_every_device(|device| {
        let params = [leaf(&[0.0; 2], &[3.0, -4.0], device)?, leaf(&[0.0], &[12.0], device)?];
        assert_exact(&clip_grad_norm_(&params, 6.5, ClipNorm::default())?, &[13]);
        clip_grad_value_(&params, 1.75)?;
        assert_close(&params[0].grad().expect("it was set"), &[1.5, -1.75], 1e-6);
        assert_exact(&clip_grad_norm_(&[], 1.0, ClipNorm::default())?, &[0]);
        Ok(())
    })
}
