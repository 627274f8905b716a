//! Parts of an array, borrowed for writing.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr::NonNull;

use nd_buffer::{Buffer, DType, Element, Result, ensure, try_with_capacity};
use nd_shape::{IntList, Integer, IntoShape, Layout, Order, SliceItem, resolve_axis};

use crate::NDArray;
use crate::construct::layout_for;
use crate::view::{iterate_tads, part};

/// A part of an array, borrowed for writing. It derefs to [`NDArray`] for reading, and an owned handle made
/// that way is a copy.
///
/// Two parts that may overlap cannot be in use at once, and the array behind one cannot be swapped out:
///
/// ```compile_fail,E0502
/// let mut a = nd_array::array![[1, 2], [3, 4]];
/// a.row_mut(0).unwrap().assign(a.column(0).unwrap());
/// ```
///
/// ```compile_fail,E0596
/// let (mut a, mut b) = (nd_array::array![1], nd_array::array![2]);
/// std::mem::swap(&mut *a.view_mut().unwrap(), &mut b);
/// ```
// As for `View`, neither `Drop` nor `DerefMut` may be implemented.
pub struct ViewMut<'a>(pub(crate) NDArray, PhantomData<&'a mut NDArray>);

impl NDArray {
    /// The whole array, for writing. If its storage is shared, or it repeats elements as a broadcast array
    /// does, it first gets a copy of its own.
    ///
    /// A write goes to the handle that was borrowed: `a.t().row_mut(0)` writes to a temporary, and
    /// `a.view_mut()?.t().row_mut(0)` to `a`.
    #[inline]
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        self.make_writable()?;
        // SAFETY: the array is the only way to its elements, and is borrowed mutably.
        Ok(unsafe { ViewMut::new(self.0.buffer(), self.layout().clone()) })
    }

    #[inline]
    pub(crate) fn make_writable(&mut self) -> Result<()> {
        ensure!(self.dtype() != DType::Utf8, DType, "an array of utf8 strings cannot be written in place");
        if !self.is_writable() {
            ensure!(
                !self.is_traced(),
                Unsupported,
                "a traced array cannot be written through a view or element by element: use +=, assign, scatter or select"
            );
            *self = self.hidden_copy("copy on write", None)?;
            debug_assert!(self.is_writable());
        }
        Ok(())
    }
}

impl<'a> ViewMut<'a> {
    /// # Safety
    /// The layout must not overlap itself, and nothing else may use its elements for `'a`.
    #[inline]
    unsafe fn new(buffer: &Buffer, layout: Layout) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NDArray::from_parts(buffer.lend_for_writing(), layout) }, PhantomData)
    }

    /// The elements of an array, whatever else shares them.
    ///
    /// # Safety
    /// The layout must not overlap itself, and nothing else may use its elements while this view does.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn over(array: &'a NDArray) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(array.0.buffer(), array.layout().clone()) }
    }

    /// A slice, seen in C order as an array of the given shape, without a copy.
    pub fn from_slice<T: Element>(values: &'a mut [T], shape: impl IntoShape) -> Result<Self> {
        let len = values.len();
        let layout =
            layout_for(len, &shape.into_shape(), Order::C).map_err(|error| error.in_op("from_slice"))?;
        // SAFETY: the layout covers the slice, which the view borrows mutably.
        Ok(unsafe { Self::new(&Buffer::from_borrowed(NonNull::from(values).cast(), T::DTYPE, len), layout) })
    }

    /// The layout must be a part of this view's, and the caller must see that no two parts in use overlap.
    #[inline]
    fn part(&self, layout: Layout) -> ViewMut<'a> {
        // SAFETY: every caller consumes or mutably borrows this view.
        unsafe { Self::new(self.0.0.buffer(), layout) }
    }

    /// The same view with any layout.
    ///
    /// # Safety
    /// The layout must name only elements of this view, and each of them once.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn with_layout(self, layout: Layout) -> Self {
        self.part(layout)
    }

    /// The same view, for a shorter time. It never fails; it has the signature of [`NDArray::view_mut`].
    #[inline]
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        Ok(self.part(self.layout().clone()))
    }

    #[inline]
    pub(crate) fn make_writable(&mut self) -> Result<()> {
        Ok(())
    }

    /// The axes in reverse order.
    #[inline]
    pub fn t(self) -> Self {
        self.part(self.layout().transposed())
    }

    /// The axes in another order: axis `i` of the result is axis `order[i]` of this view.
    pub fn permute(self, order: impl IntList) -> Result<Self> {
        Ok(self.part(part::permute(self.layout(), order)?))
    }

    /// The part that [`s!`](crate::s) describes. To keep this view, use [`slice_mut`](Self::slice_mut).
    #[inline]
    pub fn slice(self, items: impl AsRef<[SliceItem]>) -> Result<Self> {
        Ok(self.part(part::slice(self.layout(), items.as_ref())?))
    }

    /// The parts before and from `index` along `axis`. A negative index counts from the end.
    pub fn split_at(self, index: impl Integer, axis: impl Integer) -> Result<(Self, Self)> {
        let split = || {
            let (axis, index) = (resolve_axis(axis.to_i64(), self.rank())?, index.to_i64());
            let len = self.shape()[axis];
            let at = if index == len as i64 { len } else { nd_shape::resolve_index(index, axis, len)? };
            Ok((
                self.part(self.layout().narrowed(axis, 0, at)?),
                self.part(self.layout().narrowed(axis, at, len - at)?),
            ))
        };
        split().map_err(|error: nd_buffer::Error| error.in_op("split_at"))
    }

    fn chunks(self, len: usize, axis: i64) -> Result<Vec<Self>> {
        ensure!(len > 0, Value, "the length of a part must be at least 1");
        let axis = resolve_axis(axis, self.rank())?;
        let whole = self.shape()[axis];
        let mut parts = try_with_capacity(whole.div_ceil(len))?;
        for start in (0..whole).step_by(len) {
            parts.push(self.part(self.layout().narrowed(axis, start, len.min(whole - start))?));
        }
        Ok(parts)
    }
}

