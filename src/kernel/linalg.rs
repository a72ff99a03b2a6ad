//! What a lane is asked for by `tenrec::linalg`.

#[derive(Clone, Debug)]
pub(crate) enum Linalg {}

impl Linalg {
    pub fn name(&self) -> &'static str {
        match *self {}
    }
}
