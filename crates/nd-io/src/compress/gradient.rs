//! Threshold and bitmap encodings, word for word as ND4J writes them.
//!
//! Both are `i32` vectors that start with four words: the number of entries (for a bitmap, of elements), the
//! number of elements, the bits of the threshold as `f32`, and 0 for entries or 1 for a bitmap.

use nd_array::dispatch::{dispatch, dispatch_in_place};
use nd_array::{Destination, Device, NDArray, Order, ViewMut, device, s};
use nd_buffer::{DType, Result, ensure};
use nd_ops::encode::{ELEMENTS_PER_WORD, EncodeOp};
use nd_ops::{Binary, Combine, Reduce, Reduction};
use nd_shape::AxisSet;

const HEADER: usize = 4;

/// Takes one step of `threshold` out of each element that is at least that large, either way, and lists
/// those elements. What is left in `residual` goes into the next encoding.
///
/// At most `cap` elements are listed, the first in C order. As in ND4J, when that would be fewer than two
/// the result is `None` and nothing changes.
#[doc(alias = "thresholdEncode")]
pub fn encode_threshold(
    mut residual: impl Destination,
    threshold: f32,
    cap: Option<usize>,
) -> Result<Option<NDArray>> {
    let encoded = residual.writer().and_then(|mut residual| {
        let entries = count_entries(&residual, threshold)?.min(cap.unwrap_or(usize::MAX));
        (entries >= 2).then(|| encode(&mut residual, threshold, Some(entries))).transpose()
    });
    encoded.map_err(|error| error.in_op("encode_threshold"))
}

/// Adds the steps of a threshold encoding to `target`. A corrupt encoding is an error, and changes nothing.
#[doc(alias = "thresholdDecode")]
pub fn decode_threshold(encoded: impl AsRef<NDArray>, mut target: impl Destination) -> Result<()> {
    target
        .writer()
        .and_then(|target| decode(encoded.as_ref(), target, false))
        .map_err(|error| error.in_op("decode_threshold"))
}

/// What [`encode_bitmap`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bitmap {
    /// The encoding.
    pub encoded: NDArray,
    /// How many elements took a step, whole or half.
    pub count: usize,
}

/// Like [`encode_threshold`], with two bits for every element, which is smaller once more than one in 16 take
/// a step. As in ND4J, a negative element of at least half the threshold takes half a step.
#[doc(alias = "bitmapEncode")]
pub fn encode_bitmap(mut residual: impl Destination, threshold: f32) -> Result<Bitmap> {
    let bitmap = residual.writer().and_then(|mut residual| {
        check(&residual, threshold)?;
        let encoded = encode(&mut residual, threshold, None)?;
        let steps = |&word: &i32| ((word | word >> 16) as u16).count_ones() as usize;
        Ok(Bitmap { count: encoded.as_slice()?[HEADER..].iter().map(steps).sum(), encoded })
    });
    bitmap.map_err(|error| error.in_op("encode_bitmap"))
}

/// Adds the steps of a bitmap encoding to `target`. A corrupt encoding is an error, and changes nothing.
#[doc(alias = "bitmapDecode")]
pub fn decode_bitmap(encoded: impl AsRef<NDArray>, mut target: impl Destination) -> Result<()> {
    target
        .writer()
        .and_then(|target| decode(encoded.as_ref(), target, true))
        .map_err(|error| error.in_op("decode_bitmap"))
}

/// On the CPU, where it costs no transfer and goes with arrays on any device.
fn number(value: f32, dtype: DType) -> Result<NDArray> {
    device::with_default(Device::Cpu, || NDArray::full((), value, dtype))
}

fn check(array: &NDArray, threshold: f32) -> Result<()> {
    let (dtype, len) = (array.dtype(), array.len());
    ensure!(dtype.is_float(), DType, "{dtype} is not supported: real floats are needed");
    ensure!(
        len <= i32::MAX as usize,
        Shape,
        "{len} elements are more than the encoding's limit of {}",
        i32::MAX
    );
    let step: f64 = number(threshold, dtype)?.item()?;
    ensure!(
        step > 0.0 && step.is_finite(),
        Value,
        "the threshold {threshold} is not a positive, finite {dtype}"
    );
    Ok(())
}

