//! Files. Python wrote those in `tests/fixtures/files/`, with `make.py`.

mod damage;
mod formats;

use std::path::PathBuf;

pub fn fixture(name: &str) -> PathBuf {
    PathBuf::from("tests/fixtures/files").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).expect("the fixture is there")
}
