//! Complex numbers.

use crate::js::declare::entries;

entries! {}
