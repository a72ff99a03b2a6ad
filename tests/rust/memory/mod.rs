//! Memory that runs out, memory over a long run, and how work grows with size.

mod exhaustion;
mod growth;
mod soak;
