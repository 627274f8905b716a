//! The product of two sparse matrices: one pass counts each row's entries, and a second computes them.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use nd_buffer::host::prefetch;
use nd_buffer::{Result, try_filled, try_with_capacity};

use super::rows::{Index, Pattern, Rows, Sink, Value};

/// The columns that one word of [`Marks::summary`] covers.
const SUMMARY_SPAN: usize = 64 * 64;
/// How many entries of the left matrix ahead the rows of the right one are fetched.
const LOOKAHEAD: usize = 8;

/// A set of columns that gives them back in rising order.
#[derive(Default)]
struct Marks {
    /// A bit for each column.
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
    /// Room for the numbers of those words.
    used: Vec<usize>,
}

impl Marks {
    fn new(width: usize) -> Result<Self> {
        let words = width.div_ceil(64);
        let summary = try_filled(words.div_ceil(64), 0)?;
        Ok(Self { words: try_filled(words, 0)?, summary, used: try_filled(words + 8, 0)? })
    }

    #[inline(always)]
    fn insert(&mut self, column: usize) {
        self.words[column / 64] |= 1 << (column % 64);
        self.summary[column / SUMMARY_SPAN] |= 1 << (column / 64 % 64);
    }

    #[inline(always)]
    fn drain(&mut self, mut visit: impl FnMut(usize)) {
        let mut count = 0;
        for (i, bits) in self.summary.iter_mut().enumerate().filter(|(_, bits)| **bits != 0) {
            let mut bits = std::mem::take(bits);
            let end = count + bits.count_ones() as usize;
            // Eight at a time, needed or not: a loop that ends with the bits is mispredicted in each word.
            while count < end {
                for slot in &mut self.used[count..count + 8] {
                    *slot = i * 64 + bits.trailing_zeros() as usize;
                    bits &= bits.wrapping_sub(1);
                }
                count += 8;
            }
            count = end;
        }
        for &word in &self.used[..count] {
            let mut bits = std::mem::take(&mut self.words[word]);
            while bits != 0 {
                visit(word * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}

/// What a thread needs to gather one row of the product. The dense parts are made when first needed.
#[derive(Default)]
struct Scratch<T> {
    marks: Marks,
    sums: Vec<T>,
}

/// The patterns of both operands, and the number of columns of the right one.
#[derive(Clone, Copy)]
pub struct Operands<'a, I> {
    pub left: Pattern<'a, I>,
    pub right: Pattern<'a, I>,
    pub width: usize,
}

impl<I: Index> Operands<'_, I> {
    /// The number of multiplications in a row of the product. Also fetches what later rows will need.
    #[inline(always)]
    fn terms<T>(self, row: usize, right_values: &[T]) -> usize {
        let mut terms = 0;
        for position in self.left.span(row) {
            if let Some(far) = self.left.columns.get(position + 2 * LOOKAHEAD) {
                prefetch(self.right.starts.as_ptr().wrapping_add(far.get()));
                let near = self.right.starts[self.left.columns[position + LOOKAHEAD].get()].get();
                prefetch(self.right.columns.as_ptr().wrapping_add(near));
                prefetch(right_values.as_ptr().wrapping_add(near));
            }
            terms += self.right.span(self.left.columns[position].get()).len();
        }
        terms
    }

    /// Whether a row is better sorted than marked, which costs time and memory in proportion to the width.
    fn is_sorted_row(self, terms: usize) -> bool {
        self.width / SUMMARY_SPAN > 8 * terms
    }

    /// Covers the rows with ranges. Tasks pass their scratch on, so there is one for each thread.
    fn split<T: Default + Send>(
        self,
        work: impl Fn(Range<usize>, &mut Scratch<T>) -> Result<()> + Sync,
    ) -> Result<()> {
        let spares = Mutex::new(Vec::new());
        let spares = || spares.lock().unwrap_or_else(PoisonError::into_inner);
        let terms_per_entry = self.right.steps() as f64 / self.right.height().max(1) as f64;
        self.left.split(3.0 * terms_per_entry + 1.0, &|rows| {
            let mut scratch = spares().pop().unwrap_or_default();
            work(rows, &mut scratch)?;
            spares().push(scratch);
            Ok(())
        })
    }

    /// Writes the number of entries in each row of the product.
    pub fn count(self, counts: &mut [MaybeUninit<i64>]) -> Result<()> {
        let counts = Sink::new(counts);
        self.split::<I>(|rows, Scratch { sums: last_seen, .. }| {
            // SAFETY: each task has rows of its own.
            for (row, count) in rows.clone().zip(unsafe { counts.part(rows) }) {
                let columns = self.left.row(row).iter().flat_map(|inner| self.right.row(inner.get()));
                let terms = self.terms(row, self.right.columns);
                if self.is_sorted_row(terms) {
                    let mut sorted: Vec<I> = try_with_capacity(terms)?;
                    sorted.extend(columns);
                    sorted.sort_unstable();
                    count.write(sorted.chunk_by(I::eq).count() as i64);
                    continue;
                }
                if last_seen.is_empty() {
                    *last_seen = try_filled(self.width, I::at(0))?;
                }
                let (last_seen, stamp) = (&mut last_seen[..], I::at(row + 1));
                let is_new = |column: &I| std::mem::replace(&mut last_seen[column.get()], stamp) != stamp;
                count.write(columns.map(is_new).map(i64::from).sum());
            }
            Ok(())
        })
    }

    /// Writes the product's entries, given its row `starts`.
    pub fn multiply<T: Value>(
        self,
        values: [&[T]; 2],
        starts: &[I],
        result: (&mut [MaybeUninit<I>], &mut [MaybeUninit<T>]),
    ) -> Result<()> {
        let left = Rows { pattern: self.left, values: values[0] };
        let right = Rows { pattern: self.right, values: values[1] };
        let result = (Sink::new(result.0), Sink::new(result.1));
        self.split::<T>(|rows, Scratch { marks, sums }| {
            let span = starts[rows.start].get()..starts[rows.end].get();
            // SAFETY: each task has rows of its own, and the starts rise.
            let (columns, values) = unsafe { (result.0.part(span.clone()), result.1.part(span)) };
            let mut written = 0;
            let mut push = |column: usize, value: T| {
                columns[written].write(I::at(column));
                values[written].write(value);
                written += 1;
            };
            for row in rows {
                let products = left.entries(row).flat_map(|(inner, factor)| {
                    right.entries(inner).map(move |(column, value)| (column, factor.times(value)))
                });
                let terms = self.terms(row, right.values);
                if self.is_sorted_row(terms) {
                    let mut sorted: Vec<(usize, T)> = try_with_capacity(terms)?;
                    sorted.extend(products);
                    // A long stable sort allocates, and ends the process if it cannot.
                    if terms > 1024 {
                        std::hint::black_box(try_with_capacity::<(usize, T)>(terms)?);
                    }
                    sorted.sort_by_key(|term| term.0);
                    for run in sorted.chunk_by(|a, b| a.0 == b.0) {
                        push(run[0].0, run.iter().fold(T::default(), |sum, term| sum.plus(term.1)));
                    }
                    continue;
                }
                if sums.is_empty() {
                    (*marks, *sums) = (Marks::new(self.width)?, try_filled(self.width, T::default())?);
                }
                let sums = &mut sums[..];
                products.for_each(|(column, product)| {
                    marks.insert(column);
                    sums[column] = sums[column].plus(product);
                });
                marks.drain(|column| push(column, std::mem::take(&mut sums[column])));
            }
            assert_eq!(written, columns.len());
            Ok(())
        })
    }
}
