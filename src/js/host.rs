//! Entries that need more than one call: typed arrays, callbacks, and moves between devices.

use js_sys::{Function, Uint8Array};
use wasm_bindgen::prelude::*;

use super::args::{FromArg, required};
use super::output::{IntoJs, Later, later, rethrow};
use super::{runtime, stack};
use crate::error::{Result, ensure, error};
use crate::{Create, DType, Device, Index, Scalar, Tensor};

/// A tensor from the bytes of elements of `source`, converted on the host if another dtype is asked for.
/// `extremes` are the least and greatest of numbers that were written out, which must fit.
pub(super) fn from_bytes(
    bytes: &Uint8Array,
    source: DType,
    shape: &[usize],
    extremes: &[Scalar],
    options: Create,
) -> Result<Tensor> {
    const OP: &str = "tensor";
    Tensor::check_bytes(OP, bytes.length() as usize, shape, source)?;
    options.build(OP, shape, source, |dtype, device| {
        let keeps = dtype.is_complex() || !source.is_complex();
        ensure!(keeps, DType, OP, "complex numbers do not fit in {dtype}");
        for extreme in extremes {
            ensure!(extreme.fits(dtype), Argument, OP, "{extreme} does not fit in {dtype}");
        }
        let cpu = Device::cpu();
        let tensor =
            Tensor::from_host(OP, shape, source, if dtype == source { device } else { &cpu }, |target| {
                bytes.copy_to(target);
                Ok(())
            })?;
        let tensor = tensor.to(dtype)?;
        if tensor.device() == device {
            tensor.compute().map(|()| tensor)
        } else {
            Tensor::from_bytes(&tensor.snapshot().read_on_cpu()?, shape, dtype, device)
        }
    })
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Uint8Array)]
    type Copied;

    #[wasm_bindgen(constructor, catch, js_class = "Uint8Array")]
    fn new(bytes: &[u8]) -> Result<Copied, JsValue>;
}

/// A copy in JavaScript's memory, which can run out too.
pub(super) fn copied(bytes: &[u8]) -> Result<Uint8Array> {
    let refused = |_| error!(OutOfMemory, "read", "no room for an array of {} bytes", bytes.len());
    Copied::new(bytes).map(JsCast::unchecked_into).map_err(refused)
}

pub(super) fn bytes(tensor: &Tensor) -> Result<Later<Uint8Array>> {
    later(tensor.read(Ok(()), copied))
}

/// On the CPU there is nothing to wait for, and JavaScript makes the promise more cheaply.
pub(super) fn ready(tensor: &Tensor) -> Result<JsValue> {
    if tensor.device().is_gpu() {
        later(tensor.ready_async()).map(IntoJs::into_js)
    } else {
        tensor.compute().map(IntoJs::into_js)
    }
}

/// Opens the GPU first if need be.
pub(super) fn to_device(tensor: &Tensor, name: &str) -> Result<Later<Tensor>> {
    match runtime::device(name) {
        Err(_) if name == "gpu" => {
            let tensor = tensor.frozen();
            later(async move { tensor.to_device_async(&runtime::open("gpu".into(), false).await?.0).await })
        }
        device => later(tensor.to_device_async(&device?)),
    }
}

/// A promise if there is a mask, and otherwise the tensor.
pub(super) fn get(tensor: &Tensor, indices: Vec<Index>) -> Result<JsValue> {
    match indices.iter().any(|index| matches!(index, Index::Tensor(mask) if mask.dtype() == DType::Bool)) {
        true => later(tensor.get_async(indices)).map(IntoJs::into_js),
        false => tensor.get(indices).map(IntoJs::into_js),
    }
}

/// The values alone, or with what else was asked for.
pub(super) fn unique(tensor: &Tensor, inverse: bool, counts: bool) -> Result<Later<JsValue>> {
    let found = tensor.unique_async(inverse, counts);
    later(async {
        Ok(match found.await? {
            crate::Unique { values, inverse: None, counts: None } => values.into_js(),
            found => [Some(found.values), found.inverse, found.counts]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .into_js(),
        })
    })
}

/// Calls a function that pushes its result as an argument.
pub(super) fn call_back<T: for<'a> FromArg<'a>>(function: &Function, tensors: &[Tensor]) -> Result<T> {
    function.call1(&JsValue::UNDEFINED, &tensors.to_vec().into_js()).map_err(rethrow)?;
    stack::with_args(|args| required(args, 0, "the function's result"))
}
