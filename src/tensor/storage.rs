//! What a tensor shares with its views: the value that a write replaces.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::engine::{Cell, Value};
use crate::slot::Slot;
use crate::{DType, Device};

/// The most elements of a value that is worth keeping after a write, to be read with no lock before one.
const TINY: usize = 256;

pub(super) struct Storage {
    pub device: Device,
    pub dtype: DType,
    pub len: usize,
    /// Its first value, if that is tiny and on the CPU. There is then no cell until a write.
    first: Option<Arc<Value>>,
    cell: Slot<Mutex<Cell>>,
}

impl Storage {
    #[inline(always)]
    pub fn new(value: Arc<Value>) -> Self {
        let (device, dtype, len) = (value.device.clone(), value.dtype, value.len);
        if len <= TINY && !device.is_gpu() && value.is_at_hand() {
            Self { device, dtype, len, first: Some(value), cell: Slot::empty() }
        } else {
            Self { device, dtype, len, first: None, cell: Slot::Full(Cell::new(value).into()) }
        }
    }

    /// Its value, if that can be borrowed.
    #[inline]
    pub fn unwritten(&self) -> Option<&Arc<Value>> {
        self.first.as_ref().filter(|_| self.cell.get().is_none())
    }

    #[inline]
    pub fn value(&self) -> Arc<Value> {
        self.unwritten().map_or_else(|| self.cell().lock().0.clone(), Arc::clone)
    }

    pub fn cell(&self) -> &Mutex<Cell> {
        self.cell.get_or_init(|| Cell::new(self.first.clone().expect("it has no cell without one")).into())
    }
}
