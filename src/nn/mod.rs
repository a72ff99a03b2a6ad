//! The parts of neural networks.

pub mod functional;
