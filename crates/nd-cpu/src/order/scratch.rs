//! Working memory that a task reuses from lane to lane.

use nd_buffer::{Buffer, DType, Result};

use super::key::Key;

/// Room for keys of either width. It is a buffer so that a long lane's comes from the pool.
#[derive(Default)]
pub struct Scratch(Option<Buffer>);

impl Scratch {
    /// `len` keys with arbitrary values.
    #[inline]
    pub fn take<K: Key>(&mut self, len: usize) -> Result<&mut [K]> {
        let words = len.div_ceil(8 / size_of::<K>());
        self.0.take_if(|buffer| buffer.len() < words);
        let buffer = match &mut self.0 {
            Some(buffer) => buffer,
            absent => absent.insert(Buffer::zeros(words, DType::I64)?),
        };
        Ok(&mut bytemuck::cast_slice_mut(buffer.as_mut_slice::<i64>()?)[..len])
    }
}
