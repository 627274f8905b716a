//! Reading an array. Memory grows with the data that is there, whatever the shape claims.

use std::fmt;

use nd_buffer::{Buffer, ByteOrder, DType, Element, Result, Scalar, bail, ensure, error, with_type};
use nd_shape::Order;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::{FIELDS, NON_FINITE};
use crate::NDArray;

/// Reads what `Serialize` wrote, with the fields in any order.
impl<'de> Deserialize<'de> for NDArray {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("NDArray", &FIELDS, Fields)
    }
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = NDArray;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array's dtype, shape and data")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<NDArray, A::Error> {
        let dtype = parse_dtype(fields.next_element()?.ok_or_else(|| Error::missing_field("dtype"))?)?;
        let shape = fields.next_element()?.ok_or_else(|| Error::missing_field("shape"))?;
        let data =
            fields.next_element_seed(DataOf(Some(dtype)))?.ok_or_else(|| Error::missing_field("data"))?;
        data.into_array(dtype, shape).map_err(Error::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<NDArray, A::Error> {
        let (mut dtype, mut shape, mut data) = (None, None, None);
        while let Some(key) = fields.next_key::<String>()? {
            match key.as_str() {
                "dtype" if dtype.is_none() => dtype = Some(parse_dtype(fields.next_value()?)?),
                "shape" if shape.is_none() => shape = Some(fields.next_value()?),
                "data" if data.is_none() => data = Some(fields.next_value_seed(DataOf(dtype))?),
                "dtype" | "shape" | "data" => {
                    return Err(Error::custom(format_args!("duplicate field `{key}`")));
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        let dtype = dtype.ok_or_else(|| Error::missing_field("dtype"))?;
        let shape = shape.ok_or_else(|| Error::missing_field("shape"))?;
        data.ok_or_else(|| Error::missing_field("data"))?.into_array(dtype, shape).map_err(Error::custom)
    }
}

fn parse_dtype<E: Error>(name: String) -> Result<DType, E> {
    name.parse().map_err(Error::custom)
}

enum Data {
    /// Of the array's dtype, or of the type of its parts.
    Elements(Buffer),
    /// Strings, or what came before the dtype did.
    Entries(Vec<Entry>),
    Bytes(Vec<u8>),
}

impl Data {
    fn into_array(self, dtype: DType, shape: Vec<usize>) -> Result<NDArray> {
        let buffer = match self {
            Self::Entries(entries) if dtype == DType::Utf8 => {
                let mut strings = Vec::new();
                for entry in &entries {
                    match entry {
                        Entry::Text(text) => push(&mut strings, text)?,
                        Entry::Number(number) => bail!(DType, "{number} is not a string"),
                    }
                }
                return NDArray::from_strings(strings, shape);
            }
            Self::Entries(entries) => {
                let mut entries = entries.into_iter();
                elements(dtype, &mut || entries.next())?
            }
            Self::Elements(buffer) => buffer,
            Self::Bytes(bytes) => Buffer::from_bytes(&bytes, dtype, ByteOrder::Little)?,
        };
        if buffer.dtype() == dtype {
            return NDArray::from_buffer(buffer, shape, Order::C);
        }
        ensure!(
            buffer.len().is_multiple_of(2),
            Shape,
            "{} parts do not make whole complex numbers",
            buffer.len()
        );
        // SAFETY: a complex number is two of its parts, and is aligned as they are.
        NDArray::from_buffer(unsafe { buffer.reinterpret(dtype) }, shape, Order::C)
    }
}

/// A buffer of `dtype`, or of its parts.
fn elements(dtype: DType, next: &mut dyn FnMut() -> Option<Entry>) -> Result<Buffer> {
    fn typed<T: Element>(next: &mut dyn FnMut() -> Option<Entry>) -> Result<Buffer> {
        let mut values = Vec::<T>::new();
        while let Some(entry) = next() {
            push(&mut values, entry.number()?.to()?)?;
        }
        values.shrink_to_fit();
        Ok(Buffer::from_vec(values))
    }
    with_type!(dtype.real(), T in Float | Half | Integer | Bool => typed::<T>(next),
        else => bail!(DType, "elements of {dtype} are not numbers"))
}

fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    ensure!(values.try_reserve(1).is_ok(), Memory, "out of memory after {} elements", values.len());
    values.push(value);
    Ok(())
}

/// Reads `data`, knowing the dtype if that came first.
struct DataOf(Option<DType>);

impl<'de> DeserializeSeed<'de> for DataOf {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Data, D::Error> {
        match self.0 {
            Some(DType::Utf8) => deserializer.deserialize_seq(self),
            Some(_) if !deserializer.is_human_readable() => deserializer.deserialize_byte_buf(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for DataOf {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a flat list of elements, or their bytes")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Data, E> {
        match self.0 {
            Some(dtype) => {
                Buffer::from_bytes(bytes, dtype, ByteOrder::Little).map(Data::Elements).map_err(E::custom)
            }
            None => Ok(Data::Bytes(bytes.to_vec())),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Data, A::Error> {
        let Some(dtype) = self.0.filter(|&dtype| dtype != DType::Utf8) else {
            // Binary formats must be told that a string comes next.
            let mut next = || match self.0 {
                Some(_) => Ok(list.next_element()?.map(Entry::Text)),
                None => list.next_element(),
            };
            let mut entries = Vec::new();
            while let Some(entry) = next()? {
                push(&mut entries, entry).map_err(Error::custom)?;
            }
            return Ok(Data::Entries(entries));
        };
        let mut failure = None;
        let buffer =
            elements(dtype, &mut || list.next_element().map_err(|error| failure = Some(error)).ok()?);
        failure.map_or_else(|| buffer.map(Data::Elements).map_err(Error::custom), Err)
    }
}

enum Entry {
    Number(Scalar),
    Text(String),
}

impl Entry {
    fn number(self) -> Result<Scalar> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Text(text) => {
                let found = NON_FINITE.iter().find(|(name, _)| *name == text);
                found.map(|&(_, value)| value.into()).ok_or_else(|| error!(Value, "{text:?} is not a number"))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyEntry)
    }
}

struct AnyEntry;

impl Visitor<'_> for AnyEntry {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a truth value or a string")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Entry, E> {
        Ok(Entry::Number(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Entry, E> {
        Ok(Entry::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Entry, E> {
        Ok(Entry::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Entry, E> {
        Ok(Entry::Number(value.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Entry, E> {
        Ok(Entry::Text(text.to_owned()))
    }
}
