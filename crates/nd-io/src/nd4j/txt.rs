//! `Nd4j.writeTxt`: a header like JSON, then nested lists in C order. It records no dtype.

use std::io::Write;

use nd_array::NDArray;
use nd_buffer::{DType, Result, Scalar, bail, ensure};

use super::json::{Object, with_shape};
use super::text;
use crate::format::Probe;
use crate::sink::Sink;
use crate::source::Source;

pub(crate) fn is_txt(probe: &Probe) -> bool {
    text::has_key(probe, "filefrom")
}

/// Gives `bool` for words of truth, `i64` (or `u64`) for whole numbers without a point, and else `f64`.
pub(crate) fn read(source: &mut Source) -> Result<NDArray> {
    let all = text::read_all(source)?;
    let Some((header, data)) = all.split_once("\"data\"") else {
        bail!(
            Format,
            "it has no key \"data\", so Nd4j.writeTxt did not write it; a plain table is the format csv"
        );
    };
    let shape: Vec<i64> = Object::parse(&format!("{header}\"data\":0}}"))?.list("shape")?;
    let Some(data) = data.trim_end().strip_suffix('}') else {
        bail!(Format, "it is cut short: the closing brace is missing")
    };
    let words = || {
        data.split(|letter: char| letter.is_whitespace() || ":[],".contains(letter))
            .filter(|word| !word.is_empty())
    };
    // ND4J writes a zero of any type as 0.
    let dtype = match () {
        _ if words().all(|word| word == "0") => DType::F64,
        _ if words().all(|word| word == "true" || word == "false") => DType::Bool,
        _ if words().all(|word| word.parse::<i64>().is_ok()) => DType::I64,
        _ if words().all(|word| word.parse::<u64>().is_ok()) => DType::U64,
        _ => DType::F64,
    };
    with_shape(text::parse_numbers(words(), dtype)?, &shape)
}

/// ND4J reads by line, so each key and each innermost row has its own.
pub(crate) fn write(sink: &mut Sink, array: &NDArray) -> Result<()> {
    let (dtype, shape) = (array.dtype(), array.shape());
    ensure!(
        !dtype.is_complex() && dtype != DType::Utf8,
        DType,
        "this format cannot hold {dtype}: it has only real numbers"
    );
    write!(sink, "{{\n\"filefrom\": \"dl4j\",\n\"ordering\": \"c\",\n\"shape\":\t{shape:?},\n\"data\":\n")?;
    if array.is_empty() {
        return Ok(sink.write_all(b"[]\n}\n")?);
    }
    let blocks: Vec<usize> = (0..shape.len()).map(|axis| shape[axis..].iter().product()).collect();
    let borders = |position: usize| blocks.iter().filter(|&&block| position.is_multiple_of(block)).count();
    for (position, value) in text::scalars(array).enumerate() {
        match borders(position) {
            0 if position > 0 => sink.write_all(b", ")?,
            opened => write!(
                sink,
                "{}{:>width$}",
                if position == 0 { "" } else { ",\n" },
                "[".repeat(opened),
                width = shape.len()
            )?,
        }
        match value? {
            Scalar::Float(f64::INFINITY) => write!(sink, "∞"),
            Scalar::Float(f64::NEG_INFINITY) => write!(sink, "-∞"),
            Scalar::Float(value) => write!(sink, "{value:.18E}"),
            Scalar::Bool(value) => write!(sink, "{}", u8::from(value)),
            whole => write!(sink, "{whole}"),
        }?;
        sink.write_all("]".repeat(borders(position + 1)).as_bytes())?;
    }
    Ok(sink.write_all(b"\n}\n")?)
}
