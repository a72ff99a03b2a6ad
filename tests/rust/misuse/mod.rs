//! No arguments make the library panic, whether in the call, in the read or in the backward pass.
//!
//! `TENREC_CALLS=pool` keeps to the calls whose text has that word.

mod any;
mod calls;

use std::panic::catch_unwind;

use tenrec::autograd::BackwardOptions;
use tenrec::{Device, Result, Tensor};

use crate::support::{alone, assert_exact, floats, with_room};

/// A call that gives nothing, or some tensors.
type Call = fn() -> Result<Vec<Tensor>>;

fn use_result(result: Tensor) -> Result<()> {
    // A huge result costs nothing until it is computed.
    if result.shape().iter().map(|&size| size.max(1)).product::<usize>() < 1 << 12 || result.numel() == 0 {
        result.to_bytes()?;
        pollster::block_on(result.to_string_async())?;
        if result.requires_grad() {
            let gradient = Some(result.ones_like(())?);
            result.backward_with(BackwardOptions {
                gradient,
                retain_graph: Some(true),
                create_graph: any::any(),
            })?;
        }
    }
    Ok(())
}

fn misuse(rounds: u64) -> Result<()> {
    alone(|| {
        let (mut panics, mut never_accepted) = (Vec::new(), Vec::new());
        let wanted = std::env::var("TENREC_CALLS").unwrap_or_default();
        for &(name, call) in calls::CALLS.iter().filter(|(name, _)| name.contains(&wanted)) {
            let attempt = |seed| {
                any::start(seed);
                call()?.into_iter().try_for_each(use_result)
            };
            let mut accepted = 0;
            // Sizes that are merely vast run out of memory, and so end at once.
            let panicked = (0..rounds).find(|&seed| {
                let outcome = with_room(16 << 20, || catch_unwind(|| attempt(seed)));
                accepted += u64::from(matches!(outcome, Ok(Ok(()))));
                outcome.is_err()
            });
            panics.extend(panicked.map(|seed| format!("{name}, with the seed {seed}")));
            never_accepted.extend((accepted == 0).then_some(name));
        }
        assert!(panics.is_empty(), "these panicked: {panics:#?}");
        assert!(never_accepted.is_empty(), "these never got past their checks: {never_accepted:#?}");
        assert_exact(&(floats(&[1.0], &Device::cpu()) + 1)?, &[2]);
        Ok(())
    })
}

#[test]
fn any_arguments_give_a_result_or_an_error() -> Result<()> {
    misuse(500)
}

#[test]
#[ignore = "long"]
fn any_arguments_give_a_result_or_an_error_long() -> Result<()> {
    misuse(30_000)
}
