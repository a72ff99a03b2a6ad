//! Fourier transforms.

use crate::js::declare::entries;

entries! {}
