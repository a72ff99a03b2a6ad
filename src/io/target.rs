//! Where bytes are saved to.

use std::io::Write;
#[cfg(not(target_family = "wasm"))]
use std::path::{Path, PathBuf};

use super::source::{file_error, from_paths};
use super::{PIECE, Pending};
use crate::Result;
use crate::Tensor;
use crate::cpu::reserve;
use crate::layout::Layout;

/// Takes the bytes of one file, in order.
pub(crate) trait Sink {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()>;

    /// Called once all is written, and not after a failure.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

impl dyn Sink + '_ {
    /// Writes a tensor's elements in row-major order, a piece at a time.
    pub(super) async fn write_elements(&mut self, tensor: &Tensor) -> Result<()> {
        let view = tensor.snapshot();
        let view = if view.layout.is_contiguous() { view } else { view.packed(None)? };
        let (len, step) = (tensor.numel(), 4 * PIECE / tensor.dtype().size());
        let flat = Layout { offset: view.layout.offset, ..Layout::contiguous(&[len]) };
        for start in (0..len).step_by(step) {
            let piece = view.with_layout(flat.slice(0, start, step.min(len - start), 1));
            self.write(&piece.read().await?).await?;
        }
        Ok(())
    }
}

/// A file to save. A path converts to it, and so does a `&mut Vec<u8>`, which is appended to.
pub struct Target<'a>(pub(crate) Box<dyn Sink + 'a>);

impl<'a> Target<'a> {
    /// A stream, which is flushed at the end.
    pub fn writer(writer: impl Write + 'a) -> Self {
        Self(Box::new(Stream(writer)))
    }

    pub(super) async fn fill(
        mut self,
        op: &'static str,
        write: impl AsyncFnOnce(&mut dyn Sink) -> Result<()>,
    ) -> Result<()> {
        let written = write(&mut *self.0).await;
        written.and_then(|()| self.0.finish()).map_err(|error| error.during(op))
    }
}

impl<'a> From<&'a mut Vec<u8>> for Target<'a> {
    fn from(bytes: &'a mut Vec<u8>) -> Self {
        Self(Box::new(bytes))
    }
}

impl Sink for &mut Vec<u8> {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()> {
        Box::pin(async {
            reserve(self, bytes.len())?;
            self.extend_from_slice(bytes);
            Ok(())
        })
    }
}

struct Stream<W>(W);

impl<W: Write> Sink for Stream<W> {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()> {
        Box::pin(async { self.0.write_all(bytes).map_err(file_error) })
    }

    fn finish(&mut self) -> Result<()> {
        self.0.flush().map_err(file_error)
    }
}

#[cfg(not(target_family = "wasm"))]
mod disk {
    use std::fs::{self, File};
    use std::hash::{BuildHasher, RandomState};
    use std::io::{Result, Write};
    use std::path::{Path, PathBuf};

    /// Writes beside a path, and renames the finished file over it.
    pub struct Replacement {
        path: PathBuf,
        draft: Option<PathBuf>,
        file: Option<File>,
    }

    impl Replacement {
        pub fn new(path: &Path) -> Self {
            // A link stays one, and the file that it leads to is replaced.
            Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.into()), draft: None, file: None }
        }

        fn file(&mut self) -> Result<&mut File> {
            let file = match (self.file.take(), fs::metadata(&self.path)) {
                (Some(file), _) => file,
                // A device or a pipe is written to, and never replaced.
                (None, Ok(old)) if !old.is_file() => File::create(&self.path)?,
                (None, old) => {
                    let draft =
                        self.path.with_file_name(format!(".{:x}.tmp", RandomState::new().hash_one(())));
                    let file = File::create_new(&draft)?;
                    self.draft = Some(draft);
                    old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
                    file
                }
            };
            Ok(self.file.insert(file))
        }

        fn replace(&mut self) -> Result<()> {
            if let (Some(file), Some(draft)) = (self.file.take(), &self.draft) {
                file.sync_all()?;
                drop(file);
                fs::rename(draft, &self.path)?;
                self.draft = None;
            }
            Ok(())
        }

        fn blame(&self, outcome: Result<()>) -> Result<()> {
            outcome.map_err(|cause| std::io::Error::other(format!("{}: {cause}", self.path.display())))
        }
    }

    impl Write for Replacement {
        fn write(&mut self, bytes: &[u8]) -> Result<usize> {
            let outcome = self.file().and_then(|file| file.write_all(bytes));
            self.blame(outcome).map(|()| bytes.len())
        }

        fn flush(&mut self) -> Result<()> {
            let outcome = self.replace();
            self.blame(outcome)
        }
    }

    impl Drop for Replacement {
        fn drop(&mut self) {
            self.file = None;
            if let Some(draft) = &self.draft {
                // The failure that left it behind is the one to report.
                let _ = fs::remove_file(draft);
            }
        }
    }
}

from_paths!(Target, |path| Self::writer(disk::Replacement::new(path)));
