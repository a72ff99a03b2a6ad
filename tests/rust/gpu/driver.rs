//! A Vulkan driver that runs out of memory, or loses the device. A software one would do neither.

use std::path::Path;
use std::process::Command;

use tenrec::{Device, Result, Tensor};

use crate::support::{assert_exact, assert_fails, floats, gpus};

/// Runs the test of this name again in a process whose driver has the `fault`, and there runs `body`.
fn with_fault(fault: &str, name: &str, body: fn() -> Result<()>) -> Result<()> {
    if std::env::var_os("REAL_VULKAN").is_some() {
        return body();
    }
    if gpus().is_empty() {
        return Ok(());
    }
    let maps = std::fs::read_to_string("/proc/self/maps").expect("Linux lists what a process has loaded");
    let loader = maps.split_whitespace().find(|word| word.contains("/libvulkan.so")).expect("a GPU is open");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(fault);
    std::fs::create_dir_all(&folder).expect("the folder can be made");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/driver/faulty.rs");
    let mut rustc = Command::new("rustc");
    rustc.args([source, "--edition=2021", "--crate-type=cdylib", "-o"]).arg(folder.join("libvulkan.so.1"));
    assert!(rustc.status().expect("rustc starts").success());

    let mut again = Command::new(std::env::current_exe().expect("the test has a path"));
    again.arg(name).envs([("REAL_VULKAN", loader), ("FAULT", fault)]).env("LD_LIBRARY_PATH", folder);
    let output = again.output().expect("the test starts");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{}: {report}", output.status);
    Ok(())
}

#[test]
fn work_goes_on_after_the_driver_refuses_memory() -> Result<()> {
    with_fault("memory", "work_goes_on_after_the_driver_refuses_memory", || {
        let gpu = Device::gpu()?;
        let kept = floats(&[1.0, 2.0], &gpu);
        // An upload also needs room on its way, which may be the first to run out.
        for (uploads, megabytes) in [(false, 30), (true, 30), (true, 22), (true, 13)] {
            let data = vec![1f32; megabytes << 18];
            let make = || match uploads {
                true => Tensor::from_slice(&data, [data.len()], &gpu),
                false => kept
                    .narrow(0, 0, 1)?
                    .expand([data.len()])?
                    .contiguous()
                    .and_then(|x| x.ready().map(|()| x)),
            };
            let mut held = Vec::new();
            let refusal = (0..100).try_for_each(|_| make().map(|x| held.push(x)));
            assert_eq!(refusal.map_err(|error| error.code()), Err("out-of-memory"));
            // The last round's tensors were in the cache, in other sizes. Now it has at most the one that failed.
            assert!(held.len() * megabytes > 200 && gpu.stats().bytes_cached < 32 << 20, "{:?}", gpu.stats());
            held.iter().try_for_each(|x| x.narrow(0, -1, 1).map(|last| assert_exact(&last, &[1])))?;
        }
        assert_exact(&(kept + 1)?, &[2, 3]);
        Ok(())
    })
}

#[test]
fn the_shared_gpu_opens_again_after_the_driver_loses_it() -> Result<()> {
    with_fault("loss", "the_shared_gpu_opens_again_after_the_driver_loses_it", || {
        let x = floats(&[1.0], &Device::gpu()?);
        assert_fails((0..9).try_for_each(|_| (&x + 1)?.ready()), "device", "gpu", "was lost");
        assert_fails(x.to_bytes(), "device", "gpu", "was lost");
        assert_exact(&(floats(&[1.0], &Device::gpu()?) + 1)?, &[2]);
        Ok(())
    })
}
