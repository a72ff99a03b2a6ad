//! Ranks sentences by how near their meaning is to the first one's, with all-MiniLM-L6-v2.
//!
//! ```sh
//! cargo run --release --example minilm -- "a query" "a sentence" "another"
//! ```
//!
//! It downloads the model with `curl`, unless `MINILM` names a folder with `model.safetensors` and `tokenizer.json`.

mod hub;
mod model;
mod tokenizer;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use model::MiniLm;
use tenrec::{Device, Tensor};
use tokenizer::Tokenizer;

const SAMPLES: [&str; 4] = [
    "A small mammal hunts at night.",
    "The tenrec looks for insects after dark.",
    "Interest rates rose again.",
    "She fixed the bicycle.",
];

fn run() -> Result<(), Box<dyn Error>> {
    let mut sentences: Vec<String> = std::env::args().skip(1).collect();
    if sentences.len() < 2 {
        sentences.extend(SAMPLES.map(String::from));
    }
    let file = |name| {
        std::env::var_os("MINILM")
            .map_or_else(|| hub::fetch(name), |folder| Ok(PathBuf::from(folder).join(name)))
    };
    let (device, path) = (Device::auto()?, file("tokenizer.json")?);
    let model = MiniLm::load(&file("model.safetensors")?, &device)?;
    let tokenizer =
        Tokenizer::load(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;

    // Rows are padded with token 0.
    let rows: Vec<_> = sentences.iter().map(|sentence| tokenizer.encode(sentence)).collect();
    let length = rows.iter().map(Vec::len).max().unwrap_or(0);
    let padded: Vec<i32> =
        rows.into_iter().flat_map(|row| row.into_iter().chain(std::iter::repeat(0)).take(length)).collect();
    let ids = Tensor::from_slice(&padded, [sentences.len(), length], &device)?;
    let embeddings = model.embed(&ids, &ids.ne(0)?)?;
    let mut ranked: Vec<_> =
        embeddings.matmul(&embeddings.select(0, 0)?)?.to_vec::<f32>()?.into_iter().zip(sentences).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (cosine, sentence) in ranked {
        println!("{cosine:6.3}  {sentence}");
    }
    Ok(())
}

fn main() -> ExitCode {
    // Returning the error from `main` would print its debug form.
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
