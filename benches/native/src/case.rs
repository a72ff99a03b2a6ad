//! What a library's adapter is given, and what it gives back.

use std::hint::black_box;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

/// A row of `rows.ts`.
#[derive(Deserialize)]
pub struct Row {
    pub operation: String,
    pub inputs: Vec<Input>,
    pub steps: usize,
    /// The weights, for a row that runs a published model.
    pub model: Option<PathBuf>,
}

#[derive(Deserialize)]
pub struct Input {
    pub shape: Vec<usize>,
    /// What the float32 values are to be converted to.
    pub dtype: String,
    path: PathBuf,
}

impl Input {
    pub fn values(&self) -> Result<Vec<f32>> {
        harness::read_floats(&self.path)
    }
}

/// A library's tensor.
pub trait Output {
    /// Waits until it is computed. A library that computes at the call has nothing to do.
    fn force(&self) -> Result<()> {
        Ok(())
    }

    /// The elements in row-major order, as float32.
    fn values(self) -> Result<Vec<f32>>;
}

/// A row that is set up in one library.
pub trait Case {
    /// The milliseconds that `calls` calls take, each forced and then dropped.
    fn time(&mut self, calls: usize) -> Result<f64>;

    /// The result of one more call.
    fn read(&mut self) -> Result<Vec<f32>>;
}

impl<T: Output, F: FnMut() -> Result<T>> Case for F {
    fn time(&mut self, calls: usize) -> Result<f64> {
        harness::milliseconds(calls, || black_box(self()?).force())
    }

    fn read(&mut self) -> Result<Vec<f32>> {
        self()?.values()
    }
}

/// A case, or `None` where the library lacks the operation.
pub type Prepared = Result<Option<Box<dyn Case>>>;

/// Makes a case of one call.
pub fn case<T: Output>(call: impl FnMut() -> Result<T> + 'static) -> Prepared {
    Ok(Some(Box::new(call)))
}
