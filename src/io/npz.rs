//! NumPy's `.npz` format: a zip archive of `.npy` files.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

use crc::{CRC_32_ISO_HDLC, Crc, Digest, Table};
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZError, MZFlush, MZStatus};
use rawzip::path::{EntryPath, ZipFilePath};
use rawzip::{
    CompressionMethod, DataDescriptorOutput, ReaderAt, ZipArchiveWriter, ZipEntryWriter, ZipLocator,
};

use super::mistakes::{pickled_archive, wrong_format};
use super::reader::Reader;
use super::safetensors::quoted;
use super::source::{Feed, file_error};
use super::target::Sink;
use super::{PIECE, Pending, Tensors, npy};
use crate::cpu::{ensure_room, reserve};
use crate::error::{Error, Result, ensure, error};

const OP: &str = "npz";
/// What is read at once. It holds any entry, whose name, comment and extra fields can each take 64 KiB.
const CHUNK: usize = 256 << 10;

/// Its tables are made on first use. The zip reader's own would add 16 KB to every download.
static CRC: LazyLock<Crc<u32, Table<16>>> =
    LazyLock::new(|| Crc::<u32, Table<16>>::new(std::hint::black_box(&CRC_32_ISO_HDLC)));

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(Format, OP, "the archive is damaged: {cause}")
}

/// The parts of an archive that have been fetched. The zip reader cannot wait for bytes, so where it asks for
/// others, they are fetched and it runs again.
#[derive(Default)]
struct Fetched {
    parts: RefCell<Vec<(u64, Vec<u8>)>>,
    missed: Cell<Option<u64>>,
}

impl ReaderAt for Fetched {
    fn read_at(&self, target: &mut [u8], offset: u64) -> std::io::Result<usize> {
        for (start, bytes) in self.parts.borrow().iter().rev() {
            if offset == *start || (*start..start + bytes.len() as u64).contains(&offset) {
                return bytes.as_slice().read_at(target, offset - start);
            }
        }
        self.missed.set(self.missed.get().or(Some(offset)));
        Err(std::io::ErrorKind::WouldBlock.into())
    }
}

impl Fetched {
    /// Runs `attempt` until it has all that it reads, fetching `step` bytes at first and then ever more.
    async fn retry<T>(
        &self,
        feed: &mut dyn Feed,
        mut step: usize,
        mut attempt: impl FnMut() -> T,
    ) -> Result<T> {
        loop {
            let outcome = attempt();
            let Some(offset) = self.missed.take() else { return Ok(outcome) };
            ensure_room(step, 1)?;
            let mut bytes = vec![0; step];
            let count = feed.read(offset, &mut bytes).await?;
            bytes.truncate(count);
            self.parts.borrow_mut().push((offset, bytes));
            step = (2 * step).min(PIECE);
        }
    }
}

/// One file in the archive, as a stream.
struct Member<'a> {
    archive: &'a mut dyn Feed,
    /// Its bytes in the archive that have not been used.
    rest: Range<u64>,
    /// If it is compressed, the decompressor, and the first of those bytes.
    deflated: Option<(Box<InflateState>, Vec<u8>, usize)>,
    crc: Digest<'static, u32, Table<16>>,
}

impl Member<'_> {
    async fn next(&mut self, target: &mut [u8]) -> Result<usize> {
        let Self { archive, rest, deflated, .. } = self;
        let mut fetch = async |target: &mut [u8]| {
            let len = (rest.end - rest.start).min(target.len() as u64) as usize;
            let count = if len == 0 { 0 } else { archive.read(rest.start, &mut target[..len]).await? };
            rest.start += count as u64;
            Ok(count)
        };
        let Some((state, input, used)) = deflated else { return fetch(target).await };
        loop {
            let step = inflate(state, &input[*used..], target, MZFlush::None);
            *used += step.bytes_consumed;
            match step.status {
                Ok(status) if step.bytes_written > 0 || status == MZStatus::StreamEnd => {
                    return Ok(step.bytes_written);
                }
                Ok(_) | Err(MZError::Buf) if *used == input.len() => {
                    reserve(input, CHUNK - input.len())?;
                    input.resize(CHUNK, 0);
                    let count = fetch(input).await?;
                    ensure!(count > 0, Format, OP, "its compressed data ends too soon");
                    input.truncate(count);
                    *used = 0;
                }
                Ok(_) if step.bytes_consumed > 0 => {}
                _ => return Err(damaged("its data cannot be decompressed")),
            }
        }
    }
}

impl Feed for Member<'_> {
    fn read<'a>(&'a mut self, _: u64, target: &'a mut [u8]) -> Pending<'a, usize> {
        Box::pin(async { self.next(target).await.inspect(|&count| self.crc.update(&target[..count])) })
    }
}

