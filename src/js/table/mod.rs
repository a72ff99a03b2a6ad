//! Every operation that JavaScript can call, a line each.

mod arrange;
mod create;
mod elementwise;
mod reduce;
mod tensor;
mod training;

use super::declare::Entry;

const SECTIONS: [&[Entry]; 6] = [
    tensor::ENTRIES,
    create::ENTRIES,
    elementwise::ENTRIES,
    reduce::ENTRIES,
    arrange::ENTRIES,
    training::ENTRIES,
];

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.into_iter().flatten()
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
