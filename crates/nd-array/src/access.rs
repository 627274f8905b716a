//! Reading elements.

use std::ptr::NonNull;

use nd_buffer::{Buffer, DType, Element, FromElement, Result, Scalar, ensure, error, try_with_capacity};
use nd_ops::profile::{Activity, timed};
use nd_ops::{Cast, Op};
use nd_shape::{IntList, Layout, Offsets, Order};

use crate::NDArray;
use crate::dispatch::write;

impl NDArray {
    /// The element at `index`, converted as [`Scalar::to`] does: rounded for a float type, and exactly or not
    /// at all for an integer type. Negative indices count from the end.
    #[doc(alias = "getDouble", alias = "getFloat", alias = "getInt")]
    #[inline]
    pub fn get<T: FromElement>(&self, index: impl IntList) -> Result<T> {
        let read = || T::from_element(self.get_at(self.layout().offset_of(index.ints())?)?);
        timed(Activity::Op, "get", self.dtype().size(), read).map_err(|error| error.in_op("get"))
    }

    /// The element at `index`, whatever its numeric dtype.
    #[doc(alias = "getNumber")]
    pub fn get_scalar(&self, index: impl IntList) -> Result<Scalar> {
        let read = || self.scalar_at(self.layout().offset_of(index.ints())?);
        timed(Activity::Op, "get", self.dtype().size(), read).map_err(|error| error.in_op("get_scalar"))
    }

    /// The element of an array that has exactly one, converted as by [`get`](Self::get).
    #[inline]
    pub fn item<T: FromElement>(&self) -> Result<T> {
        let read = || {
            ensure!(
                self.len() == 1,
                Shape,
                "an array of shape {:?} does not have exactly one element",
                self.shape()
            );
            T::from_element(self.get_at(self.offset())?)
        };
        timed(Activity::Op, "get", self.dtype().size(), read).map_err(|error| error.in_op("item"))
    }

    /// The elements in C order, converted as by [`get`](Self::get).
    #[doc(alias = "toDoubleVector", alias = "tolist")]
    pub fn to_vec<T: FromElement>(&self) -> Result<Vec<T>> {
        let values = match self.0.is_on_host() {
            true => timed(Activity::Transfer, "cpu to host", self.byte_len(), || self.collect()),
            false => self.on_host().and_then(|on_host| on_host.collect()),
        };
        values.and_then(T::from_elements).map_err(|error| error.in_op("to_vec"))
    }

    fn collect<T: Element>(&self) -> Result<Vec<T>> {
        let mut values = try_with_capacity::<T>(self.len())?;
        if !self.always_converts_to(T::DTYPE) {
            for offset in self.layout().offsets() {
                values.push(self.0.buffer().get(offset)?);
            }
            return Ok(values);
        }
        let layout = Layout::dense(self.shape(), Order::C)?;
        // SAFETY: the target is the vector's own room, and the cast writes all of it.
        unsafe {
            let room = Buffer::from_borrowed(
                NonNull::from(values.spare_capacity_mut()).cast(),
                T::DTYPE,
                self.len(),
            );
            write(
                &Op::Cast(Cast { dtype: T::DTYPE, order: None }),
                &[self],
                &[&Self::from_parts(room, layout)],
            )?;
            values.set_len(self.len());
        }
        Ok(values)
    }

    /// Whether [`Scalar::to`] accepts every value of this array's dtype.
    pub(crate) fn always_converts_to(&self, dtype: DType) -> bool {
        let own = self.dtype();
        if dtype.is_inexact() {
            own.fits_kind_of(dtype)
        } else {
            own.promote(dtype).is_ok_and(|common| common == dtype)
        }
    }

    /// Fails unless every element can be read as `dtype`.
    pub(crate) fn check_converts_to(&self, dtype: DType) -> Result<()> {
        ensure!(
            self.always_converts_to(dtype),
            DType,
            "not every {} fits {dtype}: cast the array first",
            self.dtype()
        );
        Ok(())
    }

    /// The elements, which must be of type `T` and contiguous in C order, without a copy.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        if !self.0.is_on_host() {
            return self.mirrored_slice().map_err(|error| error.in_op("as_slice"));
        }
        let found = self.0.buffer().check_type::<T>().and_then(|()| {
            self.0
                .as_slice()
                .ok_or_else(|| error!(Shape, "an array of {:?} is not contiguous in C order", self.layout()))
        });
        found.map_err(|error| error.in_op("as_slice"))
    }

    /// The elements in C order. A float `T` takes any real dtype, and rounds. An integer `T` must hold every value
    /// of the array's dtype.
    pub fn iter<T: Element>(&self) -> Result<Iter<'_, T>> {
        self.check_converts_to(T::DTYPE).map_err(|error| error.in_op("iter"))?;
        Ok(Iter(match self.0.as_slice() {
            None if !self.0.is_on_host() => {
                Walk::Fetched(self.to_vec().map_err(|error| error.in_op("iter"))?.into_iter())
            }
            Some(values) => Walk::Slice(values.iter()),
            None => Walk::Strided(self.0.buffer(), self.layout().offsets()),
        }))
    }
}

/// An iterator over elements. See [`NDArray::iter`].
#[derive(Clone, Debug)]
pub struct Iter<'a, T>(Walk<'a, T>);

#[derive(Clone, Debug)]
enum Walk<'a, T> {
    Slice(std::slice::Iter<'a, T>),
    Strided(&'a Buffer, Offsets),
    Fetched(std::vec::IntoIter<T>),
}

impl<T: Element> Iterator for Iter<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        match &mut self.0 {
            Walk::Slice(values) => values.next().copied(),
            Walk::Fetched(values) => values.next(),
            Walk::Strided(buffer, offsets) => buffer.get(offsets.next()?).ok(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Walk::Slice(values) => values.size_hint(),
            Walk::Fetched(values) => values.size_hint(),
            Walk::Strided(_, offsets) => offsets.size_hint(),
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(self, start: B, step: F) -> B {
        match self.0 {
            Walk::Slice(values) => values.copied().fold(start, step),
            Walk::Fetched(values) => values.fold(start, step),
            Walk::Strided(buffer, offsets) => {
                offsets.filter_map(|offset| buffer.get(offset).ok()).fold(start, step)
            }
        }
    }
}

impl<T: Element> ExactSizeIterator for Iter<'_, T> {}
