//! One array as a FlatBuffer, the form that arrays take inside ND4J's graphs.

use std::io::{Read, Write};

use flatbuffers::{FlatBufferBuilder, Follow, Verifiable, VerifierOptions, WIPOffset};
use nd_array::NDArray;
use nd_buffer::{Buffer, ByteOrder, DType, Result, bail, ensure, error, try_with_capacity};

use super::array_generated::{self as wire, FlatArray, FlatArrayArgs};
use super::shape_info::{self, ShapeInfo, as_corruption};
use super::types::Type;
use crate::format::Probe;
use crate::growing::collect;
use crate::sink::Sink;
use crate::source::Source;

/// A FlatBuffer holds under 2 GiB. This leaves room for the tables around the last vector.
const MOST_BYTES: usize = (1 << 31) - 4096;

/// A FlatBuffer has no magic number, but the root table comes first, just after the list of its fields'
/// offsets. This gives that list, with 0 for a field that is absent.
pub(super) fn root_fields(probe: &Probe) -> Option<&[[u8; 2]]> {
    let [root @ 12..=128, 0, 0, 0, ..] = probe.head[..] else { return None };
    let &[size, 0, 0, 0, ..] = probe.head.get(root.into()..)? else { return None };
    let start = root.checked_sub(size).filter(|start| (4..12).contains(start))?;
    match probe.head[start.into()..root.into()].as_chunks() {
        ([[own, 0], [8..=96, 0], fields @ ..], []) if *own == size => Some(fields),
        _ => None,
    }
}

pub(crate) fn is_flat_array(probe: &Probe) -> bool {
    matches!(root_fields(probe), Some([[1..=255, 0], _, _] | [[1..=255, 0], _, _, _]))
}

/// All that is left of the source, which a FlatBuffer could use.
pub(super) fn whole(source: &mut Source) -> Result<Vec<u8>> {
    let len = source.remaining()?.map_or(0, |len| usize::try_from(len).unwrap_or(usize::MAX));
    ensure!(len < 1 << 31, Format, "{len} bytes are more than the 2 GiB that a FlatBuffer holds");
    let mut bytes = try_with_capacity(len)?;
    source.take(1 << 31).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The root table, once every offset has been checked. `what` names it in the error.
pub fn verified<'a, T: Follow<'a> + Verifiable + 'a>(bytes: &'a [u8], what: &str) -> Result<T::Inner> {
    // Tables may share their parts, so a small file could stand for a huge one.
    let max_apparent_size = bytes.len().saturating_mul(8).saturating_add(1 << 16);
    let limits = VerifierOptions { max_tables: usize::MAX, max_apparent_size, ..VerifierOptions::default() };
    flatbuffers::root_with_opts::<T>(&limits, bytes).map_err(|cause| {
        error!(Format, "it is not a whole {what}: {}", cause.to_string().lines().next().unwrap_or_default())
    })
}

pub(crate) fn read(source: &mut Source) -> Result<NDArray> {
    from_table(verified::<FlatArray>(&whole(source)?, "FlatArray")?)
}

/// The array in a table.
pub fn from_table(table: FlatArray) -> Result<NDArray> {
    let words = table.shape().unwrap_or_default().iter().take(shape_info::word_count(nd_array::MAX_RANK) + 1);
    let info = ShapeInfo::parse(&words.collect::<Vec<_>>(), false)?;
    from_parts(&info, table.buffer().unwrap_or_default().bytes(), table.dtype(), table.byte_order())
}

pub(super) fn from_parts(
    info: &ShapeInfo,
    bytes: &[u8],
    code: wire::DType,
    order: wire::ByteOrder,
) -> Result<NDArray> {
    let bytes = if info.is_empty() { &[] } else { bytes };
    // In an empty array, the field has been seen to contradict the flags.
    let flagged = Type::in_flags(info.flags).filter(|_| info.is_empty());
    let dtype = flagged.map_or_else(|| Type::with_code(code), Ok)?.dtype;
    let order = match order {
        wire::ByteOrder::Little => ByteOrder::Little,
        wire::ByteOrder::Big => ByteOrder::Big,
        other => bail!(Format, "the byte order {other:?} is unknown"),
    };
    info.apply(match dtype {
        DType::Utf8 => NDArray::from_strings(split_strings(bytes, info.len())?, info.len())?.into_buffer()?,
        _ => Buffer::from_bytes(bytes, dtype, order).map_err(as_corruption)?,
    })
}

