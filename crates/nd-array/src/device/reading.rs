//! How the host reads an array that may be on a GPU.

use std::marker::PhantomData;
use std::ops::Deref;

use nd_buffer::{Element, Result, Scalar, ensure};
use nd_shape::{Layout, Order};

use super::Gpu;
use crate::NDArray;

/// A view that spans this many times its own elements is packed on the GPU, and not read through the mirror.
const SPARSE: usize = 64;

/// The elements of an array, in main memory.
pub struct OnHost<'a>(NDArray, PhantomData<&'a NDArray>);

impl Deref for OnHost<'_> {
    type Target = NDArray;

    #[inline]
    fn deref(&self) -> &NDArray {
        &self.0
    }
}

impl NDArray {
    /// The same elements in main memory, perhaps with other strides. It is an error for a traced array.
    #[doc(hidden)]
    pub fn on_host(&self) -> Result<OnHost<'_>> {
        let (buffer, layout) = (self.0.buffer(), self.layout().clone());
        // SAFETY: the result borrows this array, and the mirror is used only when nothing can write the buffer.
        let array = unsafe {
            match Gpu::of(&self.0) {
                None => buffer.check_on_host().map(|()| Self::from_parts(buffer.lend(), layout))?,
                Some(gpu) if self.is_empty() || !self.is_at_rest() => Self(gpu.fetch(&self.0)?),
                Some(gpu) => match layout.extent() {
                    (low, high) if (high - low) / SPARSE > self.len() => Self(gpu.fetch(&self.0)?),
                    (low, high) => Self::from_parts(gpu.mirror(&self.0, low..high + 1)?, layout),
                },
            }
        };
        Ok(OnHost(array, PhantomData))
    }

    /// Runs `work` on [`on_host`](Self::on_host), with new arrays made on the CPU.
    #[doc(hidden)]
    pub fn read_on_host<R>(&self, work: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let on_host = self.on_host()?;
        on_host.on_own_device(|| work(&on_host))
    }

    /// Whether no part of the buffer can be written while this handle is borrowed.
    fn is_at_rest(&self) -> bool {
        self.0.buffer().share().is_some()
    }

    /// The element at a position that the layout names, converted as [`Scalar::to`] does.
    #[inline(always)]
    pub(crate) fn get_at<T: Element>(&self, offset: usize) -> Result<T> {
        if self.0.is_on_host() { self.0.buffer().get(offset) } else { self.scalar_at(offset)?.to() }
    }

    /// The element at a position that the layout names.
    pub(crate) fn scalar_at(&self, offset: usize) -> Result<Scalar> {
        if self.0.is_on_host() {
            return self.0.buffer().get_scalar(offset);
        }
        // SAFETY: the element is one of this array's.
        let element = unsafe { self.view_of(Layout::SCALAR.at_offset(offset)) };
        let on_host = element.on_host()?;
        on_host.0.0.buffer().get_scalar(on_host.offset())
    }

    /// [`as_slice`](Self::as_slice), for an array that is not in main memory.
    pub(crate) fn mirrored_slice<T: Element>(&self) -> Result<&[T]> {
        ensure!(
            self.is_at_rest() || self.is_traced(),
            Unsupported,
            "elements on {} cannot be borrowed through a mutable view: use to_vec",
            self.device()
        );
        ensure!(
            self.is_contiguous(Order::C),
            Shape,
            "an array of {:?} is not contiguous in C order",
            self.layout()
        );
        let on_host = self.on_host()?;
        let values = on_host.as_slice::<T>()?;
        if values.is_empty() {
            return Ok(&[]);
        }
        // SAFETY: a packed array at rest is read from the mirror, which stays as it is while `self` is borrowed.
        Ok(unsafe { std::slice::from_raw_parts(values.as_ptr(), values.len()) })
    }
}
