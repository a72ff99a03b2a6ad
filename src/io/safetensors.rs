//! The safetensors format: the length of a JSON header, that header, and the tensors' bytes with no gaps.

use serde_json::Value;

use super::mistakes::wrong_format;
use super::reader::{Reader, Stored, blame, truncated};
use super::target::Sink;
use super::{Metadata, Tensors};
use crate::DType;
use crate::cpu::ensure_room;
use crate::error::{Result, ensure, error};

const OP: &str = "safetensors";
const METADATA: &str = "__metadata__";
/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;

const DTYPES: &[(&str, Stored)] = &[
    ("BOOL", Stored::Plain(DType::Bool)),
    ("U8", Stored::Plain(DType::UInt8)),
    ("I8", Stored::Plain(DType::Int8)),
    ("U16", Stored::Plain(DType::UInt16)),
    ("I16", Stored::Plain(DType::Int16)),
    ("U32", Stored::Plain(DType::UInt32)),
    ("I32", Stored::Plain(DType::Int32)),
    ("U64", Stored::Plain(DType::UInt64)),
    ("I64", Stored::Plain(DType::Int64)),
    ("F16", Stored::Plain(DType::Float16)),
    ("BF16", Stored::Plain(DType::BFloat16)),
    ("F32", Stored::Plain(DType::Float32)),
    ("F64", Stored::Plain(DType::Float64)),
    ("C64", Stored::Plain(DType::Complex64)),
    ("F8_E4M3", Stored::E4M3),
    ("F8_E5M2", Stored::E5M2),
];

pub(super) struct Entry {
    pub name: String,
    pub stored: Stored,
    pub shape: Vec<usize>,
    /// Where its bytes start and end.
    offsets: [u64; 2],
}

pub(super) struct Header {
    /// In the order of their bytes.
    pub entries: Vec<Entry>,
    pub metadata: Metadata,
    /// The bytes of all the tensors.
    pub len: u64,
}

