//! Where a buffer's memory comes from, and where it goes with the last handle.

use std::alloc::{self, Layout};
use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use super::{Buffer, Hold};
use crate::block::{Block, HEADER_ROOM, out_of_memory};
use crate::device::Place;
use crate::pool::{self, Pool, SMALLEST_POOLED};
use crate::{DType, Result, TextTable, ensure, small, unpooled, workspace};

pub(super) struct Header {
    pub count: AtomicUsize,
    pub text: Option<Arc<TextTable>>,
    pub source: Source,
}

const _: () = assert!(size_of::<Header>() <= HEADER_ROOM);

/// What a small block holds besides its data. Asking the allocator for more alignment is slow, so the data is aligned
/// by padding.
const OVERHEAD: usize = HEADER_ROOM + 48;
/// The bytes of data that a [tiny](Buffer::tiny) buffer has room for, and the size of its block.
const TINY: usize = 64 * 8;
const TINY_BLOCK: usize = OVERHEAD + TINY;

pub(super) enum Source {
    /// One small block of this many bytes, which starts with the header.
    Inline(usize),
    /// A block, with the header in the room before its data.
    Pooled(Block, Arc<Pool>),
    /// Memory that another value owns. The header is boxed.
    Foreign { owner: Box<dyn Any + Send + Sync>, writable: bool },
}

impl Buffer {
    /// A buffer whose contents are whatever the memory held.
    ///
    /// # Safety
    /// Each element must be written before it is read.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn uninit(dtype: DType, len: usize) -> Result<Self> {
        Ok(Self::allocate(dtype, len)?.0)
    }

    /// Also says whether the memory is known to hold zeros.
    #[inline(always)]
    pub(super) fn allocate(dtype: DType, len: usize) -> Result<(Self, bool)> {
        // SAFETY: the caller is told that the memory is not zeroed.
        match unsafe { Self::small(dtype, len) } {
            Some(buffer) => Ok((buffer, false)),
            None => Self::from_pool(dtype, len, len.saturating_mul(dtype.size())),
        }
    }

    /// [`uninit`](Self::uninit), unless the memory would have to come from a pool.
    ///
    /// # Safety
    /// As for that.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn small(dtype: DType, len: usize) -> Option<Self> {
        let bytes = len.saturating_mul(dtype.size());
        if bytes >= SMALLEST_POOLED || workspace::is_active() {
            return None;
        }
        // SAFETY: the caller's promise.
        unsafe { Self::with_header(dtype, len, bytes) }
    }

    /// [`small`](Self::small) for at most 64 elements of at most 8 bytes. All take one size of block, which is
    /// then a constant.
    ///
    /// # Safety
    /// As for that, and the elements must be within those limits.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn tiny(dtype: DType, len: usize) -> Option<Self> {
        // SAFETY: the caller's promise.
        if workspace::is_active() { None } else { unsafe { Self::with_header(dtype, len, TINY) } }
    }

    /// # Safety
    /// As for [`small`](Self::small). The elements must fit `bytes`, which is too few for a pool.
    #[inline(always)]
    unsafe fn with_header(dtype: DType, len: usize, bytes: usize) -> Option<Self> {
        if unpooled::is_on() {
            return Self::unpooled(dtype, len);
        }
        let size = OVERHEAD + bytes;
        // SAFETY: the size is small and not zero. It has room for the header, the padding and the data.
        unsafe {
            let start = small::allocate(size)?;
            let data = start.add(HEADER_ROOM + (start.addr().get().wrapping_neg() & 48));
            Some(Self::install(start.cast(), Source::Inline(size), data, dtype, len))
        }
    }

    #[inline(never)]
    fn from_pool(dtype: DType, len: usize, bytes: usize) -> Result<(Self, bool)> {
        ensure!(bytes <= isize::MAX as usize, Memory, "{len} elements of {dtype} overflow the address space");
        if unpooled::is_on() && !workspace::is_active() {
            return Ok((Self::unpooled(dtype, len).ok_or_else(|| out_of_memory(bytes))?, false));
        }
        let pool = workspace::current().unwrap_or_else(|| pool::GLOBAL.clone());
        let (block, zeroed) = pool.take(bytes)?;
        let data = block.data();
        // SAFETY: a block has aligned room for a header before its data.
        let buffer = unsafe {
            Self::install(data.sub(HEADER_ROOM).cast(), Source::Pooled(block, pool), data, dtype, len)
        };
        Ok((buffer, zeroed))
    }

    #[cold]
    fn unpooled(dtype: DType, len: usize) -> Option<Self> {
        let memory = unpooled::Memory::new(len * dtype.size())?;
        // SAFETY: the memory is aligned and has room, and the callers' callers write it before they read it.
        Some(unsafe { Self::from_foreign(memory.data(), dtype, len, true, Box::new(memory)) })
    }

    /// # Safety
    /// `place` must be writable, and be where `source` says that the header is.
    #[inline(always)]
    unsafe fn install(
        place: NonNull<Header>,
        source: Source,
        data: NonNull<u8>,
        dtype: DType,
        len: usize,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe { place.write(Header { count: AtomicUsize::new(1), text: None, source }) };
        Self { data, header: Some(place), len, dtype, hold: Hold::Counted, place: Place::Host }
    }

    /// Wraps memory that `owner` keeps alive. A buffer that is not `writable` is copied on the first write.
    ///
    /// # Safety
    /// While `owner` lives, `data` must point to `len` valid, aligned elements that nothing else writes.
    #[doc(hidden)]
    pub unsafe fn from_foreign(
        data: *mut u8,
        dtype: DType,
        len: usize,
        writable: bool,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        let place = NonNull::from(Box::leak(Box::<Header>::new_uninit())).cast();
        let data = NonNull::new(data).unwrap_or(NonNull::<u128>::dangling().cast());
        // SAFETY: the place is a new box, as a foreign source needs.
        unsafe { Self::install(place, Source::Foreign { owner, writable }, data, dtype, len) }
    }

    /// The value that keeps foreign memory alive, if it is a `T`.
    #[doc(hidden)]
    pub fn owner<T: Any>(&self) -> Option<&T> {
        match &self.header()?.source {
            Source::Foreign { owner, .. } => owner.downcast_ref(),
            _ => None,
        }
    }
}

