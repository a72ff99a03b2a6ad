//! Devices, immutable values, and the fusion of pending work into kernels.
//!
//! Nothing here checks a user's arguments: shapes, dtypes and devices are known to fit.

mod device;
mod direct;
mod fault;
mod foreign;
mod fuse;
mod lane;
mod open;
mod pending;
mod profile;
mod read;
mod routines;
mod undo;
mod value;
mod write;

pub use device::{Device, DeviceInfo};
pub(crate) use fuse::compute;
pub(crate) use value::{Value, View};
pub(crate) use write::Cell;
