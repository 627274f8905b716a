//! NumPy's file of one array.

mod descr;
mod header;

use std::io::Write;

use nd_array::{NDArray, Order};
use nd_buffer::{ByteOrder, DType, Result, bail, ensure, error};
use nd_shape::checked_len;

use crate::format::Probe;
use crate::growing::Strings;
use crate::sink::Sink;
use crate::source::Source;
use descr::Descr;
use header::Header;

pub(crate) fn is_npy(probe: &Probe) -> bool {
    probe.head.starts_with(header::MAGIC)
}

pub(crate) fn read(source: &mut Source) -> Result<NDArray> {
    let Header { descr, order, mut shape } = Header::read(source)?;
    let len = checked_len(&shape)?;
    let (unit, width, byte_order) = match descr {
        Descr::Number(dtype, byte_order) => {
            return NDArray::from_buffer(source.elements(dtype, len, byte_order)?, shape, order);
        }
        Descr::Unicode(width, byte_order) => (DType::U32, width, byte_order),
        Descr::Bytes(width) => (DType::U8, width, ByteOrder::NATIVE),
    };
    // Otherwise a file without data could ask for any amount of memory.
    ensure!(width > 0 || len <= 1 << 20, Format, "{len} strings of width 0 are over the limit of 2^20");
    let units =
        len.checked_mul(width).ok_or_else(|| error!(Format, "{len} strings of width {width} overflow"))?;
    let units = source.elements(unit, units, byte_order)?;
    let mut strings = Strings::default();
    for number in 0..len {
        let span = number * width..(number + 1) * width;
        let text = match unit {
            DType::U8 => String::from_utf8(unpadded(&units.as_slice()?[span]).to_vec()).ok(),
            _ => unpadded(&units.as_slice()?[span]).iter().copied().map(char::from_u32).collect(),
        };
        strings.push(&text.ok_or_else(|| error!(Format, "string {number} is not valid Unicode"))?)?;
    }
    drop(units);
    if order == Order::C {
        return strings.into_array(shape);
    }
    shape.reverse();
    Ok(strings.into_array(shape)?.t())
}

fn unpadded<T: Default + PartialEq>(units: &[T]) -> &[T] {
    &units[..units.iter().rposition(|unit| *unit != T::default()).map_or(0, |last| last + 1)]
}

/// Fails if [`write`] would refuse the array.
pub(crate) fn check_holds(array: &NDArray) -> Result<()> {
    match array.dtype() {
        DType::BF16 => bail!(DType, "npy cannot hold bf16: cast to f32, or use safetensors"),
        DType::Utf8 if array.strings()?.any(|text| text.ends_with('\0')) => {
            bail!(Value, "npy cannot hold a string that ends in NUL, which it uses for padding")
        }
        _ => Ok(()),
    }
}

pub(crate) fn write(sink: &mut Sink, array: &NDArray) -> Result<()> {
    check_holds(array)?;
    let is_transposed = array.is_contiguous(Order::F) && !array.is_contiguous(Order::C);
    let (order, stored) = if is_transposed { (Order::F, array.view().t()) } else { (Order::C, array.view()) };
    let header = |descr| Header { descr, order, shape: array.shape().to_vec() }.to_bytes();
    if array.dtype() != DType::Utf8 {
        sink.write_all(&header(Descr::Number(array.dtype(), ByteOrder::Little)))?;
        return sink.elements(&stored, ByteOrder::Little);
    }
    let width = stored.strings()?.map(|text| text.chars().count()).fold(1, usize::max);
    sink.write_all(&header(Descr::Unicode(width, ByteOrder::Little)))?;
    for text in stored.strings()? {
        for unit in text.chars().map(u32::from).chain(std::iter::repeat(0)).take(width) {
            sink.write_all(&unit.to_le_bytes())?;
        }
    }
    Ok(())
}
