//! Buffers as bytes, in either byte order.

use crate::{Buffer, DType, Result, ensure};

/// The order of the bytes within a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// The order of this machine.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Converts elements of `dtype` between this order and the machine's, in place.
    #[doc(hidden)]
    pub fn convert(self, bytes: &mut [u8], dtype: DType) {
        macro_rules! swap {
            ($word:ty) => {
                crate::host::Isa::best().run(
                    #[inline(always)]
                    |_| {
                        for word in bytes.as_chunks_mut().0 {
                            *word = <$word>::from_ne_bytes(*word).swap_bytes().to_ne_bytes();
                        }
                    },
                )
            };
        }
        match dtype.real().size() {
            _ if self == Self::NATIVE => {}
            2 => swap!(u16),
            4 => swap!(u32),
            8 => swap!(u64),
            _ => {}
        }
    }
}

impl Buffer {
    /// Copies elements out of their bytes. For `bool`, any byte but 0 is true.
    pub fn from_bytes(bytes: &[u8], dtype: DType, order: ByteOrder) -> Result<Self> {
        ensure!(
            bytes.len().is_multiple_of(dtype.size()),
            Shape,
            "{} bytes are not a whole number of {dtype} elements of {} bytes",
            bytes.len(),
            dtype.size()
        );
        Self::from_filled_bytes(dtype, bytes.len() / dtype.size(), order, |place| {
            place.copy_from_slice(bytes);
            Ok(())
        })
    }

    /// A buffer of `len` elements whose bytes `fill` writes in the given order.
    #[doc(hidden)]
    pub fn from_filled_bytes(
        dtype: DType,
        len: usize,
        order: ByteOrder,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        ensure!(dtype != DType::Utf8, DType, "{dtype} elements have no fixed form as bytes");
        let buffer = Self::zeros(len, dtype)?;
        // SAFETY: the buffer is new. Any bytes are valid elements, once `bool`s have been made 0 or 1.
        let bytes = unsafe { std::slice::from_raw_parts_mut(buffer.as_ptr(), buffer.byte_len()) };
        fill(bytes)?;
        order.convert(bytes, dtype);
        if dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        }
        Ok(buffer)
    }

    /// The elements' bytes, in the machine's order.
    pub fn as_bytes(&self) -> Result<&[u8]> {
        ensure!(self.dtype() != DType::Utf8, DType, "{} elements have no fixed form as bytes", self.dtype());
        self.check_on_host()?;
        // SAFETY: as for `as_slice`, and no element type has padding.
        Ok(unsafe { std::slice::from_raw_parts(self.as_ptr(), self.byte_len()) })
    }
}