/// One more offset than there are strings comes first, then all the text.
fn split_strings(bytes: &[u8], count: usize) -> Result<Vec<&str>> {
    let parts = count.checked_add(1).and_then(|ends| bytes.split_at_checked(ends.checked_mul(8)?));
    let Some((ends, text)) = parts.or((count == 0).then_some((&[], &[]))) else {
        bail!(Format, "{} bytes are too few for {count} strings", bytes.len());
    };
    let string = |(number, ends): (usize, &[[u8; 8]])| {
        let [start, end] = [ends[0], ends[1]].map(|offset| u64::from_le_bytes(offset) as usize);
        let bytes =
            text.get(start..end).ok_or_else(|| error!(Format, "string {number} lies outside the buffer"))?;
        str::from_utf8(bytes).map_err(|_| error!(Format, "string {number} is not UTF-8"))
    };
    collect(ends.as_chunks().0.windows(2).enumerate().map(string))
}

/// Fails if a FlatBuffer cannot have this size.
pub fn ensure_fits(size: usize) -> Result<()> {
    ensure!(size <= MOST_BYTES, Value, "{size} bytes are more than the 2 GiB that a FlatBuffer holds");
    Ok(())
}

/// A builder that need not grow until it holds about `size` bytes.
pub fn builder_for<'a>(size: usize) -> Result<FlatBufferBuilder<'a>> {
    ensure_fits(size)?;
    Ok(FlatBufferBuilder::from_vec(nd_buffer::try_filled(size + 1024, 0)?))
}

/// The bytes that an array's elements take in its table.
fn stored_size(array: &NDArray) -> Result<usize> {
    ensure_fits(array.byte_len())?;
    Ok(match array.dtype() {
        DType::Utf8 => array.strings()?.map(str::len).fold(array.byte_len() + 8, usize::saturating_add),
        _ => array.byte_len(),
    })
}

pub(crate) fn write(sink: &mut Sink, array: &NDArray) -> Result<()> {
    let mut builder = builder_for(stored_size(array)?)?;
    let root = to_table(&mut builder, array, ByteOrder::Big)?;
    builder.finish(root, None);
    Ok(sink.write_all(builder.finished_data())?)
}

/// Adds an array to a FlatBuffer, if there is room.
pub fn to_table<'a>(
    builder: &mut FlatBufferBuilder<'a>,
    array: &NDArray,
    order: ByteOrder,
) -> Result<WIPOffset<FlatArray<'a>>> {
    let of_type = Type::of(array.dtype())?;
    let (words, stored) = shape_info::describe(array, of_type)?;
    let size = stored_size(array)?;
    ensure_fits(size.saturating_add(builder.unfinished_data().len()))?;
    let mut bytes = try_with_capacity(size)?;
    if array.dtype() == DType::Utf8 {
        let ends = stored.strings()?.scan(0, |end, string| {
            *end += string.len() as u64;
            Some(*end)
        });
        bytes.extend([0].into_iter().chain(ends).flat_map(u64::to_le_bytes));
        stored.strings()?.for_each(|string| bytes.extend(string.as_bytes()));
    } else {
        Sink::to_stream(&mut bytes, &|sink| sink.elements(&stored, order))?;
    }
    let shape = Some(builder.create_vector(&words));
    let buffer = (!array.is_empty()).then(|| builder.create_vector(&bytes));
    let byte_order = if order == ByteOrder::Big { wire::ByteOrder::Big } else { wire::ByteOrder::Little };
    Ok(FlatArray::create(builder, &FlatArrayArgs { shape, buffer, dtype: of_type.code, byte_order }))
}
