//! Borrowed parts of an array.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr::NonNull;

use nd_buffer::{Buffer, Element, Result, ensure};
use nd_shape::{IntList, Integer, IntoShape, Layout, Order, SliceItem, resolve_axis};

use crate::NDArray;
use crate::construct::layout_for;

/// A part of an array, borrowed for reading. It derefs to [`NDArray`], so every method works on it;
/// `clone` gives an array that is free of the borrow.
///
/// It cannot be written, and the array cannot be written or dropped while it is in use:
///
/// ```compile_fail,E0596
/// nd_array::array![[1, 2]].row(0).unwrap().fill(0);
/// ```
///
/// ```compile_fail,E0502
/// let mut a = nd_array::array![[1, 2]];
/// let row = a.row(0).unwrap();
/// a += 1;
/// println!("{row}");
/// ```
// It must not implement `Drop`, which would stretch the borrow to the end of the scope, or `DerefMut`, which
// would let `mem::swap` carry the uncounted handle away.
pub struct View<'a>(pub(crate) NDArray, PhantomData<&'a NDArray>);

/// The layouts of parts, with errors that name the method.
pub(crate) mod part {
    use super::*;

    pub fn slice(layout: &Layout, items: &[SliceItem]) -> Result<Layout> {
        layout.sliced(items).map_err(|error| error.in_op("slice"))
    }

    #[inline]
    pub fn at(op: &'static str, layout: &Layout, axis: i64, index: i64) -> Result<Layout> {
        resolve_axis(axis, layout.rank())
            .and_then(|axis| layout.indexed(axis, index))
            .map_err(|error| error.in_op(op))
    }

    pub fn tads(layout: &Layout, axes: impl IntList) -> Result<nd_shape::Tads> {
        layout.tads(axes.ints()).map_err(|error| error.in_op("tad"))
    }

    pub fn tad(layout: &Layout, number: i64, axes: impl IntList) -> Result<Layout> {
        tads(layout, axes)?.get(number).map_err(|error| error.in_op("tad"))
    }

    pub fn permute(layout: &Layout, order: impl IntList) -> Result<Layout> {
        layout.permuted(order.ints()).map_err(|error| error.in_op("permute"))
    }
}

/// The methods that give a view. On a view, the result borrows from the array and not from the view.
macro_rules! view_methods {
    ($life:lifetime) => {
        /// The whole array.
        #[inline]
        pub fn view(&self) -> View<$life> {
            self.part(self.layout().clone())
        }

        /// The part that [`s!`](crate::s) describes. A range is cut to fit its axis; an index must fit.
        #[inline(always)]
        pub fn slice(&self, items: impl AsRef<[SliceItem]>) -> Result<View<$life>> {
            match self.layout().sliced_simply(items.as_ref()) {
                Some(layout) => Ok(self.part(layout)),
                None => Ok(self.part(part::slice(self.layout(), items.as_ref())?.rebuilt())),
            }
        }

        /// The part at one position of the first axis. A negative index counts from the end.
        #[doc(alias = "getRow")]
        #[inline]
        pub fn row(&self, index: impl Integer) -> Result<View<$life>> {
            Ok(self.part(part::at("row", self.layout(), 0, index.to_i64())?))
        }

        /// The part at one position of the second axis. A negative index counts from the end.
        #[doc(alias = "getColumn")]
        #[inline]
        pub fn column(&self, index: impl Integer) -> Result<View<$life>> {
            Ok(self.part(part::at("column", self.layout(), 1, index.to_i64())?))
        }

        /// The part at one position of any axis, without that axis. A negative index counts from the end.
        #[doc(alias = "index_axis")]
        #[inline]
        pub fn slice_at(&self, index: impl Integer, axis: impl Integer) -> Result<View<$life>> {
            Ok(self.part(part::at("slice_at", self.layout(), axis.to_i64(), index.to_i64())?))
        }

        /// One of the sub-arrays that keep `axes` whole. They are numbered in C order of the other axes, so
        /// for a matrix `tad(i, 1)` is a row and `tad(i, 0)` a column.
        #[doc(alias = "tensorAlongDimension")]
        pub fn tad(&self, number: impl Integer, axes: impl IntList) -> Result<View<$life>> {
            Ok(self.part(part::tad(self.layout(), number.to_i64(), axes)?))
        }

        /// All the sub-arrays that keep `axes` whole, in the order of [`tad`](Self::tad).
        #[doc(alias = "tensorsAlongDimension")]
        pub fn tads(&self, axes: impl IntList) -> Result<Tads<$life>> {
            let layouts = part::tads(self.layout(), axes)?;
            Ok(Tads { whole: self.view(), numbers: 0..layouts.count(), layouts })
        }

        /// The layout must be derived from this array's.
        #[inline]
        fn part(&self, layout: Layout) -> View<$life> {
            // SAFETY: the view lives no longer than the borrow of the buffer.
            unsafe { View::new(self.tensor().buffer().lend(), layout) }
        }
    };
}

