//! Every operation that JavaScript can call, a line each.

mod arrange;
mod complex;
mod create;
mod elementwise;
mod fft;
mod files;
mod functional;
mod gradients;
mod layers;
mod linalg;
mod optim;
mod platform;
mod reduce;
mod tensor;
mod windows;

use super::declare::Entry;

const SECTIONS: &[&[Entry]] = &[
    tensor::ENTRIES,
    create::ENTRIES,
    elementwise::ENTRIES,
    reduce::ENTRIES,
    arrange::ENTRIES,
    complex::ENTRIES,
    linalg::ENTRIES,
    fft::ENTRIES,
    gradients::ENTRIES,
    functional::ENTRIES,
    windows::ENTRIES,
    layers::ENTRIES,
    optim::ENTRIES,
    files::ENTRIES,
    platform::ENTRIES,
];

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.iter().copied().flatten()
}

/// The entry at this place in `entries`.
pub(super) fn entry(mut index: usize) -> &'static Entry {
    for section in SECTIONS {
        match section.get(index) {
            Some(entry) => return entry,
            None => index -= section.len(),
        }
    }
    unreachable!("the bindings were generated from this table")
}
