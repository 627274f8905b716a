//! ND4J's description of a layout: rank, sizes, strides, flags, element-wise stride and order, in one list.

use nd_array::{MAX_RANK, NDArray, Order, View};
use nd_buffer::{Buffer, Error, ErrorKind, Result, ensure, error};
use nd_shape::{Layout, checked_len};

use super::types::Type;

const EMPTY: i64 = 8;
/// Sparse, ragged and complex arrays lay their buffers out differently.
const NOT_DENSE: i64 = 2 | 16 | 32 | 64 | 128 | 512;

pub const fn word_count(rank: usize) -> usize {
    2 * rank + 4
}

pub struct ShapeInfo {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    pub flags: i64,
}

/// Lengths, from numbers in a file.
pub fn lengths(numbers: &[i64]) -> Result<Vec<usize>> {
    ensure!(numbers.len() <= MAX_RANK, Format, "rank {} is over the limit of {MAX_RANK}", numbers.len());
    let shape = numbers.iter().map(|&len| usize::try_from(len)).collect::<Result<Vec<_>, _>>();
    let shape = shape.map_err(|_| error!(Format, "the shape {numbers:?} has a negative length"))?;
    checked_len(&shape).map_err(as_corruption)?;
    Ok(shape)
}

/// Blames the file, unless memory ran out.
pub fn as_corruption(error: Error) -> Error {
    if error.kind() == ErrorKind::Memory { error } else { error!(Format, "{error}") }
}

impl ShapeInfo {
    pub fn new(shape: &[i64], strides: &[i64], offset: i64) -> Result<Self> {
        let offset =
            usize::try_from(offset).map_err(|_| error!(Format, "the offset {offset} is negative"))?;
        Ok(Self {
            shape: lengths(shape)?,
            strides: strides.iter().map(|&stride| stride as isize).collect(),
            offset,
            flags: 0,
        })
    }

    /// When the words were 32 bits wide, the place of the flags held an offset.
    pub fn parse(words: &[i64], are_narrow: bool) -> Result<Self> {
        let rank = words.first().copied().unwrap_or(-1);
        ensure!(
            (0..=MAX_RANK as i64).contains(&rank),
            Format,
            "the rank {rank} is not between 0 and {MAX_RANK}"
        );
        let rank = rank as usize;
        ensure!(
            words.len() == word_count(rank),
            Format,
            "rank {rank} needs {} words of shape-info, not {}",
            word_count(rank),
            words.len()
        );
        let (offset, flags) = if are_narrow { (words[2 * rank + 1], 0) } else { (0, words[2 * rank + 1]) };
        ensure!(
            flags & NOT_DENSE == 0,
            Format,
            "the flags {flags:#x} mark a sparse, ragged or complex array, which is not supported"
        );
        let shape = &words[1..=rank];
        ensure!(
            flags & EMPTY == 0 || rank == 0 || shape.contains(&0),
            Format,
            "it is marked as empty, but has the shape {shape:?}"
        );
        Ok(Self { flags, ..Self::new(shape, &words[rank + 1..=2 * rank], offset)? })
    }

    /// Whether it is flagged as having no elements. ND4J allows that at rank 0 too.
    pub fn is_empty(&self) -> bool {
        self.flags & EMPTY != 0
    }

    pub fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.shape.iter().product() }
    }

    /// The strides decide where the elements are; the order character does not. An empty array of rank 0
    /// gets the shape `[0]`.
    pub fn apply(&self, buffer: Buffer) -> Result<NDArray> {
        if self.is_empty() {
            return NDArray::from_strided(
                buffer,
                if self.shape.contains(&0) { &self.shape[..] } else { &[0] },
                self.empty_strides(),
                0,
            );
        }
        // Strides of 0 could make a few bytes stand for an array of any size.
        ensure!(
            self.len() <= buffer.len(),
            Format,
            "shape {:?} needs {} elements, but there are {}",
            self.shape,
            self.len(),
            buffer.len()
        );
        Layout::strided(&self.shape, &self.strides, self.offset, buffer.len()).map_err(as_corruption)?;
        NDArray::from_strided(buffer, &self.shape, &self.strides, self.offset)
    }

    fn empty_strides(&self) -> Vec<isize> {
        vec![0; if self.shape.contains(&0) { self.shape.len() } else { 1 }]
    }
}

/// The words for an array, and a view whose elements in C order are the buffer that goes with them. An array
/// in F order stays so.
pub fn describe(array: &NDArray, of_type: Type) -> Result<(Vec<i64>, View<'_>)> {
    let is_fortran = array.is_contiguous(Order::F) && !array.is_contiguous(Order::C);
    let (order, letter, stored) =
        if is_fortran { (Order::F, b'f', array.view().t()) } else { (Order::C, b'c', array.view()) };
    let layout = Layout::dense(array.shape(), order)?;
    let mut words = vec![array.rank() as i64];
    words.extend(array.shape().iter().map(|&len| len as i64));
    words.extend(layout.strides().iter().map(|&stride| stride as i64));
    words.extend([of_type.flags | if array.is_empty() { EMPTY } else { 0 }, 1, letter.into()]);
    Ok((words, stored))
}
