//! The same elements under another shape or order of axes. The results share storage where they can.

use nd_buffer::{Result, error};
use nd_shape::{
    Axes, AxisSet, IntList, Integer, IntoAxes, IntoShape, Layout, Order, resolve_axis, resolve_shape,
};

use crate::operators::or_panic;
use crate::shaping::diagonal_of;
use crate::{NDArray, ViewMut};

fn swapped(layout: &Layout, first: i64, second: i64) -> Result<Layout> {
    let rank = layout.rank();
    let (a, b) = (resolve_axis(first, rank)?, resolve_axis(second, rank)?);
    Ok(layout.select_axes((0..rank).map(|axis| if axis == a || axis == b { a + b - axis } else { axis })))
}

fn moved(layout: &Layout, from: i64, to: i64) -> Result<Layout> {
    Ok(layout.with_axis_moved(resolve_axis(from, layout.rank())?, resolve_axis(to, layout.rank())?))
}

fn squeezed(layout: &Layout, axes: Axes) -> Result<Layout> {
    let units: AxisSet = (0..layout.rank()).filter(|&axis| layout.shape()[axis] == 1).collect();
    layout.squeezed(if axes.is_all() { units } else { axes.resolve(layout.rank())? })
}

fn flipped(layout: &Layout, axes: Axes) -> Result<Layout> {
    Ok(layout.flipped(axes.resolve(layout.rank())?))
}

impl NDArray {
    /// An owned handle with a layout made from its own, and an error that names `op`.
    ///
    /// # Safety
    /// `rearrange` must name only elements of the layout that it is given.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn rearranged(
        &self,
        op: &'static str,
        rearrange: impl FnOnce(&Layout) -> Result<Layout>,
    ) -> Result<Self> {
        let rearranged = self.try_clone().and_then(|handle| {
            let layout = rearrange(handle.layout())?;
            // SAFETY: the caller's promise.
            Ok(unsafe { handle.with_layout(layout) })
        });
        rearranged.map_err(|error| error.in_op(op))
    }

    #[inline]
    fn with_axes(&self, op: &'static str, rearrange: impl FnOnce(&Layout) -> Result<Layout>) -> Result<Self> {
        // SAFETY: each caller in this file uses a method of `Layout` that keeps to its elements.
        unsafe { self.rearranged(op, rearrange) }
    }

    /// The axes in reverse order: the transpose of a matrix, and no change to a vector.
    #[doc(alias = "transpose")]
    #[track_caller]
    pub fn t(&self) -> Self {
        or_panic(self.with_axes("t", |layout| Ok(layout.transposed())))
    }

    /// The axes in another order: axis `i` of the result is axis `order[i]` of this array.
    #[doc(alias = "permute_dims")]
    pub fn permute(&self, order: impl IntList) -> Result<Self> {
        self.with_axes("permute", |layout| layout.permuted(order.ints()))
    }

    /// Two axes exchanged. `swap_axes(-1, -2)` transposes each matrix of a batch.
    #[doc(alias = "swapaxes", alias = "swapAxes")]
    pub fn swap_axes(&self, first: impl Integer, second: impl Integer) -> Result<Self> {
        self.with_axes("swap_axes", |layout| swapped(layout, first.to_i64(), second.to_i64()))
    }

    /// Axis `from` at position `to`, with the others in their old order.
    #[doc(alias = "moveaxis")]
    pub fn move_axis(&self, from: impl Integer, to: impl Integer) -> Result<Self> {
        self.with_axes("move_axis", |layout| moved(layout, from.to_i64(), to.to_i64()))
    }

    /// A new axis of length 1, at position `axis` of the result.
    #[doc(alias = "unsqueeze", alias = "expandDims")]
    pub fn expand_dims(&self, axis: impl Integer) -> Result<Self> {
        self.with_axes("expand_dims", |layout| layout.with_new_axis(axis.to_i64()))
    }

    /// Without the given axes, which must have length 1. `..` drops every axis of length 1.
    pub fn squeeze(&self, axes: impl IntoAxes) -> Result<Self> {
        self.with_axes("squeeze", |layout| squeezed(layout, axes.into_axes()))
    }

    /// The given axes running backwards, without a copy. `..` reverses them all.
    #[doc(alias = "reverse", alias = "flipud", alias = "fliplr")]
    pub fn flip(&self, axes: impl IntoAxes) -> Result<Self> {
        self.with_axes("flip", |layout| flipped(layout, axes.into_axes()))
    }

    /// The elements repeated to fill `shape`, without a copy.
    #[doc(alias = "broadcast")]
    pub fn broadcast_to(&self, shape: impl IntoShape) -> Result<Self> {
        self.with_axes("broadcast_to", |layout| layout.broadcast_to(&shape.into_shape()))
    }

    /// The same elements, read and placed in C order, with another shape. One length may be -1, for what is
    /// left. It copies only if no strides can give that shape.
    pub fn reshape(&self, shape: impl IntList) -> Result<Self> {
        self.reshape_in(shape, Order::C)
    }

    /// [`reshape`](Self::reshape), reading and placing the elements in the given order, whatever the storage.
    pub fn reshape_in(&self, shape: impl IntList, order: Order) -> Result<Self> {
        let shape = resolve_shape(shape.ints(), self.layout()).map_err(|error| error.in_op("reshape"))?;
        self.reshaped(&shape, order).map_err(|error| error.in_op("reshape"))
    }

    /// The elements as a vector, in C order.
    #[doc(alias = "ravel")]
    pub fn flatten(&self) -> Result<Self> {
        self.reshape(self.len())
    }

    fn reshaped(&self, shape: &[usize], order: Order) -> Result<Self> {
        // SAFETY: a reshaped layout names the same elements, and so does a packed one of a packed copy.
        unsafe {
            if let Some(layout) = self.layout().reshaped(shape, order) {
                let is_owner = self.0.buffer().is_owner();
                return if is_owner {
                    Ok(self.try_clone()?.with_layout(layout))
                } else {
                    self.view_of(layout).try_clone()
                };
            }
            Ok(self.hidden_copy("reshape", Some(order))?.with_layout(Layout::dense(shape, order)?))
        }
    }
}

