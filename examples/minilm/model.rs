//! all-MiniLM-L6-v2: a BERT encoder whose mean output is a sentence's embedding.

use std::path::Path;

use tenrec::nn::functional::{self as F, Approximate, AttentionOptions, Normalize};
use tenrec::nn::{self, Embedding, Layer, LayerNorm, Linear, Module, Normalization};
use tenrec::{Device, Result, Tensor, io};

const VOCABULARY: usize = 30522;
const POSITIONS: usize = 512;
const WIDTH: usize = 384;
const INNER: usize = 1536;
const HEADS: usize = 12;
const LAYERS: usize = 6;

fn norm(device: &Device) -> Result<LayerNorm> {
    LayerNorm::new([WIDTH], Normalization { eps: 1e-12, ..Normalization::default() }, device)
}

struct Output {
    dense: Linear,
    norm: LayerNorm,
}

nn::module!(Output { dense, norm = "LayerNorm" });

impl Output {
    fn new(inputs: usize, device: &Device) -> Result<Self> {
        Ok(Self { dense: Linear::new(inputs, WIDTH, true, device)?, norm: norm(device)? })
    }

    fn forward(&self, x: &Tensor, residual: &Tensor) -> Result<Tensor> {
        let sum = (self.dense.forward(x)? + residual)?;
        self.norm.forward(&sum)
    }
}

struct Block {
    query: Linear,
    key: Linear,
    value: Linear,
    merge: Output,
    widen: Linear,
    output: Output,
}

nn::module!(Block {
    query = "attention.self.query",
    key = "attention.self.key",
    value = "attention.self.value",
    merge = "attention.output",
    widen = "intermediate.dense",
    output,
});

impl Block {
    fn new(device: &Device) -> Result<Self> {
        let linear = |outputs| Linear::new(WIDTH, outputs, true, device);
        Ok(Self {
            query: linear(WIDTH)?,
            key: linear(WIDTH)?,
            value: linear(WIDTH)?,
            merge: Output::new(WIDTH, device)?,
            widen: linear(INNER)?,
            output: Output::new(INNER, device)?,
        })
    }

    fn forward(&self, x: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let split = [x.shape()[0], x.shape()[1], HEADS, WIDTH / HEADS];
        let heads = |layer: &Linear| layer.forward(x)?.view(split)?.transpose(1, 2);
        let options = AttentionOptions { attn_mask: Some(mask.clone()), ..AttentionOptions::default() };
        let attended = F::scaled_dot_product_attention(
            &heads(&self.query)?,
            &heads(&self.key)?,
            &heads(&self.value)?,
            options,
        )?;
        let merged = self.merge.forward(&attended.transpose(1, 2)?.reshape(x.shape())?, x)?;
        let widened = F::gelu(&self.widen.forward(&merged)?, Approximate::None)?;
        self.output.forward(&widened, &merged)
    }
}

pub struct MiniLm {
    words: Embedding,
    positions: Embedding,
    token_types: Embedding,
    norm: LayerNorm,
    blocks: Vec<Block>,
}

nn::module!(MiniLm {
    words = "embeddings.word_embeddings",
    positions = "embeddings.position_embeddings",
    token_types = "embeddings.token_type_embeddings",
    norm = "embeddings.LayerNorm",
    blocks = "encoder.layer",
});

impl MiniLm {
    /// The model with its published weights, ready for inference.
    pub fn load(path: &Path, device: &Device) -> Result<Self> {
        let table = |rows| Embedding::new(rows, WIDTH, None, device);
        let model = Self {
            words: table(VOCABULARY)?,
            positions: table(POSITIONS)?,
            token_types: table(2)?,
            norm: norm(device)?,
            blocks: (0..LAYERS).map(|_| Block::new(device)).collect::<Result<_>>()?,
        };
        let mut weights = io::load_safetensors(path, device)?;
        weights.retain(|name, _| !name.starts_with("pooler") && !name.ends_with("position_ids"));
        model.load_state_dict(&weights)?;
        model.requires_grad_(false)?;
        Ok(model)
    }

    /// A vector for each token. `mask` is true for those that are not padding.
    pub fn forward(&self, ids: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let positions = self.positions.weight.narrow(0, 0, ids.size(1)?)?;
        let embedded = (self.words.forward(ids)? + self.token_types.weight.select(0, 0)? + positions)?;
        let keys = mask.unsqueeze(1)?.unsqueeze(1)?;
        self.blocks.iter().try_fold(self.norm.forward(&embedded)?, |x, block| block.forward(&x, &keys))
    }

    /// A vector of length one for each row of `ids`.
    pub fn embed(&self, ids: &Tensor, mask: &Tensor) -> Result<Tensor> {
        F::normalize(&(self.forward(ids, mask)? * mask.unsqueeze(-1))?.sum(1)?, Normalize::default())
    }
}
