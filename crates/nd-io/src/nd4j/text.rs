//! What ND4J's text formats share.

use std::io::{self, Read};
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;
use nd_array::NDArray;
use nd_buffer::{DType, Element, Result, Scalar, error, with_type};

use crate::format::Probe;
use crate::growing::collect;
use crate::source::Source;

/// The first bytes after any byte-order mark and white space.
pub fn start_of(probe: &Probe) -> &[u8] {
    probe.head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&probe.head).trim_ascii_start()
}

/// Whether the file starts a JSON object and soon names `key`.
pub fn has_key(probe: &Probe, key: &str) -> bool {
    let start = start_of(probe);
    start.starts_with(b"{") && String::from_utf8_lossy(start).contains(&format!("\"{key}\""))
}

pub fn read_all(source: &mut Source) -> Result<String> {
    let text = io::read_to_string(DecodeReaderBytesBuilder::new().build(source.by_ref()));
    text.map_err(|cause| {
        if cause.kind() == io::ErrorKind::InvalidData {
            error!(Format, "it is not UTF-8 text")
        } else {
            cause.into()
        }
    })
}

/// The vector of `dtype` that the words spell.
pub fn parse_numbers<'a>(words: impl Iterator<Item = &'a str>, dtype: DType) -> Result<NDArray> {
    fn parse<'a, T: Element>(words: impl Iterator<Item = &'a str>) -> Result<NDArray> {
        let element = |(position, word): (usize, &str)| {
            let value = number(word, T::DTYPE).and_then(|value| value.to::<T>().ok());
            value.ok_or_else(|| {
                error!(Format, "element {position} is {word:.40}, which does not fit {}", T::DTYPE)
            })
        };
        Ok(collect(words.enumerate().map(element))?.into())
    }
    with_type!(dtype, T in Any => parse::<T>(words), else => Err(error!(DType, "{dtype} elements are not numbers")))
}

fn number(word: &str, dtype: DType) -> Option<Scalar> {
    Some(match word.trim_matches('"') {
        "true" => true.into(),
        "false" => false.into(),
        "∞" => f64::INFINITY.into(),
        "-∞" => f64::NEG_INFINITY.into(),
        // Java prints half floats as `float`s, whose shortest digits must not be rounded twice.
        word if dtype.working() == DType::F32 => f32::from_str(word).ok()?.into(),
        word if dtype.is_float() => f64::from_str(word).ok()?.into(),
        word => word.parse().map(Scalar::Int).or_else(|_| word.parse().map(Scalar::Float)).ok()?,
    })
}

/// The elements in C order.
pub fn scalars(array: &NDArray) -> impl Iterator<Item = Result<Scalar>> {
    array.layout().offsets().map(|offset| array.tensor().buffer().get_scalar(offset))
}
