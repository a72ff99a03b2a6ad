//! Names what a file is, when it is not what was asked for.

use super::reader::Reader;
use crate::error::{Error, error};

const PICKLE: &str = "a pickle, such as PyTorch's .bin, .pt and .pth files, which only Python can run; \
    convert it to safetensors there";

/// The error for a file that starts with `start` and should have been `wanted`.
pub(super) async fn wrong_format(reader: &mut Reader<'_, '_>, mut start: Vec<u8>, wanted: &str) -> Error {
    if let Err(error) = reader.append(&mut start, 256).await {
        return error;
    }
    match recognise(&start) {
        Some(actual) => error!(Format, "load", "this is not {wanted}, but {actual}"),
        None => {
            let shown = start[..start.len().min(32)].escape_ascii();
            error!(Format, "load", "this is not {wanted}: it starts with \"{shown}\"")
        }
    }
}

fn recognise(start: &[u8]) -> Option<&'static str> {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let holds = |part: &[u8]| start.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part));
    Some(match start {
        [] => "empty",
        _ if super::safetensors::begins(start) => "a safetensors file",
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => "an .npy file",
        [b'P', b'K', 3, 4, ..] if holds(b".pkl") || holds(b"/.format_version") => PICKLE,
        [b'P', b'K', 3, 4, ..] if holds(b".npy") => "an .npz file",
        [b'P', b'K', 3, 4, ..] => "a zip archive",
        [0x80, 2..=5, ..] => PICKLE,
        [0x1f, 0x8b, ..] => "compressed with gzip",
        [b'G', b'G', b'U', b'F', ..] => "a GGUF file",
        [0x89, b'H', b'D', b'F', ..] => "an HDF5 file",
        _ if text.starts_with(b"version https://git-lfs") => {
            "a Git LFS pointer to one; fetch the file itself with `git lfs pull`"
        }
        _ if text.starts_with(b"<?xml") && !holds(b"html") => "XML, such as a server's error message",
        _ if text.starts_with(b"<") && !text.contains(&0) => {
            "an HTML page, such as a server's error or sign-in page"
        }
        _ if text.starts_with(b"{") && !text.contains(&0) => "JSON",
        _ => return None,
    })
}

/// The error for a zip archive that `torch.save` wrote.
pub(super) fn pickled_archive() -> Error {
    error!(Format, "load", "this is not an .npz file, but {PICKLE}")
}
