//! What the Rust programs share: the protocol of `child.ts`, loading and timing.

use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Answers each line of JSON on the standard input with one on the standard output.
pub fn serve<Request: DeserializeOwned>(mut answer: impl FnMut(Request) -> Result<Value>) -> Result<()> {
    for line in io::stdin().lines() {
        println!("{}", answer(serde_json::from_str(&line?)?)?);
    }
    Ok(())
}

/// The contents of a file of raw float32.
pub fn read_floats(path: &Path) -> Result<Vec<f32>> {
    Ok(bytemuck::pod_collect_to_vec(&fs::read(path)?))
}

/// The milliseconds that `calls` calls take.
pub fn milliseconds(calls: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    for _ in 0..calls {
        call()?;
    }
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}
