//! NumPy's `.npy` format: a Python dictionary that describes one array, and then its bytes.

use serde_json::Value;

use super::mistakes::wrong_format;
use super::reader::{Reader, Stored, truncated};
use super::target::Sink;
use crate::error::{Result, ensure, error};
use crate::{DType, Tensor};

const OP: &str = "npy";
const MAGIC: &[u8] = b"\x93NUMPY";
/// Only a structured dtype could need a longer header.
const MAX_HEADER: usize = 1 << 16;

/// NumPy's code for a dtype, such as `f4`.
fn code(dtype: DType) -> Option<String> {
    let kind = dtype.name().chars().next().filter(|_| dtype != DType::BFloat16)?;
    Some(format!("{kind}{}", dtype.size()))
}

pub(super) async fn load(reader: &mut Reader<'_, '_>) -> Result<Tensor> {
    let mut bytes = Vec::new();
    // The shortest start: the magic, a version, and the header's length.
    reader.append(&mut bytes, 12).await?;
    let (start, len) = match bytes.strip_prefix(MAGIC) {
        Some(&[1, _, low, high, _, _]) => (10, u16::from_le_bytes([low, high]).into()),
        Some(&[2 | 3, _, a, b, c, d]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        Some(&[version, _, _, _, _, _]) => {
            return Err(error!(
                Format,
                OP, "the file is of format version {version}, and only 1 to 3 are known"
            ));
        }
        _ if !bytes.is_empty() && MAGIC.iter().zip(&bytes).all(|(a, b)| a == b) => {
            return Err(truncated(reader.at, 12));
        }
        _ => return Err(wrong_format(reader, bytes, "an .npy file").await),
    };
    ensure!((2..=MAX_HEADER).contains(&len), Format, OP, "the header claims an absurd {len} bytes");
    reader.append(&mut bytes, start + len - 12).await?;
    if bytes.len() < start + len {
        return Err(truncated(reader.at, (start + len) as u64));
    }

    let (stored, mut shape, fortran) = parse(&String::from_utf8_lossy(&bytes[start..]))?;
    let len = shape.iter().try_fold(stored.size() as u64, |len, &size| len.checked_mul(size));
    reader.expect(len.ok_or_else(|| error!(Format, OP, "the header claims an absurd shape, {shape:?}"))?)?;
    if fortran {
        shape.reverse();
    }
    let shape: Vec<_> = shape.into_iter().map(|size| size.try_into().unwrap_or(usize::MAX)).collect();
    let tensor = reader.tensor(stored, &shape, &reader.device()).await?;
    if !fortran {
        return Ok(tensor);
    }
    let backwards: Vec<_> = (0..shape.len()).rev().collect();
    Ok(Tensor::new(tensor.snapshot().with_layout(tensor.layout().permute(&backwards))))
}

/// The dtype, the shape, and whether the array is column-major.
fn parse(header: &str) -> Result<(Stored, Vec<u64>, bool)> {
    // These few changes make JSON of it. Python 2 ended long integers in an L.
    let mut json = header.replace(char::is_whitespace, "");
    let changes = [("'", "\""), ("(", "["), (")", "]"), ("L,", ","), ("L]", "]"), (",]", "]"), (",}", "}")];
    for (python, replacement) in changes.into_iter().chain([("True", "true"), ("False", "false")]) {
        json = json.replace(python, replacement);
    }
    let fields: Value = serde_json::from_slice(json.as_bytes()).unwrap_or_default();
    let shown: String = header.trim().chars().take(100).collect();
    let shape = fields["shape"].as_array().and_then(|sizes| sizes.iter().map(Value::as_u64).collect());
    let (Some(shape), Some(fortran)) = (shape, fields["fortran_order"].as_bool()) else {
        return Err(error!(Format, OP, "the header does not describe an array: {shown}"));
    };
    let descr = fields["descr"].as_str().unwrap_or_default();
    let wanted = descr.trim_start_matches(['<', '>', '|', '=']);
    let Some(&dtype) = DType::ALL.iter().find(|&&dtype| code(dtype).is_some_and(|code| code == wanted))
    else {
        let contents = match wanted.as_bytes().first() {
            Some(b'O') => "pickled Python objects",
            Some(b'U' | b'S') => "strings",
            Some(b'M' | b'm') => "dates or times",
            Some(b'V') | None => "structured records",
            _ => "an unsupported type of number",
        };
        return Err(error!(DType, OP, "the array holds {contents}, which no tensor can: {shown}"));
    };
    Ok((if descr.starts_with('>') { Stored::BigEndian(dtype) } else { Stored::Plain(dtype) }, shape, fortran))
}

pub(super) async fn save(tensor: &Tensor, sink: &mut dyn Sink) -> Result<()> {
    let dtype = tensor.dtype();
    let code =
        code(dtype).ok_or_else(|| error!(DType, OP, "NumPy has no {dtype}; convert it to float32 first"))?;
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let sizes: Vec<_> = tensor.shape().iter().map(usize::to_string).collect();
    let shape = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
    let mut text =
        format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}").into_bytes();
    // The elements start on a multiple of 64 bytes.
    text.resize((text.len() + 11).next_multiple_of(64) - 11, b' ');
    sink.write(&[MAGIC, &[1, 0], &(text.len() as u16 + 1).to_le_bytes(), &text, b"\n"].concat()).await?;
    sink.write_elements(tensor).await
}
