//! ND4J's JSON: with the elements as text, with a stream in base64, and the form of before 2019.

use std::collections::HashMap;
use std::fmt;
use std::hint::black_box;
use std::io::Write;
use std::marker::PhantomData;

use nd_array::{Complex, NDArray, Order};
use nd_buffer::{Buffer, DType, Result, Scalar, bail, ensure, error, try_with_capacity};
use nd_shape::Layout;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::value::RawValue;

use super::shape_info::{ShapeInfo, lengths};
use super::types::Type;
use super::{stream, text};
use crate::format::Probe;
use crate::growing::{Strings, collect};
use crate::sink::Sink;
use crate::source::Source;

pub(crate) fn is_text(probe: &Probe) -> bool {
    text::has_key(probe, "dataType")
}

pub(crate) fn is_base64(probe: &Probe) -> bool {
    text::has_key(probe, "array")
}

pub(crate) fn is_legacy(probe: &Probe) -> bool {
    text::has_key(probe, "dataBuffer")
}

/// A JSON object whose values are parsed when they are asked for.
pub struct Object<'a>(HashMap<String, &'a RawValue>);

fn parse<'a, T: Deserialize<'a>>(json: &'a str, what: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| error!(Format, "{what} is not as ND4J writes it: {cause}"))
}

/// A list that may be too long for memory.
struct List<T>(Result<Vec<T>>);

impl<'a, T: Deserialize<'a>> Deserialize<'a> for List<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Items(PhantomData))
    }
}

struct Items<T>(PhantomData<T>);

impl<'a, T: Deserialize<'a>> Visitor<'a> for Items<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<List<T>, A::Error> {
        let mut failure = None;
        let next = || list.next_element().map_err(|error| failure = Some(error)).ok()?.map(Ok);
        let items = collect(std::iter::from_fn(next));
        failure.map_or(Ok(()), Err)?;
        while items.is_err() && list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(List(items))
    }
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        parse(json, "the JSON").map(Self)
    }

    fn get<T: Deserialize<'a>>(&self, key: &str) -> Result<T> {
        let value = self.0.get(key).ok_or_else(|| error!(Format, "the JSON has no key {key:?}"))?;
        parse(value.get(), &format!("{key:?}"))
    }

    pub fn list<T: Deserialize<'a>>(&self, key: &str) -> Result<Vec<T>> {
        self.get::<List<T>>(key)?.0
    }

    /// serde_json ends the process if it lacks room to unescape a string, so that room is asked for first.
    fn long_string(&self, key: &str) -> Result<String> {
        black_box(try_with_capacity::<[u8; 3]>(self.get::<&RawValue>(key)?.get().len())?);
        self.get(key)
    }

    fn numbers(&self, key: &str, dtype: DType) -> Result<NDArray> {
        text::parse_numbers(self.list(key)?.into_iter().map(RawValue::get), dtype)
    }
}

/// Reads any of the forms, and a bare list, which ND4J takes for a row of `f64`.
pub(crate) fn read(source: &mut Source) -> Result<NDArray> {
    let json = text::read_all(source)?;
    if json.trim_start().starts_with('[') {
        let words = parse::<List<&RawValue>>(&json, "the list")?.0?;
        return text::parse_numbers(words.into_iter().map(RawValue::get), DType::F64)?.expand_dims(0);
    }
    let object = Object::parse(&json)?;
    match ["dataType", "array", "dataBuffer"].map(|key| object.0.contains_key(key)) {
        [true, ..] => read_text(&object),
        [_, true, _] => stream::from_base64(object.long_string("array")?),
        [.., true] => read_legacy(&object),
        _ => bail!(Format, "the JSON is not an array of ND4J: it has no key dataType, array or dataBuffer"),
    }
}

fn read_text(object: &Object) -> Result<NDArray> {
    let dtype = Type::named(&object.get::<String>("dataType")?)?.dtype;
    let elements = if dtype == DType::Utf8 {
        let (items, mut strings) = (object.list::<&RawValue>("data")?, Strings::default());
        items.iter().try_for_each(|item| strings.push(&parse::<String>(item.get(), "\"data\"")?))?;
        strings.into_array(items.len())?
    } else {
        object.numbers("data", dtype)?
    };
    with_shape(elements, &object.list("shape")?)
}

/// A vector in the shape that a file gives. No elements at rank 0 are ND4J's empty array.
pub fn with_shape(elements: NDArray, shape: &[i64]) -> Result<NDArray> {
    let needed: usize = lengths(shape)?.iter().product();
    if shape.is_empty() && elements.is_empty() {
        return Ok(elements);
    }
    ensure!(
        elements.len() == needed,
        Format,
        "shape {shape:?} needs {needed} elements, but there are {}",
        elements.len()
    );
    elements.reshape(shape)
}