impl NDArray {
    view_methods!('_);

    /// A view with any layout.
    ///
    /// # Safety
    /// The layout must name only elements of this array, as one derived from its layout does.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn view_of(&self, layout: Layout) -> View<'_> {
        self.part(layout)
    }

    /// The real parts (0) or the imaginary parts (1) of a complex array. A real array is its own part 0.
    #[doc(hidden)]
    pub fn complex_part(&self, part: usize) -> View<'_> {
        let dtype = self.dtype().real();
        let parts = self.dtype().size() / dtype.size();
        // SAFETY: a complex number is two reals. The handle cannot be shared, since its dtype is not the owner's.
        unsafe {
            View::new(
                self.0.buffer().lend_for_writing().reinterpret(dtype),
                self.layout().of_part(part % parts, parts),
            )
        }
    }
}

impl<'a> View<'a> {
    /// # Safety
    /// The layout must lie within the buffer, whose elements stay valid and unchanged for `'a`.
    #[inline]
    pub(crate) unsafe fn new(buffer: Buffer, layout: Layout) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NDArray::from_parts(buffer, layout) }, PhantomData)
    }

    /// A slice, seen in C order as an array of the given shape, without a copy.
    pub fn from_slice<T: Element>(values: &'a [T], shape: impl IntoShape) -> Result<Self> {
        let layout = layout_for(values.len(), &shape.into_shape(), Order::C)
            .map_err(|error| error.in_op("from_slice"))?;
        // SAFETY: the layout covers the slice, which the view borrows.
        Ok(unsafe {
            Self::new(Buffer::from_borrowed(NonNull::from(values).cast(), T::DTYPE, values.len()), layout)
        })
    }

    view_methods!('a);

    /// The axes in reverse order.
    #[inline]
    pub fn t(&self) -> View<'a> {
        self.part(self.layout().transposed())
    }

    /// The axes in another order: axis `i` of the result is axis `order[i]` of this view.
    pub fn permute(&self, order: impl IntList) -> Result<View<'a>> {
        Ok(self.part(part::permute(self.layout(), order)?))
    }

    /// The elements between two positions of an axis.
    #[doc(hidden)]
    pub fn narrowed(&self, axis: usize, range: Range<usize>) -> Result<View<'a>> {
        ensure!(axis < self.rank(), Axis, "axis {axis} is out of range for an array of rank {}", self.rank());
        Ok(self.part(self.layout().narrowed(axis, range.start, range.len())?))
    }
}

impl Deref for View<'_> {
    type Target = NDArray;

    #[inline]
    fn deref(&self) -> &NDArray {
        &self.0
    }
}

impl AsRef<NDArray> for View<'_> {
    #[inline]
    fn as_ref(&self) -> &NDArray {
        &self.0
    }
}

/// An iterator over sub-arrays. See [`NDArray::tads`].
#[derive(Debug)]
pub struct Tads<'a> {
    whole: View<'a>,
    layouts: nd_shape::Tads,
    numbers: Range<usize>,
}

/// Implements the iterator traits for a type with `numbers` and a way to make the view of one.
macro_rules! iterate_tads {
    ($Iterator:ident, $Item:ident) => {
        impl<'a> Iterator for $Iterator<'a> {
            type Item = $Item<'a>;

            fn next(&mut self) -> Option<$Item<'a>> {
                self.nth(0)
            }

            fn nth(&mut self, skipped: usize) -> Option<$Item<'a>> {
                self.numbers.nth(skipped).map(|number| self.whole.part(self.layouts.at(number)))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.numbers.size_hint()
            }
        }

        impl DoubleEndedIterator for $Iterator<'_> {
            fn next_back(&mut self) -> Option<Self::Item> {
                self.numbers.next_back().map(|number| self.whole.part(self.layouts.at(number)))
            }
        }

        impl ExactSizeIterator for $Iterator<'_> {}
    };
}
pub(crate) use iterate_tads;

iterate_tads!(Tads, View);
