//! Each routine against plain loops, at sizes that reach all of its paths on both lanes.

mod copy;
mod fold;
mod matmul;
mod scatter;
mod sort;
