//! What a piece of work adds to a device's counters.

use tenrec::{Device, Result};

#[derive(Debug, PartialEq)]
pub struct Cost {
    pub kernels: u64,
    pub compiles: u64,
    pub submits: u64,
    pub buffers: u64,
}

pub fn cost<T>(gpu: &Device, work: impl FnOnce() -> Result<T>) -> Result<Cost> {
    let before = gpu.stats();
    work()?;
    let after = gpu.stats();
    Ok(Cost {
        kernels: after.kernels - before.kernels,
        compiles: after.compiles - before.compiles,
        submits: after.submits - before.submits,
        buffers: after.buffers - before.buffers,
    })
}

/// The cost of the third run, which must compile nothing and create no buffer.
#[track_caller]
pub fn warm_cost(gpu: &Device, mut work: impl FnMut() -> Result<()>) -> Result<Cost> {
    (0..2).try_for_each(|_| work())?;
    let warm = cost(gpu, work)?;
    assert!(warm.compiles == 0 && warm.buffers == 0, "{warm:?}");
    Ok(warm)
}

/// The kernels that `work` runs, by name.
pub fn kernel_names(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Vec<&'static str>> {
    device.start_profile();
    work()?;
    Ok(device.stop_profile()?.iter().map(|kernel| kernel.name).collect())
}
