//! A handle to storage, and what it may do with the elements.

mod storage;

use std::any::Any;
use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use storage::{Header, Source, release};

use crate::device::Place;
use crate::{DType, Device, Element, Result, Scalar, TextTable, bail, ensure, error, host, with_type};

/// A flat run of elements of one dtype.
#[doc(alias = "DataBuffer")]
pub struct Buffer {
    data: NonNull<u8>,
    /// `None` when the memory is a borrowed slice.
    header: Option<NonNull<Header>>,
    len: usize,
    dtype: DType,
    hold: Hold,
    place: Place,
}

/// What a handle may do with the memory that it points to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    /// Keeps it alive.
    Counted,
    /// Reads it while a counted handle is borrowed, and may start a new count.
    Borrowed,
    /// Reads memory that will be written or freed later, so keeping it means copying it.
    Transient,
}

// SAFETY: the count is atomic, and safe code writes elements only through `&mut` on an unshared buffer.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// A buffer of `len` zeros.
    pub fn zeros(len: usize, dtype: DType) -> Result<Self> {
        let (buffer, zeroed) = Self::allocate(dtype, len)?;
        if !zeroed {
            host::split_range(buffer.byte_len(), 0.05, |range| {
                // SAFETY: the ranges are disjoint parts of a buffer that nothing else has seen.
                unsafe { buffer.as_ptr().add(range.start).write_bytes(0, range.len()) }
            });
        }
        Ok(buffer)
    }

    /// The same handle, moved field by field.
    #[doc(hidden)]
    #[inline(always)]
    pub fn rebuilt(self) -> Self {
        Self { ..*std::mem::ManuallyDrop::new(self) }
    }

    /// Adopts a vector's memory without copying it.
    pub fn from_vec<T: Element>(mut values: Vec<T>) -> Self {
        let (data, len) = (values.as_mut_ptr(), values.len());
        // SAFETY: moving a vector does not move its elements.
        unsafe { Self::from_foreign(data.cast(), T::DTYPE, len, true, Box::new(values)) }
    }

    /// Points at elements without keeping them alive.
    ///
    /// # Safety
    /// `data` must point to `len` valid, aligned elements for as long as the buffer is used.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn from_borrowed(data: NonNull<u8>, dtype: DType, len: usize) -> Self {
        Self { data, header: None, len, dtype, hold: Hold::Transient, place: Place::Host }
    }

    /// Elements that are not in main memory. `owner` keeps them alive, and [`owner`](Self::owner) finds it.
    ///
    /// # Safety
    /// While `owner` lives, `address` must be that of `len` elements in that place, if it has any.
    #[doc(hidden)]
    pub unsafe fn elsewhere(
        place: Place,
        address: *mut u8,
        dtype: DType,
        len: usize,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        // SAFETY: the place keeps the host from following the address.
        let mut buffer = unsafe { Self::from_foreign(address, dtype, len, place != Place::Symbol, owner) };
        buffer.place = place;
        buffer
    }

    /// Where the elements are.
    #[doc(hidden)]
    #[inline(always)]
    pub fn place(&self) -> Place {
        self.place
    }

    /// Fails unless the elements are in main memory. Nothing may follow the address before this.
    #[doc(hidden)]
    #[inline]
    pub fn check_on_host(&self) -> Result<()> {
        if self.place == Place::Host { Ok(()) } else { Err(self.place.unreadable()) }
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Where the memory lives.
    #[inline]
    pub fn device(&self) -> Device {
        self.place.device()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn byte_len(&self) -> usize {
        self.len * self.dtype.size()
    }

    /// The address of the first element.
    #[doc(hidden)]
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    /// The element at `index`, converted as [`Scalar::to`] does.
    #[inline]
    pub fn get<T: Element>(&self, index: usize) -> Result<T> {
        self.check_index(index)?;
        // SAFETY: the index is in bounds, and the type read is the buffer's.
        unsafe {
            if T::DTYPE == self.dtype {
                return Ok(self.data.cast::<T>().add(index).read());
            }
        }
        self.get_scalar(index)?.to()
    }

    /// The element at `index`, whatever its dtype.
    pub fn get_scalar(&self, index: usize) -> Result<Scalar> {
        self.check_index(index)?;
        // SAFETY: the index is in bounds, and the type read is the buffer's.
        with_type!(self.dtype, T in Any => Ok(unsafe { self.data.cast::<T>().add(index).read() }.to_scalar()),
            else => bail!(DType, "elements of {} are not numbers", self.dtype))
    }

    /// Writes the element at `index`, converted as [`Scalar::to`] does.
    pub fn set(&mut self, index: usize, value: impl Into<Scalar>) -> Result<()> {
        self.check_unshared()?;
        // SAFETY: nothing else can see the buffer.
        unsafe { self.write(index, value.into()) }
    }

    /// [`set`](Self::set) without the check for sharing.
    ///
    /// # Safety
    /// The caller must have sole access to this element.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn write(&self, index: usize, value: Scalar) -> Result<()> {
        self.check_index(index)?;
        // SAFETY: the index is in bounds, the type is the buffer's, and the caller has sole access.
        with_type!(self.dtype, T in Any => unsafe { self.data.cast::<T>().add(index).write(value.to()?) },
            else => bail!(DType, "elements of {} are not numbers", self.dtype));
        Ok(())
    }

    /// The elements, whose type must be `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        self.check_type::<T>()?;
        // SAFETY: the buffer holds `len` elements of `T`. Only one that was lent for writing can change while it is
        // borrowed, and whoever lent it keeps to its own elements.
        Ok(unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.len) })
    }

    /// The elements, whose type must be `T`, for writing.
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        self.check_type::<T>()?;
        self.check_unshared()?;
        // SAFETY: the buffer holds `len` elements of `T`, and nothing else can see it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.as_ptr().cast(), self.len) })
    }

    #[inline]
    fn check_index(&self, index: usize) -> Result<()> {
        self.check_on_host()?;
        ensure!(
            index < self.len,
            Index,
            "index {index} is out of range for a buffer of {} elements",
            self.len
        );
        Ok(())
    }

    /// Fails unless the elements are in main memory and of type `T`.
    #[doc(hidden)]
    #[inline]
    pub fn check_type<T: Element>(&self) -> Result<()> {
        self.check_on_host()?;
        ensure!(T::DTYPE == self.dtype, DType, "the elements are {}, not {}", self.dtype, T::DTYPE);
        Ok(())
    }

    pub(crate) fn check_unshared(&self) -> Result<()> {
        self.is_unshared().then_some(()).ok_or_else(|| error!(Value, "the buffer is shared or read-only"))
    }

    #[inline]
    fn header(&self) -> Option<&Header> {
        // SAFETY: a counted handle keeps the header alive, and any other is used only while one lives.
        self.header.map(|header| unsafe { header.as_ref() })
    }

    /// Whether this is the only handle to memory that may be written.
    #[doc(hidden)]
    #[inline]
    pub fn is_unshared(&self) -> bool {
        self.hold == Hold::Counted
            && self.header().is_some_and(|header| {
                header.count.load(Ordering::Acquire) == 1
                    && !matches!(header.source, Source::Foreign { writable: false, .. })
            })
    }

    /// Whether this handle keeps the memory alive.
    #[doc(hidden)]
    #[inline]
    pub fn is_owner(&self) -> bool {
        self.hold == Hold::Counted
    }

    /// Another handle that keeps the memory alive, unless the memory may change under it.
    #[doc(hidden)]
    #[inline]
    pub fn share(&self) -> Option<Self> {
        if self.hold == Hold::Transient {
            return None;
        }
        let others = self.header()?.count.fetch_add(1, Ordering::Relaxed);
        // Forgotten handles could wrap a narrow count, and so free memory that is in use.
        if usize::BITS < 64 && others > isize::MAX as usize {
            std::process::abort();
        }
        Some(Self { hold: Hold::Counted, ..*self })
    }

    /// A handle that holds no count.
    ///
    /// # Safety
    /// It must be used only while `self`, or what `self` borrows from, stays borrowed.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn lend(&self) -> Self {
        Self { hold: if self.hold == Hold::Transient { Hold::Transient } else { Hold::Borrowed }, ..*self }
    }

    /// A handle that holds no count and cannot be shared, for memory that is being written.
    ///
    /// # Safety
    /// As for [`lend`](Self::lend). Others may be writing the rest of the buffer, so it must not be read as a whole.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn lend_for_writing(&self) -> Self {
        Self { hold: Hold::Transient, ..*self }
    }

    /// The same memory, seen as elements of another dtype.
    ///
    /// # Safety
    /// The memory must be aligned for `dtype`, and hold only values that are valid for it.
    #[doc(hidden)]
    pub unsafe fn reinterpret(mut self, dtype: DType) -> Self {
        self.len = self.byte_len() / dtype.size();
        self.dtype = dtype;
        self
    }

    /// The strings that the elements of a string buffer stand for.
    #[doc(hidden)]
    pub fn text(&self) -> Option<&Arc<TextTable>> {
        self.header().filter(|_| self.dtype == DType::Utf8)?.text.as_ref()
    }

    /// Turns an unshared buffer of `u64` positions in `table` into a string buffer.
    #[doc(hidden)]
    pub fn set_text(&mut self, table: Arc<TextTable>) -> Result<()> {
        self.check_unshared()?;
        if self.dtype != DType::Utf8 {
            self.check_type::<u64>()?;
        }
        if let Some(mut header) = self.header {
            // SAFETY: this is the only handle to the header.
            unsafe { header.as_mut().text = Some(table) };
        }
        self.dtype = DType::Utf8;
        Ok(())
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if let (Hold::Counted, Some(header)) = (self.hold, self.header) {
            // SAFETY: this handle holds one count, and is not used again.
            unsafe { release(header) }
        }
    }
}

impl<T: Element> From<Vec<T>> for Buffer {
    fn from(values: Vec<T>) -> Self {
        Self::from_vec(values)
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} x {})", self.len, self.dtype)
    }
}
