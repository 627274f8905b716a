//! Writing an array.

use nd_buffer::{ByteOrder, DType, Result, Scalar, try_with_capacity};
use nd_shape::Order;
use serde::ser::{Error, Serialize, SerializeSeq, SerializeStruct, Serializer};

use super::{FIELDS, NON_FINITE};
use crate::{NDArray, View};

/// A struct of `dtype`, `shape` and `data`, which is in C order. In text formats `data` is a flat list, with
/// `"NaN"`, `"Infinity"` and `"-Infinity"` as strings and complex numbers as two entries each. In binary formats
/// it is little-endian bytes. Strings are a list in both.
impl Serialize for NDArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [dtype, shape, data] = FIELDS;
        let mut fields = serializer.serialize_struct("NDArray", FIELDS.len())?;
        fields.serialize_field(dtype, self.dtype().name())?;
        fields.serialize_field(shape, self.shape())?;
        let on_host = self.on_host().map_err(|error| Error::custom(error.in_op("serialize")))?;
        fields.serialize_field(data, &Data(&on_host))?;
        fields.end()
    }
}

/// As for [`NDArray`].
impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

struct Data<'a>(&'a NDArray);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (array, dtype) = (self.0, self.0.dtype());
        if dtype == DType::Utf8 {
            return serializer.collect_seq(array.strings().map_err(Error::custom)?);
        }
        if !serializer.is_human_readable() {
            return with_bytes(array, |bytes| serializer.serialize_bytes(bytes)).map_err(Error::custom)?;
        }
        let parts = if dtype.is_complex() { 2 } else { 1 };
        let mut list = serializer.serialize_seq(array.len().checked_mul(parts))?;
        let real = |value| Real { value, is_single: dtype.real() != DType::F64 };
        for offset in array.layout().offsets() {
            match array.0.buffer().get_scalar(offset).map_err(Error::custom)? {
                Scalar::Bool(value) => list.serialize_element(&value)?,
                Scalar::Int(value) if dtype == DType::U64 => list.serialize_element(&(value as u64))?,
                Scalar::Int(value) => list.serialize_element(&(value as i64))?,
                other => {
                    let number = other.to_complex();
                    [number.re, number.im][..parts]
                        .iter()
                        .try_for_each(|&part| list.serialize_element(&real(part)))?
                }
            }
        }
        list.end()
    }
}

fn with_bytes<R>(array: &NDArray, take: impl FnOnce(&[u8]) -> R) -> Result<R> {
    let copy = (!array.is_contiguous(Order::C))
        .then(|| array.hidden_copy("serialize", Some(Order::C)))
        .transpose()?;
    let packed = copy.as_ref().unwrap_or(array);
    if packed.is_empty() {
        return Ok(take(&[]));
    }
    // SAFETY: the elements are packed from the first one on, have no padding, and are borrowed.
    let bytes = unsafe { std::slice::from_raw_parts(packed.0.data(), packed.byte_len()) };
    if ByteOrder::NATIVE == ByteOrder::Little {
        return Ok(take(bytes));
    }
    let mut swapped = try_with_capacity(bytes.len())?;
    swapped.extend_from_slice(bytes);
    ByteOrder::Little.convert(&mut swapped, array.dtype());
    Ok(take(&swapped))
}

struct Real {
    value: f64,
    is_single: bool,
}

impl Serialize for Real {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        /// The one `f32` whose shortest digits, read as an `f64` as JSON does, round to its neighbour.
        const ROUNDS_TWICE: f32 = 7.038531e-26;
        let Self { value, is_single } = *self;
        match NON_FINITE.iter().find(|(_, other)| *other == value || (other.is_nan() && value.is_nan())) {
            Some((name, _)) => serializer.serialize_str(name),
            None if is_single && value.abs() != f64::from(ROUNDS_TWICE) => {
                serializer.serialize_f32(value as f32)
            }
            None => serializer.serialize_f64(value),
        }
    }
}
