//! Memory for checkers such as valgrind, which cannot see a fault within a rounded or recycled block.

use std::alloc::{self, Layout};
use std::sync::LazyLock;

use crate::block::HEADER_ROOM;

/// Whether each buffer outside a workspace is an allocation of exactly its size, as `ND4J_UNPOOLED` asks of a build
/// with debug assertions.
#[inline(always)]
pub fn is_on() -> bool {
    static IS_ASKED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ND4J_UNPOOLED").is_some());
    cfg!(debug_assertions) && *IS_ASKED
}

pub struct Memory(*mut u8, Layout);

// SAFETY: it owns its memory and hands out nothing but its address.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

impl Memory {
    pub fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), HEADER_ROOM).ok()?;
        // SAFETY: the layout's size is not zero.
        let data = unsafe { alloc::alloc(layout) };
        (!data.is_null()).then(|| Self(data, layout))
    }

    pub fn data(&self) -> *mut u8 {
        self.0
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this undoes `new`.
        unsafe { alloc::dealloc(self.0, self.1) }
    }
}
