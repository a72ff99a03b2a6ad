//! What a lane is asked for by `tenrec::fft`.

#[derive(Clone, Debug)]
pub(crate) enum Fft {}

impl Fft {
    pub fn name(&self) -> &'static str {
        match *self {}
    }
}