fn read_legacy(object: &Object) -> Result<NDArray> {
    let (shape, strides): (Vec<i64>, Vec<i64>) = (object.list("shapeField")?, object.list("strideField")?);
    let mut info = ShapeInfo::new(&shape, &strides, object.get("offsetField")?)?;
    let numbers = object.numbers("dataBuffer", DType::F64)?;
    match object.get::<String>("typeField")?.as_str() {
        "real" => info.apply(numbers.into_buffer()?),
        "complex" => {
            let (pairs, []) = numbers.as_slice::<f64>()?.as_chunks() else {
                bail!(Format, "a complex dataBuffer needs an even length")
            };
            // ND4J counts the steps of a complex array in reals. An odd step can only count whole numbers.
            if info.offset % 2 == 0
                && info.shape.iter().zip(&info.strides).all(|(&len, stride)| len <= 1 || stride % 2 == 0)
            {
                info.offset /= 2;
                info.strides.iter_mut().for_each(|stride| *stride /= 2);
            }
            info.apply(Buffer::from_vec(collect(pairs.iter().map(|&[re, im]| Ok(Complex::new(re, im))))?))
        }
        other => bail!(Format, "the typeField {other:?} is neither \"real\" nor \"complex\""),
    }
}

pub(crate) fn write_text(sink: &mut Sink, array: &NDArray) -> Result<()> {
    let (dtype, of_type) = (array.dtype(), Type::of(array.dtype())?);
    let is_known = !matches!(dtype, DType::BF16 | DType::U16 | DType::U32 | DType::U64);
    ensure!(
        is_known,
        DType,
        "this format cannot hold {dtype}, as ND4J does not read it there: use nd4j-json-base64"
    );
    write!(sink, "{{\"dataType\":\"{}\",\"shape\":{:?},\"data\":", of_type.name, array.shape())?;
    if dtype == DType::Utf8 {
        serde_json::Serializer::new(&mut *sink)
            .collect_seq(array.strings()?)
            .map_err(std::io::Error::from)?;
    } else {
        write_numbers(sink, array, dtype.working() == DType::F32)?;
    }
    Ok(sink.write_all(b"}\n")?)
}

pub(crate) fn write_base64(sink: &mut Sink, array: &NDArray) -> Result<()> {
    sink.write_all(b"{\"array\":\"")?;
    stream::write_base64(sink, array)?;
    Ok(sink.write_all(b"\"}\n")?)
}

pub(crate) fn write_legacy(sink: &mut Sink, array: &NDArray) -> Result<()> {
    ensure!(
        array.dtype().is_inexact(),
        DType,
        "this format cannot hold {}: it has only floats",
        array.dtype()
    );
    let (kind, parts) = if array.dtype().is_complex() { ("complex", 2) } else { ("real", 1) };
    let (shape, rank, count) = (array.shape(), array.rank(), array.len() * parts);
    let strides = Layout::dense(shape, Order::C)?.of_part(0, parts);
    sink.write_all(b"{\"dataBuffer\":")?;
    write_numbers(sink, array, false)?;
    write!(sink, ",\"shapeField\":{shape:?},\"strideField\":{:?},\"offsetField\":0,", strides.strides())?;
    Ok(writeln!(
        sink,
        "\"typeField\":\"{kind}\",\"rankField\":{rank},\"numElements\":{count},\"orderingField\":\"c\"}}"
    )?)
}

/// As Jackson does, with NaN and the infinities as strings.
fn write_numbers(sink: &mut Sink, array: &NDArray, are_single: bool) -> Result<()> {
    let mut digits = zmij::Buffer::new();
    let mut write_float = |sink: &mut Sink, value: f64| {
        sink.write_all(
            match value {
                f64::INFINITY => "\"Infinity\"",
                f64::NEG_INFINITY => "\"-Infinity\"",
                _ if value.is_nan() => "\"NaN\"",
                _ if are_single => digits.format(value as f32),
                _ => digits.format(value),
            }
            .as_bytes(),
        )
    };
    sink.write_all(b"[")?;
    for (position, value) in text::scalars(array).enumerate() {
        sink.write_all(if position == 0 { b"" } else { b"," })?;
        match value? {
            Scalar::Float(value) => write_float(sink, value)?,
            Scalar::Complex(Complex { re, im }) => {
                write_float(sink, re).and(sink.write_all(b",")).and(write_float(sink, im))?
            }
            whole => write!(sink, "{}", whole.to::<i64>()?)?,
        }
    }
    Ok(sink.write_all(b"]")?)
}