/// The methods that give a part for writing.
macro_rules! part_methods {
    () => {
        /// [`slice`](NDArray::slice), for writing.
        #[inline]
        pub fn slice_mut(&mut self, items: impl AsRef<[SliceItem]>) -> Result<ViewMut<'_>> {
            self.view_mut()?.slice(items)
        }

        /// [`row`](NDArray::row), for writing.
        #[inline]
        pub fn row_mut(&mut self, index: impl Integer) -> Result<ViewMut<'_>> {
            self.part_mut(|layout| part::at("row", layout, 0, index.to_i64()))
        }

        /// [`column`](NDArray::column), for writing.
        #[inline]
        pub fn column_mut(&mut self, index: impl Integer) -> Result<ViewMut<'_>> {
            self.part_mut(|layout| part::at("column", layout, 1, index.to_i64()))
        }

        /// [`slice_at`](NDArray::slice_at), for writing.
        pub fn slice_at_mut(&mut self, index: impl Integer, axis: impl Integer) -> Result<ViewMut<'_>> {
            self.part_mut(|layout| part::at("slice_at", layout, axis.to_i64(), index.to_i64()))
        }

        /// [`tad`](NDArray::tad), for writing.
        pub fn tad_mut(&mut self, number: impl Integer, axes: impl IntList) -> Result<ViewMut<'_>> {
            self.part_mut(|layout| part::tad(layout, number.to_i64(), axes))
        }

        /// [`tads`](NDArray::tads), for writing. The parts are disjoint, so they can go to different threads.
        pub fn tads_mut(&mut self, axes: impl IntList) -> Result<TadsMut<'_>> {
            let whole = self.view_mut()?;
            let layouts = part::tads(whole.layout(), axes)?;
            Ok(TadsMut { whole, numbers: 0..layouts.count(), layouts })
        }

        /// Parts that are `len` long along `axis`, but for the last, which may be shorter. They are disjoint, so
        /// they can go to different threads.
        #[doc(alias = "axis_chunks_iter_mut")]
        pub fn chunks_mut(&mut self, len: usize, axis: impl Integer) -> Result<Vec<ViewMut<'_>>> {
            self.view_mut()?.chunks(len, axis.to_i64()).map_err(|error| error.in_op("chunks_mut"))
        }

        #[inline]
        fn part_mut(&mut self, part: impl FnOnce(&Layout) -> Result<Layout>) -> Result<ViewMut<'_>> {
            let whole = self.view_mut()?;
            Ok(whole.part(part(whole.layout())?))
        }
    };
}

impl NDArray {
    part_methods!();
}

impl ViewMut<'_> {
    part_methods!();
}

impl Deref for ViewMut<'_> {
    type Target = NDArray;

    #[inline]
    fn deref(&self) -> &NDArray {
        &self.0
    }
}

impl AsRef<NDArray> for ViewMut<'_> {
    #[inline]
    fn as_ref(&self) -> &NDArray {
        &self.0
    }
}

/// An iterator over disjoint sub-arrays, for writing. See [`NDArray::tads_mut`].
pub struct TadsMut<'a> {
    /// Never read or written: the parts that were given out own its elements.
    whole: ViewMut<'a>,
    layouts: nd_shape::Tads,
    numbers: Range<usize>,
}

iterate_tads!(TadsMut, ViewMut);

impl std::fmt::Debug for TadsMut<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TadsMut").field("numbers", &self.numbers).finish_non_exhaustive()
    }
}

mod sealed {
    pub trait Sealed {}
}

/// Where a function can write its result: a [`ViewMut`], `&mut ViewMut` or `&mut NDArray`.
pub trait Destination: sealed::Sealed {
    /// The elements, for writing.
    #[doc(hidden)]
    fn writer(&mut self) -> Result<ViewMut<'_>>;
}

macro_rules! destinations {
    ($($type:ty),+) => {$(
        impl sealed::Sealed for $type {}
        impl Destination for $type {
            #[inline]
            fn writer(&mut self) -> Result<ViewMut<'_>> {
                self.view_mut()
            }
        }
    )+};
}
destinations!(ViewMut<'_>, &mut ViewMut<'_>, &mut NDArray);
