//! Linear algebra.

mod accuracy;
mod answers;
mod faults;
mod gradients;
mod samples;
