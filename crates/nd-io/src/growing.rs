//! Collections that grow with a file, and fail when memory runs out.

use std::io::{self, Write};

use nd_array::{IntoShape, NDArray};
use nd_buffer::{Result, ensure, try_with_capacity};

pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    ensure!(
        values.try_reserve(more).is_ok(),
        Memory,
        "out of memory after {} bytes",
        size_of_val(&values[..])
    );
    Ok(())
}

pub(crate) fn collect<T>(items: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut values = try_with_capacity(items.size_hint().0)?;
    for item in items {
        reserve(&mut values, 1)?;
        values.push(item?);
    }
    Ok(values)
}

/// The elements of a string array, end to end, since an allocation for each could not be let fail.
#[derive(Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn push(&mut self, string: &str) -> Result<()> {
        let count = self.ends.len();
        ensure!(self.text.try_reserve(string.len()).is_ok(), Memory, "out of memory after {count} strings");
        reserve(&mut self.ends, 1)?;
        self.text.push_str(string);
        self.ends.push(self.text.len());
        Ok(())
    }

    pub fn into_array(self, shape: impl IntoShape) -> Result<NDArray> {
        let mut start = 0;
        let strings = self.ends.iter().map(|&end| &self.text[std::mem::replace(&mut start, end)..end]);
        NDArray::from_strings(strings, shape)
    }
}

/// A writer to memory.
#[derive(Default)]
pub(crate) struct Bytes(pub Vec<u8>);

impl Write for Bytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
