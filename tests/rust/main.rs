//! The Rust tests, as one binary so that the library is linked once.
//!
//! Most bodies run on the CPU and on two GPU configurations. With no GPU those parts are skipped with a
//! warning, unless `TENREC_DEVICE=gpu` demands one.

mod autograd;
mod complex;
mod counts;
mod custom;
mod display;
mod errors;
mod fft;
mod files;
mod float64;
mod fusion;
mod gpu;
mod gradcheck;
mod halves;
mod indexing;
mod interface;
mod kinks;
mod linalg;
mod maths;
mod memory;
mod misuse;
mod nn;
mod optim;
mod parity;
mod random;
mod routines;
mod support;
mod threads;
mod training;
