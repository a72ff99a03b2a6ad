//! Where bytes are loaded from.

use std::io::Read;

use super::Pending;
use crate::error::{Error, Result, error};

/// The bytes of one file.
pub(crate) trait Feed {
    /// What errors call it, if it has a name.
    fn name(&self) -> Option<String> {
        None
    }

    /// Its length, if it can be read at any offset. Otherwise each read must follow on from the last.
    fn len(&self) -> Option<u64> {
        None
    }

    /// Fills the start of `target`, and gives the number of bytes, which is zero only at the end.
    fn read<'a>(&'a mut self, offset: u64, target: &'a mut [u8]) -> Pending<'a, usize>;

    /// Another file of the same folder, if it is in one.
    fn sibling<'a>(&'a self, _name: &'a str) -> Pending<'a, Option<Box<dyn Feed>>> {
        Box::pin(async { Ok(None) })
    }
}

/// A file to load. A path converts to it, and so does a reference to bytes.
pub struct Source<'a>(pub(crate) Result<Box<dyn Feed + 'a>>);

impl<'a> Source<'a> {
    /// A stream, such as the body of a download. An `.npz` has its table of contents at the end, so it is
    /// gathered in memory first.
    pub fn reader(reader: impl Read + 'a) -> Self {
        Self(Ok(Box::new(Stream(reader))))
    }
}

impl<'a> From<&'a [u8]> for Source<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(Ok(Box::new(bytes)))
    }
}

impl<'a> From<&'a Vec<u8>> for Source<'a> {
    fn from(bytes: &'a Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for Source<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        bytes.as_slice().into()
    }
}

impl Feed for &[u8] {
    fn len(&self) -> Option<u64> {
        Some(<[u8]>::len(self) as u64)
    }

    fn read<'a>(&'a mut self, offset: u64, target: &'a mut [u8]) -> Pending<'a, usize> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        Box::pin(std::future::ready(read_some(&mut rest.unwrap_or_default(), target)))
    }
}

struct Stream<R>(R);

impl<R: Read> Feed for Stream<R> {
    fn read<'a>(&'a mut self, _: u64, target: &'a mut [u8]) -> Pending<'a, usize> {
        Box::pin(async { read_some(&mut self.0, target) })
    }
}

pub(super) fn file_error(cause: std::io::Error) -> Error {
    error!(File, "io", "{cause}")
}

pub(super) fn read_some(reader: &mut impl Read, target: &mut [u8]) -> Result<usize> {
    loop {
        match reader.read(target) {
            Err(cause) if cause.kind() == std::io::ErrorKind::Interrupted => {}
            outcome => return outcome.map_err(file_error),
        }
    }
}
