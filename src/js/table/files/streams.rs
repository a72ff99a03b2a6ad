//! JavaScript's sources and targets, as Rust's. `js/io/feed.ts` has the other side.

use std::ops::ControlFlow;

use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::io::{Feed, Load, Pending, Progress, Sink, Source, Target};
use crate::js::output::{IntoJs, rethrow};
use crate::js::{host, runtime};
use crate::{DType, Device, Result};

#[wasm_bindgen]
extern "C" {
    type JsFeed;

    #[wasm_bindgen(method, getter, js_name = name)]
    fn label(this: &JsFeed) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn size(this: &JsFeed) -> Option<f64>;

    #[wasm_bindgen(method, catch, js_name = read)]
    fn fetch(this: &JsFeed, offset: f64, len: usize) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, catch, js_name = sibling)]
    fn open(this: &JsFeed, name: &str) -> Result<JsValue, JsValue>;
}

/// What a call gave, or what the promise that it gave resolves to.
async fn settled(called: Result<JsValue, JsValue>) -> Result<JsValue> {
    JsFuture::from(Promise::resolve(&called.map_err(rethrow)?)).await.map_err(rethrow)
}

impl Feed for JsFeed {
    fn name(&self) -> Option<String> {
        self.label()
    }

    fn len(&self) -> Option<u64> {
        self.size().map(|size| size as u64)
    }

    fn read<'a>(&'a mut self, offset: u64, target: &'a mut [u8]) -> Pending<'a, usize> {
        Box::pin(async move {
            let bytes: Uint8Array = settled(self.fetch(offset as f64, target.len())).await?.unchecked_into();
            let len = bytes.length() as usize;
            // A detached array is empty, and throws if it is read.
            if len > 0 {
                bytes.copy_to(&mut target[..len]);
            }
            Ok(len)
        })
    }

    fn sibling<'a>(&'a self, name: &'a str) -> Pending<'a, Option<Box<dyn Feed>>> {
        Box::pin(async {
            let feed = settled(self.open(name)).await?;
            Ok(feed.is_object().then(|| Box::new(feed.unchecked_into::<Self>()) as _))
        })
    }
}

impl Sink for Function {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()> {
        Box::pin(async move {
            settled(self.call1(&JsValue::UNDEFINED, &host::copied(bytes)?.into())).await.map(drop)
        })
    }
}

/// The feed that a function gives.
pub(super) fn source(feed: &Function) -> Source<'static> {
    let feed = feed.call0(&JsValue::UNDEFINED).map_err(rethrow);
    Source(feed.map(|feed| Box::new(feed.unchecked_into::<JsFeed>()) as _))
}

pub(super) fn target(write: &Function) -> Target<'static> {
    Target(Box::new(write.clone()))
}

/// If `report` throws, that is what the load fails with.
pub(super) fn options(report: &Function, device: Option<Device>, dtype: Option<DType>) -> Load<'static> {
    let report = report.clone();
    let on_progress = move |Progress { loaded, total }| {
        let total = total.map(|total| total as f64).into_js();
        match report.call2(&JsValue::UNDEFINED, &(loaded as f64).into(), &total).map_err(rethrow) {
            Ok(_) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    };
    Load {
        device: device.or_else(|| Some(runtime::default_device())),
        dtype,
        on_progress: Some(Box::new(on_progress)),
    }
}
