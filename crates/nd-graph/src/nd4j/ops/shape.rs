//! Ops that rearrange, join and cut arrays.

use nd_array::{NDArray, Padding};
use nd_buffer::{Result, bail, ensure, error};
use nd_shape::{Order, resolve_axis};

use crate::nd4j::arguments::{Arguments, axes, integers, length, number, order, shape};

/// A first integer may be minus the letter `c` or `f`. That chooses only how ND4J stores the result.
pub fn reshape(arguments: &Arguments) -> Result<NDArray> {
    let order = order(arguments.integer_or(0, 0).saturating_neg());
    let lengths = arguments.input_or_integers(1, usize::from(order.is_some()))?;
    arguments[0].reshape(lengths)
}

pub fn permute(arguments: &Arguments) -> Result<NDArray> {
    let (x, order) = (&arguments[0], arguments.input_or_integers(1, 0)?);
    if order.is_empty() { x.permute((0..x.rank()).rev().collect::<Vec<_>>()) } else { x.permute(order) }
}

/// A named axis whose length is not 1 stays.
pub fn squeeze(arguments: &Arguments) -> Result<NDArray> {
    let (x, named) = (&arguments[0], arguments.input_or_integers(1, 0)?);
    if named.is_empty() {
        return x.squeeze(..);
    }
    x.squeeze(axes(&named, x.rank())?.into_iter().filter(|&axis| x.shape()[axis] == 1).collect::<Vec<_>>())
}

pub fn shape_of(x: &NDArray) -> Result<NDArray> {
    NDArray::from_vec(x.shape().iter().map(|&len| len as i64).collect(), x.rank())
}

pub fn size_at(arguments: &Arguments) -> Result<NDArray> {
    let x = &arguments[0];
    NDArray::scalar(x.shape()[resolve_axis(arguments.input_or_integer(1, 0)?, x.rank())?])
}

fn joined(parts: &[NDArray], axis: i64) -> Result<NDArray> {
    let first = parts.first().ok_or_else(|| error!(Value, "there is nothing to join"))?;
    NDArray::concat(&parts.iter().collect::<Vec<_>>(), axis)?.cast(first.dtype())
}

/// With the first flag, the last input is the axis. A scalar counts as a vector, and ND4J's empty array as nothing.
pub fn concat(arguments: &Arguments) -> Result<NDArray> {
    let (parts, axis) = match arguments.inputs {
        [parts @ .., axis] if arguments.flag(0) == Some(true) => (parts, axis.item()?),
        parts => (parts, arguments.integer(0)?),
    };
    let has_others = parts.iter().any(|part| part.shape() != [0]);
    let parts = parts.iter().filter(|part| !has_others || part.shape() != [0]);
    let parts = parts.map(|part| if part.rank() == 0 { part.reshape(1) } else { part.try_clone() });
    joined(&parts.collect::<Result<Vec<_>>>()?, axis)
}

pub fn flatten(arguments: &Arguments) -> Result<NDArray> {
    let order = order(arguments.integer(0)?).ok_or_else(|| error!(Value, "the order must be c or f"))?;
    let parts = arguments.inputs.iter().map(|part| part.reshape_in(part.len(), order));
    joined(&parts.collect::<Result<Vec<_>>>()?, 0)
}

/// A matrix whose rows are counted by the axes before the given one.
pub fn flatten_2d(arguments: &Arguments) -> Result<NDArray> {
    let x = &arguments[0];
    let (rows, columns) = x.shape().split_at(resolve_axis(arguments.integer(0)?, x.rank())?);
    x.reshape(
        [rows, columns].map(|lengths| lengths.iter().fold(1_usize, |all, &len| all.saturating_mul(len))),
    )
}

/// Only the parts that the graph names are made, since an empty array may have any number of them.
pub fn unstack(arguments: &Arguments) -> Result<Vec<NDArray>> {
    let (x, axis) = (&arguments[0], arguments.integer(0)?);
    (0..arguments.call.outputs.len()).map(|index| x.slice_at(index, axis)?.try_clone()).collect()
}

/// Consecutive parts of the given lengths.
pub fn pieces(
    x: &NDArray,
    axis: usize,
    lengths: impl ExactSizeIterator<Item = usize>,
) -> Result<Vec<NDArray>> {
    // Empty parts cost the input nothing, but each is an array of its own.
    const MOST: usize = 1 << 24;
    ensure!(lengths.len() <= MOST, Shape, "{} parts are over the limit of {MOST}", lengths.len());
    let (mut end, len) = (0_usize, x.shape()[axis]);
    let piece = |size| {
        let start = end;
        end = end.saturating_add(size);
        ensure!(end <= len, Shape, "the parts are longer than axis {axis}, whose length is {len}");
        x.view().narrowed(axis, start..end)?.try_clone()
    };
    lengths.map(piece).collect()
}

