//! The example's MiniLM against PyTorch's outputs. The model is downloaded the first time.

#[path = "../../../examples/minilm/hub.rs"]
mod hub;
#[path = "../../../examples/minilm/model.rs"]
mod model;
#[path = "../../../examples/minilm/tokenizer.rs"]
mod tokenizer;

use std::error::Error;

use tenrec::nn::Module;
use tenrec::{Device, io};

use crate::support::{assert_close, assert_exact, own_gpus, values};

#[test]
fn minilm_gives_pytorchs_embeddings() -> Result<(), Box<dyn Error>> {
    let path =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/networks/models.safetensors");
    for device in [Device::cpu()].into_iter().chain(own_gpus().pop()) {
        let expected = io::load_safetensors(&path, &device)?;
        let [ids, mask, hidden, embeddings] =
            ["ids", "mask", "hidden", "embeddings"].map(|name| &expected[&format!("minilm.{name}")]);
        let tokens = tokenizer::Tokenizer::load(&hub::fetch("tokenizer.json")?)?
            .encode("The tenrec looks for ínsects after dark.");
        assert_exact(&ids.select(0, 1)?, &tokens);

        let mut model = model::MiniLm::load(&hub::fetch("model.safetensors")?, &device)?;
        assert_close(&model.embed(ids, mask)?, &values(embeddings)?, 1e-5);
        let before = device.stats();
        let vectors = model.forward(ids, mask)?;
        let kernels = device.stats().kernels - before.kernels;
        assert_close(&vectors.select(0, 0)?, &values(hidden)?, 1e-4);
        assert!(!device.is_gpu() || kernels <= 70, "{kernels} kernels");

        model.quantize(8)?;
        let cosine = (model.embed(ids, mask)? * embeddings)?.sum(1)?.min()?.item::<f32>()?;
        println!("on the {device}: {kernels} kernels, and a cosine of {cosine} with int8 weights");
        assert!(cosine >= 0.99);
    }
    Ok(())
}
