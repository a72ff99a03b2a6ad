//! What sharing memory with workers asks of the bindings.
//!
//! Workers only run parts of CPU kernels, on plain memory. Every tensor and every JavaScript value stays on
//! the thread that loaded the module, which is what makes the promises below true.

use wasm_bindgen::prelude::*;

use crate::cpu::workers;
use crate::gpu;

/// Lets a JavaScript value go where the crate asks for `Send` and `Sync`.
pub(super) struct Local<T>(T);

impl<T> Local<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }

    pub fn get(&self) -> &T {
        &self.0
    }
}

macro_rules! stays_on_its_thread {
    ($($(<$generic:ident>)? for $type:ty),*) => {$(
        // SAFETY: no other thread ever reaches it.
        unsafe impl$(<$generic>)? Send for $type {}
        // SAFETY: no other thread ever reaches it.
        unsafe impl$(<$generic>)? Sync for $type {}
    )*};
}

stays_on_its_thread!(<T> for Local<T>, for crate::Tensor, for gpu::Gpu, for gpu::Buffer, for gpu::Program, for gpu::Readback, for gpu::Watch);

/// Sets how many threads the CPU lane uses, its caller included.
#[wasm_bindgen(js_name = setThreads)]
pub fn set_threads(count: usize) {
    workers::set_threads(count);
}

/// What a worker runs. It only ends by a trap.
#[wasm_bindgen]
pub fn serve() {
    workers::serve()
}

/// What a worker runs after a trap.
#[wasm_bindgen(js_name = abandonRound)]
pub fn abandon_round() {
    workers::abandon_round();
}
