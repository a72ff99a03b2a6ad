//! Paths as sources and targets, which only native builds have.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::source::{Feed, file_error, read_some};
use super::{Pending, Source, Target};
use crate::Result;

macro_rules! from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for Source<'_> {
            fn from(path: $path) -> Self {
                Self(Disk::open(path.as_ref()).map(|feed| feed as _))
            }
        }

        impl From<$path> for Target<'_> {
            fn from(path: $path) -> Self {
                Self::writer(Replacement::new(path.as_ref()))
            }
        }
    )*};
}

from_paths!(&str, String, &String, &Path, PathBuf, &PathBuf);

/// A file that is being loaded.
struct Disk {
    path: PathBuf,
    file: File,
    /// A pipe has none.
    len: Option<u64>,
}

impl Disk {
    fn open(path: &Path) -> Result<Box<dyn Feed>> {
        let open = || {
            let file = File::open(path)?;
            let len = Some(file.metadata()?).filter(fs::Metadata::is_file).map(|about| about.len());
            Ok(Self { path: path.into(), file, len })
        };
        Ok(Box::new(open().map_err(|cause| file_error(cause).about(path.display()))?))
    }
}

impl Feed for Disk {
    fn name(&self) -> Option<String> {
        Some(self.path.display().to_string())
    }

    fn len(&self) -> Option<u64> {
        self.len
    }

    fn read<'a>(&'a mut self, offset: u64, target: &'a mut [u8]) -> Pending<'a, usize> {
        Box::pin(async move {
            if let Some(len) = self.len {
                self.file.seek(SeekFrom::Start(offset.min(len))).map_err(file_error)?;
            }
            read_some(&mut self.file, target)
        })
    }

    fn sibling<'a>(&'a self, name: &'a str) -> Pending<'a, Option<Box<dyn Feed>>> {
        Box::pin(async move { Self::open(&self.path.with_file_name(name)).map(Some) })
    }
}

/// Writes beside a path, and renames the finished file over it.
struct Replacement {
    path: PathBuf,
    draft: Option<PathBuf>,
    file: Option<File>,
}

impl Replacement {
    fn new(path: &Path) -> Self {
        // A link stays one, and the file that it leads to is replaced.
        Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.into()), draft: None, file: None }
    }

    fn file(&mut self) -> io::Result<&mut File> {
        let file = match (self.file.take(), fs::metadata(&self.path)) {
            (Some(file), _) => file,
            // A device or a pipe is written to, and never replaced.
            (None, Ok(old)) if !old.is_file() => File::create(&self.path)?,
            (None, old) => {
                let draft = self.path.with_file_name(format!(".{:x}.tmp", RandomState::new().hash_one(())));
                let file = File::create_new(&draft)?;
                self.draft = Some(draft);
                old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
                file
            }
        };
        Ok(self.file.insert(file))
    }

    fn replace(&mut self) -> io::Result<()> {
        if let (Some(file), Some(draft)) = (self.file.take(), &self.draft) {
            file.sync_all()?;
            drop(file);
            fs::rename(draft, &self.path)?;
            self.draft = None;
        }
        Ok(())
    }

    fn blame(&self, outcome: io::Result<()>) -> io::Result<()> {
        outcome.map_err(|cause| io::Error::other(format!("{}: {cause}", self.path.display())))
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.file().and_then(|file| file.write_all(bytes));
        self.blame(outcome).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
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
