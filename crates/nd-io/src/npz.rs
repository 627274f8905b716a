//! NumPy's zip of npy files.

use std::cell::Cell;
use std::io::{self, Seek, SeekFrom, Write};

use nd_buffer::{DType, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::archive::{Archive, zip_error};
use crate::format::{Entries, Probe};
use crate::named::Collector;
use crate::npy;
use crate::sink::Sink;
use crate::source::Source;

const SUFFIX: &str = ".npy";

/// The name of the array in a member. The Finder adds hidden twins of each file to a zip.
fn array_name(member: &str) -> Option<&str> {
    member.strip_suffix(SUFFIX).filter(|name| !name.starts_with("__MACOSX/"))
}

fn holds_arrays(members: &[String]) -> bool {
    members.is_empty() || members.iter().any(|member| array_name(member).is_some())
}

pub(crate) fn is_npz(probe: &Probe) -> bool {
    probe.members.as_deref().is_some_and(holds_arrays)
}

pub(crate) fn read(source: &mut Source, collector: &mut Collector) -> Result<()> {
    let mut archive = Archive::open(source)?;
    archive.check_members_are_apart()?;
    let members = archive.names()?;
    ensure!(holds_arrays(&members), Format, "the zip has no member whose name ends in {SUFFIX}");
    for (number, member) in members.iter().enumerate() {
        if let Some(name) = array_name(member) {
            collector.offer(name, || archive.read(number, npy::read))?;
        }
    }
    Ok(())
}

pub(crate) fn write_stored(sink: &mut Sink, entries: &Entries) -> Result<()> {
    write(sink, entries, CompressionMethod::Stored)
}

pub(crate) fn write_deflated(sink: &mut Sink, entries: &Entries) -> Result<()> {
    write(sink, entries, CompressionMethod::Deflated)
}

fn write(sink: &mut Sink, entries: &Entries, method: CompressionMethod) -> Result<()> {
    // What would be refused is found before anything is written.
    for (name, array) in entries {
        let fits = name.len() + SUFFIX.len() <= u16::MAX.into();
        ensure!(fits, Value, "a name of {} bytes is too long for a zip", name.len());
        npy::check_holds(array).map_err(|error| error.at(format_args!("array {name:?}")))?;
    }
    // Sizes go in front of the members where they can, for readers that do not use the zip's directory.
    let (can_seek, has_failed) = (sink.can_seek(), &Cell::new(false));
    let output = UntilFailure { sink, has_failed, position: 0, len: 0 };
    match can_seek {
        true => write_members(ZipWriter::new(output), entries, method, has_failed),
        false => write_members(ZipWriter::new_stream(output), entries, method, has_failed),
    }
}

fn write_members(
    mut zip: ZipWriter<impl Write + Seek>,
    entries: &Entries,
    method: CompressionMethod,
    has_failed: &Cell<bool>,
) -> Result<()> {
    for (name, array) in entries {
        // Half the limit leaves room for the header, and for deflate to expand what it cannot shrink.
        let is_large = array.byte_len() >= 1 << 31 || array.dtype() == DType::Utf8;
        let options = SimpleFileOptions::default().compression_method(method).large_file(is_large);
        zip.start_file(format!("{name}{SUFFIX}"), options).map_err(zip_error)?;
        Sink::to_stream(&mut zip, &|member| npy::write(member, array))
            .inspect_err(|_| has_failed.set(true))?;
    }
    zip.finish().map_err(zip_error)?;
    Ok(())
}

/// After a failure this only pretends to write. A zip writer that is dropped finishes its archive, which would
/// make half a set look whole, and prints to stderr if it cannot.
struct UntilFailure<'a, 'b> {
    sink: &'a mut Sink<'b>,
    has_failed: &'a Cell<bool>,
    position: u64,
    len: u64,
}

impl UntilFailure<'_, '_> {
    fn attempt(&mut self, action: impl FnOnce(&mut Sink) -> io::Result<()>) -> io::Result<()> {
        if self.has_failed.get() {
            Ok(())
        } else {
            action(self.sink).inspect_err(|_| self.has_failed.set(true))
        }
    }
}

impl Write for UntilFailure<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.position += bytes.len() as u64;
        self.len = self.len.max(self.position);
        self.attempt(|sink| sink.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|sink| sink.flush())
    }
}

impl Seek for UntilFailure<'_, '_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = match target {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(step) => self.len.saturating_add_signed(step),
        };
        self.attempt(|sink| sink.seek(target).map(drop)).map(|()| self.position)
    }
}
