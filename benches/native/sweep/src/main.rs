//! tenrec's side of the sweep: answers the requests of `sweep/sweep.ts`, one line of JSON each.

mod call;
mod operations;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tenrec::{DType, Device, Tensor};

use crate::operations::{Operation, operations};

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "lowercase")]
enum Request {
    Resize { rows: usize, cols: usize },
    Prepare { operation: String, inputs: Vec<Input>, compared: usize },
    Time { calls: usize },
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Input {
    path: PathBuf,
    shape: Vec<usize>,
    dtype: String,
    transposed: bool,
}

impl Input {
    fn load(&self) -> Result<Tensor> {
        let values = harness::read_floats(&self.path)?;
        let x = Tensor::from_slice(&values, &self.shape, &Device::cpu())?.to(self.dtype.parse()?)?;
        let x = if self.transposed { x.mt()?.contiguous()?.mt()? } else { x };
        x.ready()?;
        Ok(x)
    }
}

/// A `Digest` of `sweep/compare.ts`, with about `compared` elements.
fn digest(x: &Tensor, compared: usize) -> Result<Value> {
    // Computed as it is in the timing, and not fused into the cast below.
    x.ready()?;
    // Odd, so that it does not fall on the same few columns.
    let step = (x.numel() / compared) | 1;
    let sample: Vec<f32> = x.to(DType::Float32)?.to_vec()?.into_iter().step_by(step).collect();
    Ok(json!({ "shape": x.shape(), "dtype": x.dtype().to_string(), "sample": sample }))
}

fn digests(operation: &Operation, inputs: &[Tensor], compared: usize) -> Result<Value> {
    let results = operation.call.results(inputs)?;
    results.iter().map(|x| digest(x, compared.div_ceil(results.len()))).collect()
}

fn main() -> Result<()> {
    let mut table = Vec::new();
    let mut loaded: HashMap<Input, Tensor> = HashMap::new();
    let mut prepared = None;
    harness::serve(|request| match request {
        Request::Resize { rows, cols } => {
            loaded.clear();
            table = operations(rows, cols);
            Ok(table.iter().map(|operation| (operation.name, operation.inputs)).collect())
        }
        Request::Prepare { operation, inputs, compared } => {
            let at = table.iter().position(|known| known.name == operation).context("no such operation")?;
            let mut tensors = Vec::new();
            for input in inputs {
                let tensor = loaded.get(&input).cloned().map_or_else(|| input.load(), Ok)?;
                tensors.push(loaded.entry(input).or_insert(tensor).clone());
            }
            let reply = digests(&table[at], &tensors, compared);
            prepared = Some((at, tensors));
            Ok(reply.unwrap_or_else(|error| json!(error.to_string())))
        }
        Request::Time { calls } => {
            let (at, inputs) = prepared.as_ref().context("no case is prepared")?;
            Ok(json!(harness::milliseconds(calls, || Ok(table[*at].call.force(inputs)?))?))
        }
    })
}
