//! Files.

use crate::js::declare::entries;

entries! {}
