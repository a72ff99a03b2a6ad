//! Losing the device, and running out of its memory.

use tenrec::{DType, Device, Result, Tensor};

use super::limited;
use crate::support::{assert_exact, assert_fails, floats, integers};

#[test]
fn a_lost_device_fails_waiting_and_later_reads() -> Result<()> {
    let Some(gpu) = limited(u64::MAX) else { return Ok(()) };
    let (x, on_cpu) = (floats(&[1.0, 2.0], &gpu), floats(&[3.0], &Device::cpu()));
    let (pending, checked) = ((&x + 1)?, x.index_select(0, &(integers(&[0], &gpu) + 1)?)?);
    let waiting = [x.to_bytes_async(), checked.to_bytes_async()];
    gpu.destroy()?;
    for read in waiting {
        assert_fails(pollster::block_on(read), "device", "gpu", "was lost");
    }
    for tensor in [&x, &pending, &checked] {
        assert_fails(tensor.to_bytes(), "device", "gpu", "was lost");
    }
    assert_fails(Tensor::from_slice(&[1], [1], &gpu), "device", "from_slice", "was lost");
    assert_exact(&(on_cpu * 2)?, &[6]);
    Ok(())
}

#[test]
fn threads_that_are_reading_when_the_device_is_lost_all_stop() -> Result<()> {
    let Some(gpu) = limited(u64::MAX) else { return Ok(()) };
    let (x, started) = (floats(&[1.0, 2.0], &gpu), std::sync::Barrier::new(5));
    let read = || -> Result<()> {
        assert_exact(&(&x + 1)?, &[2, 3]);
        started.wait();
        loop {
            assert_eq!((&x + 1)?.to_vec::<f32>()?, [2.0, 3.0]);
        }
    };
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(read));
        started.wait();
        gpu.destroy()?;
        for thread in threads {
            assert_eq!(thread.join().expect("it did not panic").map_err(|error| error.code()), Err("device"));
        }
        Ok(())
    })
}

#[test]
fn the_cache_goes_before_memory_runs_out() -> Result<()> {
    let Some(gpu) = limited(u64::MAX) else { return Ok(()) };
    gpu.set_memory_limit(Some(100_000))?;
    let bytes = |len: usize| Tensor::from_slice(&vec![1u8; len], [len], &gpu);
    drop(bytes(60_000)?);
    assert!(gpu.stats().bytes_cached >= 60_000);
    let held = bytes(80_000)?;
    assert_eq!(gpu.stats().bytes_cached, 0);
    assert_fails(bytes(30_000), "out-of-memory", "from_slice", "memory limit of 100000");
    drop(held);
    assert_exact(&bytes(30_000)?.sum(..)?, &[30_000]);
    assert_fails(Device::cpu().set_memory_limit(None), "device", "set_memory_limit", "needs a GPU");
    Ok(())
}

/// Memory runs out at every point of each write in turn, until there is enough.
#[test]
fn a_write_that_runs_out_of_memory_changes_nothing() -> Result<()> {
    type Write = fn(&Tensor, &Tensor) -> Result<Tensor>;
    let writes: [(Write, f64); 3] = [
        (|x, _| x.add_(1), 2.0),
        (|x, _| x.narrow(0, 0, 499)?.add_(1), 2.0),
        (|x, index| x.index_add_(0, index, &x.narrow(0, 0, 499)?, 1), 2.0),
    ];
    for gpu in [u64::MAX, 768].into_iter().filter_map(limited) {
        for (write, written) in writes {
            let index = integers(&(0..499).rev().collect::<Vec<_>>(), &gpu);
            let mut refusals = 0;
            for room in (0..).step_by(700) {
                let x = floats(&[1.0; 500], &gpu);
                let saved = x.to(DType::Int32)?;
                gpu.set_memory_limit(Some(gpu.bytes_in_use() + room))?;
                let outcome = write(&x, &index).map(drop);
                let read = x.ready();
                gpu.set_memory_limit(None)?;
                assert_exact(&x.narrow(0, 0, 499)?, &[if outcome.is_ok() { written } else { 1.0 }; 499]);
                assert_exact(&saved, &[1; 500]);
                let Err(error) = outcome.and(read) else { break };
                assert_eq!(error.code(), "out-of-memory", "{error}");
                refusals += 1;
            }
            assert!(refusals > 0);
        }
    }
    Ok(())
}
