//! Codecs for whole arrays.

use std::fmt;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use nd_array::{Device, IntoShape, NDArray, Order, device};
use nd_buffer::{Buffer, ByteOrder, DType, Error, ErrorKind, Result, ensure, error, try_with_capacity};
use nd_shape::{Shape, checked_len};

use super::{float8, gradient};
use crate::growing::Bytes;
use crate::nd4j::record;
use crate::sink::Sink;
use crate::source::Source;

/// A way of storing an array in fewer bytes. The lossy ones take real numbers only.
#[doc(alias = "NDArrayCompressor")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Codec {
    /// The bytes as they are.
    Noop,
    /// Lossless: gzip of ND4J's buffer record, which has no complex types.
    Gzip,
    /// Each value as `f16`, by way of `f32`.
    Float16,
    /// Each value as a float of 8 bits, 4 of them fraction. Sizes from 15.75 on become infinite.
    Float8,
    /// Each value cut toward zero and clamped to `i8`, with no scaling.
    Int8,
    /// Each value cut toward zero and clamped to `u8`, with no scaling.
    UInt8,
    /// Each value cut toward zero and clamped to `i16`, with no scaling.
    Int16,
    /// Each float as plus or minus this threshold if it is at least that large, and else as zero. ND4J's
    /// default is 0.001.
    Threshold(f32),
}

impl Codec {
    /// Compresses the elements, in C order. The array is left as it is.
    pub fn compress(self, array: impl AsRef<NDArray>) -> Result<Compressed> {
        let array = array.as_ref();
        let payload = self
            .check(array.dtype())
            .and_then(|()| array.read_on_host(|array| self.payload(array)))
            .map_err(|error| error.in_op("compress"))?;
        Ok(Compressed { codec: self, shape: array.shape().into_shape(), dtype: array.dtype(), payload })
    }

    fn check(self, dtype: DType) -> Result<()> {
        let is_lossless = matches!(self, Self::Noop | Self::Gzip);
        ensure!(
            dtype != DType::Utf8 && (is_lossless || !dtype.is_complex()),
            DType,
            "{self:?} does not take {dtype}"
        );
        Ok(())
    }

    /// The dtype of the payload's elements.
    fn stored(self, original: DType) -> DType {
        match self {
            Self::Noop => original,
            Self::Float16 => DType::F16,
            Self::Gzip | Self::Float8 | Self::UInt8 => DType::U8,
            Self::Int8 => DType::I8,
            Self::Int16 => DType::I16,
            Self::Threshold(_) => DType::I32,
        }
    }

    fn payload(self, array: &NDArray) -> Result<Vec<u8>> {
        let stored = match self {
            Self::Gzip => {
                let mut encoder = GzEncoder::new(Bytes::default(), Compression::default());
                Sink::to_stream(&mut encoder, &|sink| record::write(sink, array))?;
                return Ok(encoder.finish()?.0);
            }
            Self::Noop => array.try_clone(),
            Self::Float16 => array.cast(DType::F32)?.cast(DType::F16),
            Self::Float8 => array.map(float8::encode),
            Self::Int8 => array.map(|x: f64| x as i8),
            Self::UInt8 => array.map(|x: f64| x as u8),
            Self::Int16 => array.map(|x: f64| x as i16),
            Self::Threshold(threshold) => {
                let entries = gradient::count_entries(array, threshold)?;
                gradient::encode(&mut array.dup(Order::C)?.view_mut()?, threshold, Some(entries))
            }
        }?;
        let mut payload = try_with_capacity(stored.byte_len())?;
        Sink::to_stream(&mut payload, &|sink| sink.elements(&stored, ByteOrder::Little))?;
        Ok(payload)
    }
}

/// A compressed array, which knows its shape and dtype.
#[derive(Clone, PartialEq)]
pub struct Compressed {
    codec: Codec,
    shape: Shape,
    dtype: DType,
    payload: Vec<u8>,
}

impl Compressed {
    /// Puts together the parts of one that was stored or sent. [`decompress`](Self::decompress) checks the payload.
    pub fn from_parts(codec: Codec, shape: impl IntoShape, dtype: DType, payload: Vec<u8>) -> Result<Self> {
        let shape = shape.into_shape();
        checked_len(&shape).and(codec.check(dtype)).map_err(|error| error.in_op("from_parts"))?;
        Ok(Self { codec, shape, dtype, payload })
    }

    /// How it was compressed.
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// The shape of the array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The dtype of the array.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The compressed bytes, as ND4J has them on a little-endian machine.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// The size of the array's elements over that of the payload, or 1 if both are empty.
    pub fn ratio(&self) -> f64 {
        let ratio = self.len() as f64 * self.dtype.size() as f64 / self.payload.len() as f64;
        if ratio.is_nan() { 1.0 } else { ratio }
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The array, in C order. A payload that is corrupt, or not of this shape and dtype, is an error.
    pub fn decompress(&self) -> Result<NDArray> {
        let expanded = device::with_default(Device::Cpu, || self.expand());
        expanded.and_then(NDArray::onto_default_device).map_err(|error| error.in_op("decompress"))
    }

    fn expand(&self) -> Result<NDArray> {
        let (shape, stored) = (self.shape(), self.codec.stored(self.dtype));
        let elements = || {
            let needed = self.len().saturating_mul(stored.size());
            let fits = self.payload.len() == needed || matches!(self.codec, Codec::Threshold(_));
            ensure!(
                fits,
                Format,
                "shape {shape:?} calls for a payload of {needed} bytes, not {}",
                self.payload.len()
            );
            Buffer::from_bytes(&self.payload, stored, ByteOrder::Little)
        };
        match self.codec {
            Codec::Gzip => NDArray::from_buffer(self.gunzip().map_err(corrupt)?, shape, Order::C),
            Codec::Threshold(_) => {
                let words = elements()?;
                let count = words.len();
                gradient::expand(&NDArray::from_buffer(words, count, Order::C)?, shape, self.dtype)
            }
            Codec::Float8 => {
                NDArray::from_buffer(elements()?, shape, Order::C)?.map(float8::decode)?.cast(self.dtype)
            }
            _ => NDArray::from_buffer(elements()?, shape, Order::C)?.cast(self.dtype),
        }
    }

    fn gunzip(&self) -> Result<Buffer> {
        let mut source = Source::stream(GzDecoder::new(self.payload()));
        let (header, dtype, len) = (record::read_header(&mut source)?, self.dtype, self.len());
        ensure!(
            (header.dtype, header.count) == (Some(dtype), len),
            Format,
            "the payload is not a record of {len} {dtype} elements"
        );
        let elements = source.elements(dtype, len, ByteOrder::Big)?;
        // Reading to the end also checks the checksum.
        ensure!(source.peek(1)?.is_empty(), Format, "the payload expands past its {len} elements");
        Ok(elements)
    }
}

/// The payload is in memory, so a failure to read it is a fault of its own.
fn corrupt(error: Error) -> Error {
    if error.kind() == ErrorKind::Io { error!(Format, "the gzip payload is corrupt: {error}") } else { error }
}

impl fmt::Debug for Compressed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Compressed({}, {:?}, {:?}, {} bytes)",
            self.dtype,
            self.shape(),
            self.codec,
            self.payload.len()
        )
    }
}