/// Whether a file starts with a length and then a JSON object. No text does, as it has no zeros.
pub(super) fn begins(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{' | b' ' | b'\n' | b'\t' | b'\r', ..])
}

async fn start(reader: &mut Reader<'_, '_>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.append(&mut bytes, 9).await.map(|()| bytes)
}

/// Reads the header of a file whose first nine `bytes` have been read.
async fn rest_of_header(reader: &mut Reader<'_, '_>, mut bytes: Vec<u8>) -> Result<Header> {
    let len = bytes.first_chunk().map_or(0, |&len| u64::from_le_bytes(len));
    if !begins(&bytes) {
        // Whatever else has a brace there is taken at its word, unless it is text.
        let absurd = bytes.get(8) == Some(&b'{') && !bytes.iter().all(|byte| (9..127).contains(byte));
        if matches!(bytes[..], [_, _, _, 0] | [_, _, _, _, 0, ..]) && bytes.len() < 9 {
            return Err(truncated(reader.at, 10));
        } else if !absurd {
            return Err(wrong_format(reader, bytes, "a safetensors file").await);
        }
    }
    ensure!(
        (2..=MAX_HEADER).contains(&len),
        Format,
        OP,
        "the header claims {len} bytes, but the format allows 2 to {MAX_HEADER}"
    );
    reader.append(&mut bytes, len as usize - 1).await?;
    if reader.at < 8 + len {
        return Err(truncated(reader.at, 8 + len));
    }
    parse(&bytes[8..])
}

pub(super) async fn header(reader: &mut Reader<'_, '_>) -> Result<Header> {
    let bytes = start(reader).await?;
    rest_of_header(reader, bytes).await
}

/// Reads JSON, or fails with `complaint`.
fn json(text: &[u8], complaint: &str) -> Result<Value> {
    // Each object takes a node of a tree, and each item a place in a list that doubles as it grows.
    let cost = |byte: &u8| match byte {
        b'{' => 768,
        b'[' | b',' => 128,
        _ => 3,
    };
    ensure_room(text.iter().map(cost).fold(0, usize::saturating_add), 1)?;
    serde_json::from_slice(text).map_err(|cause| error!(Format, OP, "{complaint}: {cause}"))
}

fn parse(text: &[u8]) -> Result<Header> {
    let Value::Object(fields) = json(text, "the header is not JSON")? else {
        return Err(error!(Format, OP, "the header is not a JSON object"));
    };
    let (mut metadata, mut entries) = (Metadata::new(), Vec::new());
    for (name, field) in fields {
        if name != METADATA {
            let (stored, shape, offsets) = entry(&field).map_err(|error| error.about(quoted(&name)))?;
            entries.push(Entry { name, stored, shape, offsets });
        } else if let Value::Object(pairs) = field {
            for (key, value) in pairs {
                let Value::String(text) = value else {
                    return Err(error!(Format, OP, "the metadata {key:?} is not a string"));
                };
                metadata.insert(key, text);
            }
        }
    }
    entries.sort_by_key(|entry| entry.offsets);
    let mut len = 0;
    for &Entry { ref name, offsets: [start, end], .. } in &entries {
        let fault = if start < len { "overlaps the one before" } else { "leaves a gap" };
        ensure!(start == len, Format, OP, "tensor {name:?} starts at byte {start}, not {len}, so it {fault}");
        len = end;
    }
    Ok(Header { entries, metadata, len })
}

fn entry(field: &Value) -> Result<(Stored, Vec<usize>, [u64; 2])> {
    let numbers = |key: &str| field[key].as_array()?.iter().map(Value::as_u64).collect::<Option<Vec<_>>>();
    let (Some(dtype), Some(shape), Some(&[start, end])) =
        (field["dtype"].as_str(), numbers("shape"), numbers("data_offsets").as_deref())
    else {
        return Err(error!(Format, OP, "the header needs a dtype, a shape and two data_offsets for it"));
    };
    let Some(&(_, stored)) = DTYPES.iter().find(|(name, _)| *name == dtype) else {
        return Err(error!(DType, OP, "the dtype {dtype:?} is not supported"));
    };
    let len = shape.iter().try_fold(stored.size() as u64, |len, &size| len.checked_mul(size));
    ensure!(
        len.is_some() && len == end.checked_sub(start),
        Format,
        OP,
        "shape {shape:?} of {dtype} does not fit its offsets, {start} to {end}"
    );
    Ok((stored, shape.into_iter().map(|size| size.try_into().unwrap_or(usize::MAX)).collect(), [start, end]))
}

pub(super) fn quoted(name: &str) -> String {
    format!("tensor {name:?}")
}

pub(super) async fn metadata(reader: &mut Reader<'_, '_>) -> Result<Metadata> {
    Ok(header(reader).await?.metadata)
}

/// Reads the tensors after a header, each to the device that `place` chooses.
pub(super) async fn body(
    reader: &mut Reader<'_, '_>,
    Header { entries, len, .. }: Header,
    place: &dyn Fn(&Entry) -> crate::Device,
) -> Result<Tensors> {
    reader.expect(len)?;
    let mut tensors = Tensors::new();
    for entry in entries {
        let tensor = reader.tensor(entry.stored, &entry.shape, &place(&entry)).await;
        let tensor = tensor.map_err(|error| error.about(quoted(&entry.name)))?;
        tensors.insert(entry.name, tensor);
    }
    let more = reader.feed.read(reader.at, &mut [0]).await?;
    ensure!(more == 0, Format, OP, "the file goes on past the {} bytes that its header describes", reader.at);
    Ok(tensors)
}

pub(super) async fn load(reader: &mut Reader<'_, '_>) -> Result<Tensors> {
    let (mut bytes, device) = (start(reader).await?, reader.device());
    if bytes.contains(&0) || !bytes.trim_ascii_start().starts_with(b"{") {
        let header = rest_of_header(reader, bytes).await?;
        return body(reader, header, &|_| device.clone()).await;
    }

    reader.append(&mut bytes, MAX_HEADER as usize).await?;
    let index = json(&bytes, "this is neither safetensors nor a JSON index of shards")?;
    reader.loading.expect(index["metadata"]["total_size"].as_u64());
    let mut tensors = Tensors::new();
    for members in shards(&index, &bytes)?.chunk_by(|a, b| a.0 == b.0) {
        let file = members[0].0;
        let Some(mut feed) = reader.feed.sibling(file).await? else {
            return Err(error!(
                Argument,
                OP,
                "this index lists the shard {file:?}; give its path or URL, so that the shards can be found"
            ));
        };
        let mut shard = Reader { feed: &mut *feed, loading: reader.loading, at: 0 };
        let read = async {
            let header = header(&mut shard).await?;
            shard.loading.expect_more(shard.at);
            body(&mut shard, header, &|_| device.clone()).await
        };
        let found = read.await.map_err(|error| blame(&*feed, error))?;
        for &(_, name) in members {
            let tensor = found.get(name).cloned();
            let missing = || error!(Format, OP, "the index puts tensor {name:?} in {file:?}, which lacks it");
            tensors.insert(name.into(), tensor.ok_or_else(missing)?);
        }
    }
    Ok(tensors)
}

/// The file and the name of each tensor that an index lists, in the order of the files.
fn shards<'a>(index: &'a Value, text: &[u8]) -> Result<Vec<(&'a str, &'a str)>> {
    let Some(places) = index["weight_map"].as_object() else {
        let shown = String::from_utf8_lossy(&text[..text.len().min(100)]);
        return Err(error!(
            Format,
            OP, "this is JSON, but has no weight_map as an index of shards would: {shown}"
        ));
    };
    let mut shards = Vec::new();
    for (name, file) in places {
        let within = |file: &&str| {
            file.split('/').all(|part| !matches!(part, "" | "..") && !part.contains(['\\', ':']))
        };
        let outside = || error!(Format, OP, "the shard of tensor {name:?} is no file in the index's folder");
        shards.push((file.as_str().filter(within).ok_or_else(outside)?, name.as_str()));
    }
    shards.sort_by_key(|&(file, _)| file);
    Ok(shards)
}

