//! Stands for the GPU lane when its feature is left out. No GPU can be opened, so the rest is never called.

mod doubt;

use std::convert::Infallible;
use std::future::Ready;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use doubt::{ANSWERS_LATE, Doubts, Standing};

use crate::error::{Result, error};
use crate::kernel::{Kernel, Product, Routine};
use crate::memory::{Stats, Usage};
use crate::{AdapterInfo, DType, GpuOptions, KernelProfile};

pub(crate) struct Gpu {
    pub info: AdapterInfo,
    pub usage: Usage,
    never: Infallible,
}

#[derive(Clone)]
pub(crate) struct Readback {
    never: Infallible,
}

pub(crate) struct Buffer {
    never: Infallible,
}

#[derive(Clone)]
pub(crate) struct Program(Infallible);

macro_rules! impossible {
    ($type:ty { $($name:ident($($argument:ty),*) -> $result:ty;)* }) => {
        impl $type {$(
            pub fn $name(&self $(, _: $argument)*) -> $result {
                match self.never {}
            }
        )*}
    };
}

impossible!(Gpu {
    suits(GpuOptions) -> Result<()>;
    check_size(usize, usize) -> Result<usize>;
    check_product(&Product) -> Result<()>;
    allocate(usize, usize) -> Result<Buffer>;
    upload(&[u8]) -> Result<Buffer>;
    run(&Kernel, &[&Buffer], &[&Buffer], &[&mut Buffer]) -> Result<()>;
    compile_custom(&str, &[DType]) -> Ready<Result<Program>>;
    run_custom(&Program, &[&Buffer], [usize; 3]) -> Result<()>;
    read(&Buffer, Range<usize>) -> Result<Readback>;
    standing(&Buffer) -> Standing;
    overall_standing() -> Standing;
    doubts(&Buffer) -> Doubts;
    guard(bool) -> ();
    check() -> Result<()>;
    destroy() -> ();
    set_memory_limit(u64) -> ();
    finish() -> Ready<Result<()>>;
    drain() -> Ready<Result<()>>;
    stats() -> Stats;
    empty_cache() -> ();
    start_profile() -> ();
    stop_profile() -> Ready<Result<Vec<KernelProfile>>>;
});

impossible!(Buffer {
    is_paged() -> bool;
    salvage(&Doubts) -> Buffer;
});

impossible!(Readback {
    peek() -> Option<Result<&[u8]>>;
    bytes() -> Ready<Result<&[u8]>>;
});

impl Gpu {
    pub async fn open(_: GpuOptions) -> Result<Arc<Self>> {
        Err(error!(Device, "gpu", "tenrec was built without its gpu feature"))
    }

    pub fn reserved_bindings(_: &Routine) -> usize {
        0
    }
}