/// An axis that is an input may come before the array or after it.
pub fn split(arguments: &Arguments) -> Result<Vec<NDArray>> {
    let (x, axis) = match *arguments.inputs {
        [axis, x] if axis.rank() == 0 => (x, axis.item()?),
        [x, axis] => (x, axis.item()?),
        _ => (&arguments[0], arguments.integer_or(1, 0)),
    };
    let (axis, parts) = (resolve_axis(axis, x.rank())?, length(arguments.integer(0)?)?);
    let len = x.shape()[axis];
    ensure!(parts > 0 && len.is_multiple_of(parts), Shape, "length {len} does not divide into {parts} parts");
    pieces(x, axis, std::iter::repeat_n(len / parts, parts.min(arguments.call.outputs.len())))
}

/// A length of -1 stands for what is left.
pub fn split_by_lengths(arguments: &Arguments) -> Result<Vec<NDArray>> {
    let (x, lengths) = (&arguments[0], integers(&arguments[1])?);
    let axis =
        resolve_axis(arguments.input(2).map_or(Ok(arguments.integer_or(0, 0)), NDArray::item)?, x.rank())?;
    let named = lengths.iter().filter(|&&len| len > 0).fold(0_i64, |all, &len| all.saturating_add(len));
    let resolved =
        lengths.iter().map(|&len| length(if len == -1 { x.shape()[axis] as i64 - named } else { len }));
    pieces(x, axis, resolved.collect::<Result<Vec<_>>>()?.into_iter())
}

/// The integers are the counts and then the axis.
pub fn repeat(arguments: &Arguments) -> Result<NDArray> {
    let [counts @ .., axis] = arguments.integers_from(0) else { bail!(Value, "the axis is missing") };
    arguments[0].repeat_each(NDArray::from_slice(counts, counts.len())?, *axis)
}

pub fn reverse(arguments: &Arguments) -> Result<NDArray> {
    arguments[0].flip(axes(&arguments.input_or_integers(1, 0)?, arguments[0].rank())?)
}

/// Without axes, the elements move as one list.
pub fn roll(arguments: &Arguments) -> Result<NDArray> {
    let (x, axes) = (&arguments[0], arguments.input_or_integers(2, 1)?);
    let shifts = arguments.input(1).map_or_else(|| Ok(vec![arguments.integer(0)?]), integers)?;
    if axes.is_empty() { x.flatten()?.roll(shifts, 0)?.reshape(x.shape()) } else { x.roll(shifts, axes) }
}

/// `mode` is 0 for a constant, 1 to reflect and 2 to mirror the edge too.
pub fn pad(arguments: &Arguments, mode: i64) -> Result<NDArray> {
    let (x, widths) = (&arguments[0], integers(&arguments[1])?);
    ensure!(
        widths.len() == 2 * x.rank(),
        Shape,
        "rank {} needs twice as many widths, not {}",
        x.rank(),
        widths.len()
    );
    let widths = widths.chunks(2).map(|pair| Ok((length(pair[0])?, length(pair[1])?)));
    let widths = widths.collect::<Result<Vec<_>>>()?;
    match (mode, arguments.input(2)) {
        (0, Some(value)) => x.pad_constant(&widths, value.reshape(())?),
        (0, None) => x.pad_constant(&widths, number(arguments.float_or(0, 0.0), x.dtype())?),
        (1, _) => x.pad(&widths, Padding::Reflect),
        (2, _) => x.pad(&widths, Padding::Symmetric),
        _ => bail!(Value, "the mode of padding is unknown"),
    }
}

/// It stays a view, so that it is fused, unless it is so large that memory must show it to be real.
pub fn broadcast_to(arguments: &Arguments) -> Result<NDArray> {
    let view = arguments[0].broadcast_to(shape(&integers(&arguments[1])?)?)?;
    if u32::try_from(view.len()).is_ok() { Ok(view) } else { view.dup(Order::C) }
}

/// Moves square blocks of pixels into the channels, or back.
pub fn blocks(arguments: &Arguments, into_channels: bool) -> Result<NDArray> {
    let (size, is_channels_last) = (length(arguments.integer(0)?)?, arguments.integer(1)? == 1);
    let x = if is_channels_last { arguments[0].try_clone()? } else { arguments[0].permute([0, 2, 3, 1])? };
    let &[batch, height, width, channels] = x.shape() else {
        bail!(Shape, "rank 4 is needed, not {}", x.rank())
    };
    ensure!(size > 0, Value, "the blocks are empty");
    let (area, grown) = (size.saturating_mul(size), |len: usize| len.saturating_mul(size));
    let (cut, result) = if into_channels {
        let (rows, columns) = (height / size, width / size);
        ([batch, rows, size, columns, size, channels], [batch, rows, columns, channels.saturating_mul(area)])
    } else {
        (
            [batch, height, width, size, size, channels / area],
            [batch, grown(height), grown(width), channels / area],
        )
    };
    let moved = x.reshape(cut)?.swap_axes(2, 3)?.reshape(result)?;
    if is_channels_last { Ok(moved) } else { moved.permute([0, 3, 1, 2]) }
}
