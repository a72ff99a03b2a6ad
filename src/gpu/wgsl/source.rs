//! Takes the files of `shaders/` into the program, without their comments and indentation.

/// Copies what is kept of `text` to as much of `kept` as there is, and gives its whole length.
pub(in crate::gpu) const fn strip(text: &[u8], kept: &mut [u8]) -> usize {
    let (mut read, mut len, mut in_comment, mut line_is_empty) = (0, 0, false, true);
    while read < text.len() {
        let byte = text[read];
        read += 1;
        in_comment =
            byte != b'\n' && (in_comment || (byte == b'/' && read < text.len() && text[read] == b'/'));
        if !(in_comment || (line_is_empty && byte.is_ascii_whitespace())) {
            if len < kept.len() {
                kept[len] = byte;
            }
            (len, line_is_empty) = (len + 1, byte == b'\n');
        }
    }
    len
}

/// The code in the file of this name.
macro_rules! source {
    ($name:expr) => {
        const {
            use $crate::gpu::wgsl::source::strip;
            const TEXT: &[u8] =
                include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl"));
            const KEPT: &[u8] = &{
                let mut kept = [0; strip(TEXT, &mut [])];
                strip(TEXT, &mut kept);
                kept
            };
            match std::str::from_utf8(KEPT) {
                Ok(code) => code,
                Err(_) => panic!("a shader is not UTF-8"),
            }
        }
    };
}

pub(in crate::gpu) use source;
