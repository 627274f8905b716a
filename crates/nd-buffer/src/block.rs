//! Raw memory from the system.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use memmap2::MmapMut;

use crate::{Error, Result, error};

/// Bytes in front of a block's data that its user may write a header to. Also the data's alignment.
pub(crate) const HEADER_ROOM: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// A piece of memory that a pool can hand out again and again.
pub(crate) struct Block {
    data: NonNull<u8>,
    capacity: usize,
    /// `None` when the memory is from the global allocator. Unboxed, Windows's would not fit a buffer's header.
    map: Option<Box<MmapMut>>,
}

// SAFETY: a block owns its memory and hands out nothing but its address.
unsafe impl Send for Block {}

impl Block {
    pub fn new(capacity: usize) -> Result<Self> {
        if capacity >= HUGE_PAGE { Self::mapped(capacity) } else { Self::from_heap(capacity) }
            .ok_or_else(|| out_of_memory(capacity))
    }

    fn mapped(capacity: usize) -> Option<Self> {
        let mut map = MmapMut::map_anon(capacity.checked_add(HUGE_PAGE + HEADER_ROOM)?).ok()?;
        let start = map.as_mut_ptr();
        let skip = (start.addr() + HEADER_ROOM).next_multiple_of(HUGE_PAGE) - start.addr();
        // Only advice: a kernel without huge pages refuses it, and the memory works all the same.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, skip, capacity);
        Some(Self { data: NonNull::new(start.wrapping_add(skip))?, capacity, map: Some(Box::new(map)) })
    }

    fn from_heap(capacity: usize) -> Option<Self> {
        // SAFETY: the layout's size is not zero, and it includes the room that is skipped.
        let data = unsafe { NonNull::new(alloc::alloc(Self::heap_layout(capacity)))?.add(HEADER_ROOM) };
        Some(Self { data, capacity, map: None })
    }

    fn heap_layout(capacity: usize) -> Layout {
        Layout::from_size_align(HEADER_ROOM + capacity, HEADER_ROOM).expect("heap blocks are small")
    }

    pub fn data(&self) -> NonNull<u8> {
        self.data
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Whether the system hands this kind of block out filled with zeros.
    pub fn starts_zeroed(&self) -> bool {
        self.map.is_some()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.map.is_none() {
            // SAFETY: this undoes `from_heap`.
            unsafe { alloc::dealloc(self.data.as_ptr().sub(HEADER_ROOM), Self::heap_layout(self.capacity)) }
        }
    }
}

#[cold]
pub(crate) fn out_of_memory(bytes: usize) -> Error {
    error!(Memory, "out of memory: could not allocate {bytes} bytes")
}
