//! The stream of `Nd4j.write`: a record of shape-info, then one of elements. Also its base64 form.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use nd_array::{MAX_RANK, NDArray, Order, View};
use nd_buffer::{Buffer, ByteOrder, DType, Result, ensure, error, try_with_capacity};

use super::compressed::Descriptor;
use super::record::{self, read_name, read_size};
use super::shape_info::{self, ShapeInfo, word_count};
use super::text;
use super::types::Type;
use crate::format::Probe;
use crate::sink::Sink;
use crate::source::Source;

pub(crate) fn is_stream(probe: &Probe) -> bool {
    starts(&probe.head)
}

pub fn starts(bytes: &[u8]) -> bool {
    let is_of_2015 = |rank: usize| {
        let names = bytes.get(4 + 8 * rank..).unwrap_or_default();
        names.starts_with(b"\0\x05float") || names.starts_with(b"\0\x06double")
    };
    record::starts(bytes) || matches!(*bytes, [0, 0, 0, rank, ..] if is_of_2015(rank.into()))
}

pub(crate) fn read(source: &mut Source) -> Result<NDArray> {
    // A name is never empty, so two zeros can only be the start of a rank.
    let info =
        if source.peek(2)? == [0, 0] { read_layout_of_2015(source)? } else { read_shape_info(source)? };
    if info.is_empty() && info.shape.is_empty() && !record::starts(&source.peek(18)?) {
        // ND4J stops here, since an empty array of rank 0 has no buffer.
        return info.apply(Buffer::zeros(0, Type::in_flags(info.flags).map_or(DType::F32, |row| row.dtype))?);
    }
    let header = record::read_header(source)?;
    let buffer = match header.dtype {
        Some(dtype) => source.elements(dtype, header.count, ByteOrder::Big)?,
        None => read_descriptor(source, header.is_current)?.expand(source, info.len())?,
    };
    if let Some(flagged) = Type::in_flags(info.flags).filter(|_| !info.is_empty()) {
        ensure!(
            flagged.dtype == buffer.dtype(),
            Format,
            "the shape-info says {}, but the elements are {}",
            flagged.dtype,
            buffer.dtype()
        );
    }
    info.apply(buffer)
}

fn read_words(source: &mut Source, dtype: DType, count: usize) -> Result<Vec<i64>> {
    NDArray::from_buffer(source.elements(dtype, count, ByteOrder::Big)?, count, Order::C)?.to_vec()
}

fn read_shape_info(source: &mut Source) -> Result<ShapeInfo> {
    let header = record::read_header(source)?;
    let dtype = header.dtype.filter(|dtype| matches!(dtype, DType::I32 | DType::I64));
    let dtype = dtype.ok_or_else(|| error!(Format, "the shape-info is neither INT nor LONG"))?;
    ensure!(
        header.count <= word_count(MAX_RANK),
        Format,
        "a shape-info of {} words is past rank {MAX_RANK}",
        header.count
    );
    ShapeInfo::parse(&read_words(source, dtype, header.count)?, dtype == DType::I32)
}

fn read_layout_of_2015(source: &mut Source) -> Result<ShapeInfo> {
    let rank = u32::from_be_bytes(source.field("the rank")?) as usize;
    ensure!(rank <= MAX_RANK, Format, "rank {rank} is over the limit of {MAX_RANK}");
    let words = read_words(source, DType::I32, 2 * rank)?;
    read_name(source, "the precision")?;
    let kind = read_name(source, "the kind of number")?;
    ensure!(kind == "real", Format, "its numbers are {kind:?}, and only real ones are supported");
    ShapeInfo::new(&words[..rank], &words[rank..], 0)
}

fn read_descriptor(source: &mut Source, has_type: bool) -> Result<Descriptor> {
    Ok(Descriptor {
        codec: read_name(source, "the codec")?,
        payload_bytes: read_size(source, "the compressed size")?,
        original_bytes: read_size(source, "the original size")?,
        elements: read_size(source, "the original length")?,
        dtype: match has_type {
            true => Some(Type::with_ordinal(i32::from_be_bytes(source.field("the original type")?))?.dtype),
            false => None,
        },
    })
}

pub(crate) fn write(sink: &mut Sink, array: &NDArray) -> Result<()> {
    let (words, stored) = shape_info::describe(array, Type::of_numbers(array.dtype())?)?;
    record::write(sink, &*View::from_slice(&words, words.len())?)?;
    record::write(sink, &stored)
}

pub(crate) fn is_base64(probe: &Probe) -> bool {
    text::start_of(probe)
        .get(..32)
        .is_some_and(|start| STANDARD.decode(start).is_ok_and(|bytes| record::starts(&bytes)))
}

pub(crate) fn read_base64(source: &mut Source) -> Result<NDArray> {
    from_base64(text::read_all(source)?)
}

pub fn from_base64(mut text: String) -> Result<NDArray> {
    text.retain(|letter| !letter.is_ascii_whitespace());
    let mut bytes = try_with_capacity(base64::decoded_len_estimate(text.len()))?;
    STANDARD
        .decode_vec(text, &mut bytes)
        .map_err(|cause| error!(Format, "the base64 is corrupt: {cause}"))?;
    read(&mut Source::stream(bytes.as_slice()))
}

pub(crate) fn write_base64(sink: &mut Sink, array: &NDArray) -> Result<()> {
    let mut encoder = EncoderWriter::new(sink, &STANDARD);
    Sink::to_stream(&mut encoder, &|sink| write(sink, array))?;
    Ok(encoder.finish()?.flush()?)
}
