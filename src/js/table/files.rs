//! Files. `js/io.ts` gives these entries their public form.

mod streams;

use js_sys::Function;
use wasm_bindgen::JsValue;

use crate::io::checkpoint::{self, Contents, States};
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

fn states(parts: Vec<&str>, names: Vec<Vec<&str>>, values: Vec<Vec<Tensor>>) -> States {
    let states = names.into_iter().zip(values).map(|(names, values)| tensors(names, values));
    parts.into_iter().map(String::from).zip(states).collect()
}

impl IntoJs for Contents {
    fn typescript() -> String {
        "[[string, Tensor][][], Tensor, [string, string][]]".into()
    }

    fn into_js(self) -> JsValue {
        vec![self.states.into_js(), self.generator.into_js(), self.metadata.into_js()].into_js()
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
    #[internal] save_checkpoint(write: &Function, parts: Vec<&str>, names: Vec<Vec<&str>>, values: Vec<Vec<Tensor>>, keys: Vec<&str>, texts: Vec<&str>) => later(checkpoint::write(Ok(states(parts, names, values)), target(write), metadata(keys, texts)));
    #[internal] load_checkpoint(feed: &Function, report: &Function, parts: Vec<&str>, names: Vec<Vec<&str>>, values: Vec<Vec<Tensor>>) => later(checkpoint::read(states(parts, names, values), source(feed), options(report, None, None)));
}
