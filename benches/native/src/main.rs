//! The Rust libraries' side of the benchmark: answers the requests of `host.ts`, one line of JSON each,
//! with the library named on the command line.

mod case;
mod networks;
mod libraries {
    pub mod burn;
    pub mod candle;
    pub mod tenrec;
}

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

use crate::case::{Case, Row};

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "lowercase")]
enum Request {
    Prepare(Row),
    Time { calls: usize },
    Read { path: PathBuf },
}

fn main() -> Result<()> {
    let prepare = match env::args().nth(1).as_deref() {
        Some("burn") => libraries::burn::prepare,
        Some("candle") => libraries::candle::prepare,
        Some("tenrec") => libraries::tenrec::prepare,
        _ => bail!("usage: tenrec-bench burn|candle|tenrec"),
    };
    let mut case: Option<Box<dyn Case>> = None;
    harness::serve(|request| {
        Ok(match request {
            Request::Prepare(row) => {
                // The last row's memory is freed first.
                case = None;
                case = prepare(&row)?;
                json!(case.is_some())
            }
            Request::Time { calls } => json!(case.as_mut().context("no row is prepared")?.time(calls)?),
            Request::Read { path } => {
                let values = case.as_mut().context("no row is prepared")?.read()?;
                fs::write(path, bytemuck::cast_slice(&values))?;
                json!(null)
            }
        })
    })
}