/// These hide the methods of [`NDArray`] that have their names, whose results would be copies that swallow a write.
impl ViewMut<'_> {
    fn with_axes(self, op: &'static str, rearrange: impl FnOnce(&Layout) -> Result<Layout>) -> Result<Self> {
        let layout = rearrange(self.layout()).map_err(|error| error.in_op(op))?;
        // SAFETY: each caller's layout names only elements of this one, and none of them twice.
        Ok(unsafe { self.with_layout(layout) })
    }

    /// [`NDArray::swap_axes`], for writing.
    pub fn swap_axes(self, first: impl Integer, second: impl Integer) -> Result<Self> {
        self.with_axes("swap_axes", |layout| swapped(layout, first.to_i64(), second.to_i64()))
    }

    /// [`NDArray::move_axis`], for writing.
    pub fn move_axis(self, from: impl Integer, to: impl Integer) -> Result<Self> {
        self.with_axes("move_axis", |layout| moved(layout, from.to_i64(), to.to_i64()))
    }

    /// [`NDArray::expand_dims`], for writing.
    pub fn expand_dims(self, axis: impl Integer) -> Result<Self> {
        self.with_axes("expand_dims", |layout| layout.with_new_axis(axis.to_i64()))
    }

    /// [`NDArray::squeeze`], for writing.
    pub fn squeeze(self, axes: impl IntoAxes) -> Result<Self> {
        self.with_axes("squeeze", |layout| squeezed(layout, axes.into_axes()))
    }

    /// [`NDArray::flip`], for writing.
    pub fn flip(self, axes: impl IntoAxes) -> Result<Self> {
        self.with_axes("flip", |layout| flipped(layout, axes.into_axes()))
    }

    /// [`NDArray::diagonal`], for writing.
    #[doc(alias = "fill_diagonal")]
    pub fn diagonal(self, above: impl Integer, rows: impl Integer, columns: impl Integer) -> Result<Self> {
        self.with_axes("diagonal", |layout| {
            diagonal_of(layout, above.to_i64(), rows.to_i64(), columns.to_i64())
        })
    }

    /// [`NDArray::reshape`], for writing. It is an error if no strides can give that shape.
    pub fn reshape(self, shape: impl IntList) -> Result<Self> {
        self.reshape_in(shape, Order::C)
    }

    /// [`NDArray::reshape_in`], for writing. It is an error if no strides can give that shape.
    pub fn reshape_in(self, shape: impl IntList, order: Order) -> Result<Self> {
        self.with_axes("reshape", |layout| {
            let shape = resolve_shape(shape.ints(), layout)?;
            layout.reshaped(&shape, order).ok_or_else(|| {
                error!(Shape, "a view of {layout:?} needs a copy to have shape {shape:?}, so it cannot be written that way")
            })
        })
    }

    /// [`NDArray::flatten`], for writing. It is an error if no stride walks the elements in C order.
    pub fn flatten(self) -> Result<Self> {
        self.reshape(-1)
    }
}
