//! The array type.

use nd_buffer::{Buffer, DType, Device, Result};
use nd_ops::profile::{Activity, timed};
use nd_ops::{Cast, Tensor};
use nd_shape::{Layout, Order};

use crate::dispatch::dispatch;

/// An n-dimensional array whose dtype is chosen at run time.
///
/// An array is a value. Cloning, transposing and most reshaping share the storage, and a write to shared
/// storage copies it first, so no write shows through another handle.
#[doc(alias = "INDArray", alias = "ndarray")]
#[must_use = "an op gives a new array, and leaves its inputs as they were"]
#[repr(transparent)]
pub struct NDArray(pub(crate) Tensor);

/// Tells whether two arrays use the same storage. It may be reused once that storage is freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StorageId(usize);

impl NDArray {
    /// The type of the elements.
    #[doc(alias = "dataType")]
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype()
    }

    /// Where the elements live.
    #[inline]
    pub fn device(&self) -> Device {
        self.0.buffer().device()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// The step in the storage for a step along each axis, in elements (NumPy's are in bytes).
    #[doc(alias = "stride")]
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.0.strides()
    }

    /// The position in the storage of the element whose indices are all 0.
    #[inline]
    pub fn offset(&self) -> usize {
        self.layout().offset()
    }

    /// The number of axes.
    #[doc(alias = "ndim")]
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    /// The number of elements, over all axes.
    #[doc(alias = "length", alias = "size")]
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the elements follow each other in the given order, without gaps.
    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.layout().is_contiguous(order)
    }

    /// The one step in the storage that walks all the elements in the given order, if there is one.
    #[doc(alias = "elementWiseStride")]
    pub fn element_wise_stride(&self, order: Order) -> Option<isize> {
        self.layout().element_wise_stride(order)
    }

    /// Which storage the array uses.
    pub fn storage_id(&self) -> StorageId {
        StorageId(self.0.buffer().as_ptr().addr())
    }

    /// A copy with storage of its own, packed in the given order.
    #[doc(alias = "copy", alias = "ascontiguousarray")]
    pub fn dup(&self, order: Order) -> Result<Self> {
        dispatch(Cast { dtype: self.dtype(), order: Some(order) }, &[self])
            .map_err(|error| error.in_op("dup"))
    }

    /// The elements as another dtype. Integers wrap; floats are cut toward zero and saturate at an integer
    /// type's limits, with NaN as 0; an imaginary part is dropped. With the same dtype, this is a clone.
    #[doc(alias = "astype", alias = "castTo")]
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            return self.try_clone();
        }
        dispatch(Cast { dtype, order: None }, &[self]).map_err(|error| error.in_op("cast"))
    }

    /// [`clone`](Clone::clone), with an error in place of a panic when a copy is needed and memory is short.
    #[inline]
    pub fn try_clone(&self) -> Result<Self> {
        let buffer = self.0.buffer();
        // Sharing a small part of a borrowed array would make the owner's next write copy all of it.
        if (buffer.is_owner() || self.len() >= buffer.len().div_ceil(2) || self.is_traced())
            && let Some(buffer) = buffer.share()
        {
            // SAFETY: it is the same buffer and layout.
            return Ok(unsafe { Self::from_parts(buffer, self.layout().clone()) });
        }
        self.copy_of_view()
    }

    #[inline(never)]
    fn copy_of_view(&self) -> Result<Self> {
        let mut distinct = self.layout().clone();
        for (axis, (len, stride)) in self.layout().axes().enumerate() {
            if stride == 0 && len > 1 {
                distinct = distinct.narrowed(axis, 0, 1)?;
            }
        }
        // SAFETY: the first layout is a part of this array's, and the second repeats the copy's.
        unsafe {
            let copy = self.view_of(distinct).hidden_copy("owned handle of a view", None)?;
            let layout = if copy.shape() == self.shape() {
                copy.layout().clone()
            } else {
                copy.layout().broadcast_to(self.shape())?
            };
            Ok(copy.with_layout(layout))
        }
    }
}

// Plumbing for the crates that are built on this one.
#[doc(hidden)]
impl NDArray {
    /// # Safety
    /// The layout must lie within the buffer. A buffer that is not an owner must outlive the array.
    #[inline(always)]
    pub unsafe fn from_parts(buffer: Buffer, layout: Layout) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Tensor::new(buffer, layout) })
    }

    #[inline(always)]
    pub fn into_parts(self) -> (Buffer, Layout) {
        self.0.into_parts()
    }

    #[inline(always)]
    pub fn tensor(&self) -> &Tensor {
        &self.0
    }

    #[inline(always)]
    pub fn layout(&self) -> &Layout {
        self.0.layout()
    }

    /// The same handle with another layout.
    ///
    /// # Safety
    /// The layout must name only elements that the handle may use, as one derived from its own does.
    #[inline]
    pub unsafe fn with_layout(self, layout: Layout) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::from_parts(self.0.into_parts().0, layout) }
    }

    /// The size of the elements.
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.len().saturating_mul(self.dtype().size())
    }

    /// A packed copy that the profiler lists under `reason`.
    pub fn hidden_copy(&self, reason: &'static str, order: Option<Order>) -> Result<Self> {
        let copy = || dispatch(Cast { dtype: self.dtype(), order }, &[self]);
        timed(Activity::HiddenCopy, reason, self.byte_len(), || {
            // A trace would keep the copy of a broadcast constant broadcast, and that must never be written.
            if self.is_traced() { copy() } else { crate::trace::paused(copy) }
        })
    }

    /// Whether writing the elements in place would change no other array, and each of them once.
    #[inline]
    pub fn is_writable(&self) -> bool {
        self.0.buffer().is_unshared() && !self.layout().may_overlap()
    }
}

/// Shares the storage. Through a view it copies instead, if the view is under half of the storage or is
/// being written; it panics if that copy cannot be allocated.
impl Clone for NDArray {
    #[inline]
    #[track_caller]
    fn clone(&self) -> Self {
        crate::operators::or_panic(self.try_clone())
    }
}

impl AsRef<NDArray> for NDArray {
    #[inline]
    fn as_ref(&self) -> &NDArray {
        self
    }
}