pub(super) fn count_entries(array: &NDArray, threshold: f32) -> Result<usize> {
    check(array, threshold)?;
    let count = |op, limit: f32| {
        let dtype = array.dtype();
        let count = Reduce {
            combine: Some(Combine { op, dtype }),
            ..Reduce::new(Reduction::Sum, AxisSet::all(array.rank()))
        };
        dispatch(count, &[array, &number(limit, dtype)?])?.item::<u64>()
    };
    Ok((count(Binary::GreaterEqual, threshold)? + count(Binary::LessEqual, -threshold)?) as usize)
}

fn bitmap_words(len: usize) -> usize {
    len / ELEMENTS_PER_WORD + 1
}

/// A list of so many entries, or else a bitmap.
pub(super) fn encode(residual: &mut ViewMut, threshold: f32, entries: Option<usize>) -> Result<NDArray> {
    let (len, bitmap) = (residual.len(), entries.is_none());
    let words = HEADER + entries.unwrap_or(bitmap_words(len));
    let mut encoded = residual.on_own_device(|| NDArray::zeros(words, DType::I32))?;
    let header = [entries.unwrap_or(len) as i32, len as i32, threshold.to_bits() as i32, bitmap.into()];
    encoded
        .slice_mut(s![..HEADER])?
        .assign(residual.on_own_device(|| NDArray::from_slice(&header, HEADER))?)?;
    let op = EncodeOp { bitmap, decode: false, threshold };
    dispatch_in_place(op, &mut [&mut residual.view_mut()?, &mut encoded.slice_mut(s![HEADER..])?], &[])?;
    Ok(encoded)
}

/// The array of a threshold encoding. It is allocated only once the header is known to agree with its shape.
pub(super) fn expand(encoded: &NDArray, shape: &[usize], dtype: DType) -> Result<NDArray> {
    _ = read_header(encoded, shape.iter().product(), false)?;
    let mut array = NDArray::zeros(shape, dtype)?;
    decode(encoded, array.view_mut()?, false)?;
    Ok(array)
}

fn decode(encoded: &NDArray, mut target: ViewMut, bitmap: bool) -> Result<()> {
    let (op, words) = read_header(encoded, target.len(), bitmap)?;
    dispatch_in_place(op, &mut [&mut target], &[words.slice(s![HEADER..])?.as_ref()])
}

/// Checks an encoding of so many elements, and gives the op that decodes it and all its words as a vector.
fn read_header(encoded: &NDArray, elements: usize, bitmap: bool) -> Result<(EncodeOp, NDArray)> {
    ensure!(encoded.dtype() == DType::I32, DType, "an encoding is of i32, not {}", encoded.dtype());
    ensure!(
        encoded.len() >= HEADER,
        Format,
        "an encoding has at least {HEADER} words, not {}",
        encoded.len()
    );
    let words = encoded.reshape_in(-1, Order::C)?;
    let word = |position: usize| words.get::<i32>(position);
    let (count, len, threshold, kind) = (word(0)?, word(1)?, f32::from_bits(word(2)? as u32), word(3)?);
    let name = if bitmap { "bitmap" } else { "threshold" };
    ensure!(kind == i32::from(bitmap), Format, "word 3 is {kind}, so this is not a {name} encoding");
    ensure!(
        usize::try_from(len) == Ok(elements),
        Shape,
        "the encoding is of {len} elements, and the target has {elements}"
    );
    ensure!(
        threshold > 0.0 && threshold.is_finite(),
        Format,
        "the threshold {threshold} is not positive and finite"
    );
    ensure!(
        (0..=len).contains(&count) && (count == len || !bitmap),
        Format,
        "word 0 is {count}, which does not fit {len} elements"
    );
    let needed = HEADER + if bitmap { bitmap_words(elements) } else { count as usize };
    ensure!(
        words.len() == needed,
        Format,
        "the header calls for {needed} words, but there are {}",
        words.len()
    );
    if bitmap {
        let used = (1 << (elements % ELEMENTS_PER_WORD)) - 1;
        ensure!(
            word(needed - 1)? & !(used | used << 16) == 0,
            Format,
            "the last word has bits past element {len}"
        );
    }
    Ok((EncodeOp { bitmap, decode: true, threshold }, words))
}
