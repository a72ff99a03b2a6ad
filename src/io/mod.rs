//! Files of tensors: safetensors, NumPy's `.npy` and `.npz`, and checkpoints.
//!
//! Loading streams a few megabytes at a time, so the host never holds a whole file. Saving to a path replaces
//! the file only once the new one is complete.
//!
//! ```
//! use tenrec::{DType, Device, Tensor, io};
//!
//! let tensors = io::Tensors::from([("weight".into(), Tensor::ones([2, 3], ())?)]);
//! let mut bytes = Vec::new();
//! io::save_safetensors(&tensors, &mut bytes, None)?; // Or a path.
//! let loaded = io::load_safetensors(&bytes, (DType::Float16, &Device::auto()?))?;
//! assert_eq!(loaded["weight"].dtype(), DType::Float16);
//! # Ok::<(), tenrec::Error>(())
//! ```

pub(crate) mod checkpoint;
#[cfg(not(target_family = "wasm"))]
mod disk;
mod mistakes;
mod npy;
mod npz;
mod reader;
mod safetensors;
mod source;
mod target;

use std::collections::BTreeMap;

pub use checkpoint::Checkpoint;
pub use reader::{Load, Progress};
pub use source::Source;
pub use target::Target;
#[cfg(all(feature = "js", target_family = "wasm"))]
pub(crate) use {source::Feed, target::Sink};

use crate::{Result, Tensor};
use reader::Reader;

pub use crate::Tensors;

/// The text that a safetensors file can hold beside its tensors.
pub type Metadata = BTreeMap<String, String>;

pub(crate) type Pending<'a, T> = std::pin::Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

/// The most bytes of a tensor that pass through the host at once.
const PIECE: usize = 4 << 20;

/// Declares the blocking twins of async functions. A browser cannot block, so they are native only.
macro_rules! blocking {
    ($($(#[$doc:meta])* $name:ident = $async:ident($($param:ident: $type:ty),*) -> $output:ty;)*) => {$(
        $(#[$doc])*
        #[cfg(not(target_family = "wasm"))]
        pub fn $name<'a>($($param: $type),*) -> Result<$output> {
            pollster::block_on($async($($param),*))
        }
    )*};
}

blocking! {
    /// The tensors of a safetensors file, or of all the shards that an index lists.
    load_safetensors = load_safetensors_async(source: impl Into<Source<'a>>, options: impl Into<Load<'a>>) -> Tensors;
    /// The metadata of a safetensors file. Only the header is read.
    load_metadata = load_metadata_async(source: impl Into<Source<'a>>) -> Metadata;
    /// The array of an `.npy` file.
    load_npy = load_npy_async(source: impl Into<Source<'a>>, options: impl Into<Load<'a>>) -> Tensor;
    /// The arrays of an `.npz` file, which may be compressed.
    load_npz = load_npz_async(source: impl Into<Source<'a>>, options: impl Into<Load<'a>>) -> Tensors;
    /// Writes a safetensors file.
    save_safetensors = save_safetensors_async(tensors: &Tensors, target: impl Into<Target<'a>>, metadata: Option<&Metadata>) -> ();
    /// Writes an `.npy` file.
    save_npy = save_npy_async(tensor: &Tensor, target: impl Into<Target<'a>>) -> ();
    /// Writes an uncompressed `.npz` file.
    save_npz = save_npz_async(tensors: &Tensors, target: impl Into<Target<'a>>) -> ();
}

/// [`load_safetensors`] without waiting for a GPU.
pub async fn load_safetensors_async<'a>(
    source: impl Into<Source<'a>>,
    options: impl Into<Load<'a>>,
) -> Result<Tensors> {
    Reader::run("load_safetensors", source.into(), options.into(), safetensors::load).await
}

/// [`load_metadata`] as a future.
pub async fn load_metadata_async<'a>(source: impl Into<Source<'a>>) -> Result<Metadata> {
    Reader::run("load_metadata", source.into(), Load::default(), safetensors::metadata).await
}

/// [`load_npy`] without waiting for a GPU.
pub async fn load_npy_async<'a>(
    source: impl Into<Source<'a>>,
    options: impl Into<Load<'a>>,
) -> Result<Tensor> {
    Reader::run("load_npy", source.into(), options.into(), npy::load).await
}

/// [`load_npz`] without waiting for a GPU.
pub async fn load_npz_async<'a>(
    source: impl Into<Source<'a>>,
    options: impl Into<Load<'a>>,
) -> Result<Tensors> {
    Reader::run("load_npz", source.into(), options.into(), npz::load).await
}

/// [`save_safetensors`] without waiting for a GPU. It saves the elements as they are at this call.
pub fn save_safetensors_async<'a, T: Into<Target<'a>>>(
    tensors: &Tensors,
    target: T,
    metadata: Option<&Metadata>,
) -> impl Future<Output = Result<()>> + use<'a, T> {
    let (tensors, metadata) = (snapshots(tensors), metadata.and_then(safetensors::metadata_field));
    target
        .into()
        .fill("save_safetensors", async move |sink| safetensors::save(&tensors, metadata, sink).await)
}

/// [`save_npy`] without waiting for a GPU. It saves the elements as they are at this call.
pub fn save_npy_async<'a, T: Into<Target<'a>>>(
    tensor: &Tensor,
    target: T,
) -> impl Future<Output = Result<()>> + use<'a, T> {
    let tensor = Tensor::new(tensor.snapshot());
    target.into().fill("save_npy", async move |sink| npy::save(&tensor, sink).await)
}

/// [`save_npz`] without waiting for a GPU. It saves the elements as they are at this call.
pub fn save_npz_async<'a, T: Into<Target<'a>>>(
    tensors: &Tensors,
    target: T,
) -> impl Future<Output = Result<()>> + use<'a, T> {
    let tensors = snapshots(tensors);
    target.into().fill("save_npz", async move |sink| npz::save(&tensors, sink).await)
}

/// The tensors as they are now, whatever is written to them later. Nothing is copied.
fn snapshots(tensors: &Tensors) -> Tensors {
    let mut snapshots = Tensors::new();
    for (name, tensor) in tensors {
        snapshots.insert(name.clone(), Tensor::new(tensor.snapshot()));
    }
    snapshots
}