/// Only strings go through the JSON writer, whose tables for floats would add to every download.
fn string(text: &str) -> String {
    serde_json::to_string(text).expect("any string can be written")
}

fn field(name: &str, json: &str) -> String {
    format!("{}:{json}", string(name))
}

/// The header's field for `metadata`, unless that is empty.
pub(super) fn metadata_field(metadata: &Metadata) -> Option<String> {
    let pairs: Vec<_> = metadata.iter().map(|(key, text)| field(key, &string(text))).collect();
    (!pairs.is_empty()).then(|| field(METADATA, &format!("{{{}}}", pairs.join(","))))
}

/// `metadata` is what `metadata_field` gave.
pub(super) async fn save(tensors: &Tensors, metadata: Option<String>, sink: &mut dyn Sink) -> Result<()> {
    ensure!(!tensors.contains_key(METADATA), Argument, OP, "the format keeps the name {METADATA} for itself");
    // The widest elements go first, which leaves every tensor aligned.
    let sizes = [16, 8, 4, 2, 1].into_iter();
    let ordered: Vec<_> = sizes
        .flat_map(|size| tensors.iter().filter(move |(_, tensor)| tensor.dtype().size() == size))
        .collect();
    let (mut fields, mut end) = (Vec::new(), 0);
    if let Some(metadata) = metadata {
        fields.push(metadata);
    }
    for &(name, tensor) in &ordered {
        let (dtype, shape, start) = (tensor.dtype(), tensor.shape(), end);
        let Some((code, _)) = DTYPES.iter().find(|(_, stored)| *stored == Stored::Plain(dtype)) else {
            return Err(error!(DType, OP, "tensor {name:?} is {dtype}, which the format cannot hold"));
        };
        end += tensor.numel() as u64 * dtype.size() as u64;
        fields.push(field(
            name,
            &format!(r#"{{"dtype":"{code}","shape":{shape:?},"data_offsets":[{start},{end}]}}"#),
        ));
    }
    let mut text = format!("{{{}}}", fields.join(",")).into_bytes();
    text.resize(text.len().next_multiple_of(8), b' ');
    let len = text.len() as u64;
    ensure!(
        len <= MAX_HEADER,
        Limit,
        OP,
        "a header of {len} bytes is past the format's limit of {MAX_HEADER}"
    );
    sink.write(&[&len.to_le_bytes(), &text[..]].concat()).await?;
    for (name, tensor) in ordered {
        sink.write_elements(tensor).await.map_err(|error| error.about(quoted(name)))?;
    }
    Ok(())
}
