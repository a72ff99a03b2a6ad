//! Linear algebra.

use crate::js::declare::entries;

entries! {}