/// Gives up one count, and frees the memory with the last.
///
/// # Safety
/// The caller must hold a count, and not use the header afterwards.
pub(super) unsafe fn release(place: NonNull<Header>) {
    // SAFETY: the count keeps the header alive. With the last one gone, nothing else can reach it.
    unsafe {
        let count = &place.as_ref().count;
        // A sole owner cannot race with a new handle, so it skips the costly atomic write.
        if count.load(Ordering::Acquire) != 1 {
            if count.fetch_sub(1, Ordering::Release) != 1 {
                return;
            }
            fence(Ordering::Acquire);
        }
        match *place.as_ref() {
            Header { source: Source::Inline(TINY_BLOCK), text: None, .. } => {
                small::free(place.cast(), TINY_BLOCK)
            }
            Header { source: Source::Inline(size), text: None, .. } => small::free(place.cast(), size),
            _ => destroy(place),
        }
    }
}

/// # Safety
/// Nothing else may be able to reach the header.
#[inline(never)]
unsafe fn destroy(place: NonNull<Header>) {
    // SAFETY: the header is read once, and its place is freed in the way that its source says.
    unsafe {
        match place.read().source {
            Source::Inline(size) => small::free(place.cast(), size),
            Source::Pooled(block, pool) => pool.give_back(block),
            Source::Foreign { .. } => alloc::dealloc(place.as_ptr().cast(), Layout::new::<Header>()),
        }
    }
}
