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

use super::declare::{Call, Description, Entry};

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

const LEN: usize = {
    let (mut len, mut section) = (0, 0);
    while section < SECTIONS.len() {
        (len, section) = (len + SECTIONS[section].len(), section + 1);
    }
    len
};

/// Both halves of the entries, parted at compile time so that a module only holds the one that it uses.
#[expect(clippy::large_const_arrays, reason = "a static would keep both halves")]
const HALVES: ([Call; LEN], [Description; LEN]) = {
    let (mut calls, mut descriptions) = ([SECTIONS[0][0].0; LEN], [SECTIONS[0][0].1; LEN]);
    let (mut index, mut sections) = (0, SECTIONS);
    while let [section, later @ ..] = sections {
        let mut entries = *section;
        while let [entry, rest @ ..] = entries {
            (calls[index], descriptions[index]) = *entry;
            (index, entries) = (index + 1, rest);
        }
        sections = later;
    }
    (calls, descriptions)
};

/// The build compiles a module of its own to read the descriptions from, which needs no calls.
pub(super) const CALLS: &[Call] = if cfg!(tenrec_table) { &[] } else { &{ HALVES.0 } };
pub(super) const DESCRIPTIONS: &[Description] = &{ HALVES.1 };
