//! What the tests share.

mod compare;
mod cost;
mod data;
mod devices;
mod heap;
mod sample;

pub use compare::{assert_close, assert_exact, assert_fails, first_difference};
pub use cost::{cost, kernel_names, warm_cost};
pub use data::{floats, integers, mask, scalars, tensor, values, written};
pub use devices::{gpus, lanes, may_flush, on_every_device, own_gpus};
pub use heap::{alone, held, with_room};
pub use sample::{Sample, eighths};

/// Pairs each expression with its text, as a function of the given parameters.
macro_rules! table {
    (|$params:pat_param| $($body:expr),+ $(,)?) => {
        &[$((stringify!($body), |#[allow(unused_variables)] $params| $body)),+]
    };
}

pub(crate) use table;
