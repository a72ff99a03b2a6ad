//! Files. `js/io.ts` gives these entries their public form.

mod streams;

use js_sys::Function;
use wasm_bindgen::JsValue;

use crate::io::{self, Metadata, Tensors};
use crate::js::declare::entries;
use crate::js::output::{IntoJs, later};
use crate::{DType, Device, Tensor};
use streams::{options, source, target};

pub(super) fn tensors(names: Vec<&str>, tensors: Vec<Tensor>) -> Tensors {
    let mut named = Tensors::new();
    names.into_iter().zip(tensors).for_each(|(name, tensor)| drop(named.insert(name.into(), tensor)));
    named
}

fn metadata(keys: Vec<&str>, texts: Vec<&str>) -> Metadata {
    let mut metadata = Metadata::new();
    keys.into_iter().zip(texts).for_each(|(key, text)| drop(metadata.insert(key.into(), text.into())));
    metadata
}

/// Pairs, since a name such as `__proto__` cannot simply be assigned to an object.
impl<T: IntoJs> IntoJs for std::collections::BTreeMap<String, T> {
    fn typescript() -> String {
        format!("[string, {}][]", T::typescript())
    }

    fn into_js(self) -> JsValue {
        self.into_iter()
            .map(|(name, item)| vec![name.into_js(), item.into_js()])
            .collect::<Vec<_>>()
            .into_js()
    }
}

entries! {
    #[internal] load_safetensors(feed: &Function, report: &Function, device: Device [?], dtype: DType [?]) => later(io::load_safetensors_async(source(feed), options(report, device, dtype)));
    #[internal] load_npy(feed: &Function, report: &Function, device: Device [?], dtype: DType [?]) => later(io::load_npy_async(source(feed), options(report, device, dtype)));
    #[internal] load_npz(feed: &Function, report: &Function, device: Device [?], dtype: DType [?]) => later(io::load_npz_async(source(feed), options(report, device, dtype)));
    #[internal] load_metadata(feed: &Function) => later(io::load_metadata_async(source(feed)));
    #[internal] save_safetensors(write: &Function, names: Vec<&str>, values: Vec<Tensor>, keys: Vec<&str>, texts: Vec<&str>) => later(io::save_safetensors_async(&tensors(names, values), target(write), Some(&metadata(keys, texts))));
    #[internal] save_npy(write: &Function, tensor: &Tensor) => later(io::save_npy_async(tensor, target(write)));
    #[internal] save_npz(write: &Function, names: Vec<&str>, values: Vec<Tensor>) => later(io::save_npz_async(&tensors(names, values), target(write)));
}