pub(super) async fn load(reader: &mut Reader<'_, '_>) -> Result<Tensors> {
    let mut bytes = Vec::new();
    reader.append(&mut bytes, 4).await?;
    if !matches!(bytes[..], [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6]) {
        return Err(wrong_format(reader, bytes, "an .npz file").await);
    }
    let mut gathered;
    let feed: &mut dyn Feed = if reader.feed.len().is_some() {
        reader.feed
    } else {
        reader.append(&mut bytes, usize::MAX).await?;
        gathered = bytes.as_slice();
        &mut gathered
    };

    let (fetched, len) = (Fetched::default(), feed.len().unwrap_or_default());
    ensure_room(CHUNK, 1)?;
    let mut buffer = vec![0; CHUNK];
    let contents = fetched.retry(feed, buffer.len(), || {
        let Ok(archive) = ZipLocator::new().locate_in_reader(&fetched, &mut buffer, len) else {
            return Err(error!(
                Format,
                OP,
                "the file is truncated, as by an unfinished download: the archive has no table of contents"
            ));
        };
        let (mut entries, mut members) = (archive.entries(&mut buffer), Vec::new());
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            let name = String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned();
            members.extend(
                (!entry.is_dir())
                    .then(|| (name, entry.wayfinder(), entry.compression_method(), entry.crc32())),
            );
        }
        Ok((archive, members))
    });
    let (archive, members) = contents.await??;
    if members.iter().any(|(name, ..)| name.ends_with("data.pkl")) {
        return Err(pickled_archive());
    }
    let sizes = members.iter().map(|(_, place, ..)| place.uncompressed_size_hint());
    reader.loading.restart(sizes.fold(0, u64::saturating_add));

    let (mut tensors, mut unclaimed) = (Tensors::new(), len);
    for (name, place, method, crc) in members {
        let name = name.strip_suffix(".npy").unwrap_or(&name);
        let read = async {
            // Members that share their bytes could make a small file fill any memory.
            let claimed = unclaimed.checked_sub(place.compressed_size_hint());
            unclaimed = claimed.ok_or_else(|| damaged("its members claim more bytes than it has"))?;
            fetched.parts.borrow_mut().clear();
            let range = fetched
                .retry(feed, 64, || archive.get_entry(place).map(|entry| entry.compressed_data_range()));
            let (start, end) = range.await?.map_err(damaged)?;
            let deflated = match method {
                CompressionMethod::STORE => None,
                CompressionMethod::DEFLATE => Some((InflateState::new_boxed(DataFormat::Raw), Vec::new(), 0)),
                _ => return Err(error!(Format, OP, "it is compressed by another method than deflate")),
            };
            let mut member = Member { archive: feed, rest: start..end, deflated, crc: CRC.digest() };
            let tensor = npy::load(&mut Reader { feed: &mut member, loading: reader.loading, at: 0 }).await?;
            if member.crc.finalize() == crc { Ok(tensor) } else { Err(damaged("the checksum is wrong")) }
        };
        let tensor = read.await.map_err(|error| error.about(quoted(name)))?;
        tensors.insert(name.into(), tensor);
    }
    Ok(tensors)
}

/// Gathers what the zip writer, which cannot wait, has written.
struct Outbox<'a>(&'a RefCell<Vec<u8>>);

impl Write for Outbox<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// A file that is being added to the archive.
struct Addition<'a, 'b> {
    entry: ZipEntryWriter<'a, Outbox<'b>>,
    outbox: &'a RefCell<Vec<u8>>,
    sink: &'a mut dyn Sink,
    crc: Digest<'static, u32, Table<16>>,
}

impl Sink for Addition<'_, '_> {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()> {
        Box::pin(async {
            self.crc.update(bytes);
            reserve(&mut self.outbox.borrow_mut(), bytes.len())?;
            self.entry.write_all(bytes).map_err(file_error)?;
            self.sink.write(&self.outbox.take()).await
        })
    }
}

pub(super) async fn save(tensors: &Tensors, sink: &mut dyn Sink) -> Result<()> {
    let refused = |cause: rawzip::Error| error!(Argument, OP, "{cause}");
    let outbox = RefCell::default();
    let mut archive = ZipArchiveWriter::new(Outbox(&outbox));
    for (name, tensor) in tensors {
        let add = async {
            let file = format!("{name}.npy");
            // The writer only marks a name as UTF-8 if it may also tidy it as a path.
            let keeps =
                !file.contains('\0') && (file.is_ascii() || ZipFilePath::from_str(&file).as_str() == file);
            ensure!(keeps, Argument, OP, "a zip archive cannot hold this name");
            let path = if file.is_ascii() {
                EntryPath::verbatim(file.as_bytes())
            } else {
                EntryPath::conformant(&file)
            };
            let (entry, _) = archive.new_file(path).start().map_err(refused)?;
            let mut addition = Addition { entry, outbox: &outbox, sink, crc: CRC.digest() };
            npy::save(tensor, &mut addition).await?;
            let summary =
                DataDescriptorOutput::new(addition.crc.finalize(), addition.entry.compressed_bytes());
            addition.entry.finish(summary).map_err(refused)
        };
        add.await.map_err(|error| error.about(quoted(name)))?;
    }
    archive.finish().map_err(refused)?;
    sink.write(&outbox.take()).await
}
