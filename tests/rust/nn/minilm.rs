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

use crate::support::{assert_close, assert_exact, cost, own_gpus, values};

#[test]
fn minilm_gives_pytorchs_embeddings() -> Result<(), Box<dyn Error>> {
    let path = "tests/fixtures/networks/models.safetensors";
    for device in [Device::cpu()].into_iter().chain(own_gpus().pop()) {
        let expected = io::load_safetensors(path, &device)?;
        let [ids, mask, hidden, embeddings] =
            ["ids", "mask", "hidden", "embeddings"].map(|name| &expected[&format!("minilm.{name}")]);
        let tokens = tokenizer::Tokenizer::load(&hub::fetch("tokenizer.json")?)?
            .encode("The tenrec looks for ínsects after dark.");
        assert_exact(&ids.select(0, 1)?, &tokens);

        let mut model = model::MiniLm::load(&hub::fetch("model.safetensors")?, &device)?;
        assert_close(&model.embed(ids, mask)?, &values(embeddings)?, 1e-5);
        assert_close(&model.forward(ids, mask)?.select(0, 0)?, &values(hidden)?, 1e-4);
        let warm = cost(&device, || model.forward(ids, mask)?.ready())?;
        let few = warm.kernels <= 70 && warm.submits <= 2 && warm.compiles == 0 && warm.buffers == 0;
        assert!(few || !device.is_gpu(), "{warm:?}");

        model.quantize(8)?;
        let cosine = (model.embed(ids, mask)? * embeddings)?.sum(1)?.min()?.item::<f32>()?;
        println!("on the {device}: {warm:?}, and a cosine of {cosine} with int8 weights");
        assert!(cosine >= 0.99);
    }
    Ok(())
}
