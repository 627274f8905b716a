//! Folding each column of a block, with vectors that run across the columns.

use std::mem::MaybeUninit;
use std::ops::Range;

use nd_buffer::Element;
use nd_buffer::host::prefetch;

use super::Block;
use crate::reduce::run::LANES;

/// A block of columns that spans more bytes than this is read a few whole rows at a time, as memory is fastest at.
const COMPACT: usize = 32 << 10;
/// The rows that are then read together. A multiple of four, so that the order of joins stays the same.
const BAND: usize = 8;

impl<T: Element> Block<'_, T> {
    /// Writes all of `values`, of which there is one for each column.
    #[inline(always)]
    pub(super) fn fold_columns<P: Copy, L: Copy>(
        &self,
        values: &mut [MaybeUninit<L>],
        identity: L,
        pivots: &[P],
        map: impl Fn(P, T, u32) -> L,
        join: impl Fn(L, L) -> L,
    ) {
        let (rows, width) = (self.depth(), values.len());
        let pivots = &pivots[..width];
        if const { size_of::<L>() >= 4 } {
            return self.fold_columns_in_registers(values, identity, pivots, map, join);
        }
        values.fill(MaybeUninit::new(identity));
        // SAFETY: they were just written.
        let values = unsafe { values.assume_init_mut() };
        // Four rows at a time spare three in four of the loads and stores of `values`. The joins are those of
        // `fold_strip`, written out again because a shared function is unrolled less.
        for first in (0..rows / 4).map(|group| group * 4) {
            let (a, b) = (&self.row(first)[..width], &self.row(first + 1)[..width]);
            let (c, d) = (&self.row(first + 2)[..width], &self.row(first + 3)[..width]);
            for column in 0..width {
                let (pivot, place) = (pivots[column], first as u32);
                let upper = join(map(pivot, a[column], place), map(pivot, b[column], place + 1));
                let lower = join(map(pivot, c[column], place + 2), map(pivot, d[column], place + 3));
                values[column] = join(values[column], join(upper, lower));
            }
        }
        for place in rows / 4 * 4..rows {
            let row = &self.row(place)[..width];
            for column in 0..width {
                values[column] = join(values[column], map(pivots[column], row[column], place as u32));
            }
        }
    }

    #[inline(always)]
    fn fold_columns_in_registers<P: Copy, L: Copy>(
        &self,
        values: &mut [MaybeUninit<L>],
        identity: L,
        pivots: &[P],
        map: impl Fn(P, T, u32) -> L,
        join: impl Fn(L, L) -> L,
    ) {
        let (rows, width) = (self.depth(), values.len());
        if width < LANES {
            for (column, value) in values.iter_mut().enumerate() {
                value.write(self.fold_strip([identity], column, 0..rows, false, pivots, &map, &join)[0]);
            }
            return;
        }
        let is_far = rows * self.raw.tile.row_stride.unsigned_abs() * size_of::<T>() > COMPACT;
        let (band, values) = (if is_far { BAND } else { rows }, values.as_mut_ptr().cast::<L>());
        let strip = |column: usize| values.wrapping_add(column).cast::<[L; LANES]>();
        // The last strip may overlap the one before, so its running values are kept apart.
        let (mut first, mut last) = (0, [identity; LANES]);
        while first < rows {
            let mut next = 0;
            // SAFETY: the strips lie within `values`, and the first band has written them all before any is read.
            unsafe {
                while next < width {
                    let column = next.min(width - LANES);
                    next += LANES;
                    let running = if first > 0 && next < width {
                        *strip(column)
                    } else if first > 0 {
                        last
                    } else {
                        [identity; LANES]
                    };
                    strip(column).write(self.fold_strip(
                        running,
                        column,
                        first..rows.min(first + band),
                        is_far,
                        pivots,
                        &map,
                        &join,
                    ));
                }
                last = *strip(width - LANES);
            }
            first += band;
        }
    }

    /// Takes some rows of `N` columns into their running values. It can ask for those of the next band.
    #[inline(always)]
    #[allow(clippy::too_many_arguments)]
    fn fold_strip<P: Copy, L: Copy, const N: usize>(
        &self,
        mut running: [L; N],
        column: usize,
        rows: Range<usize>,
        prefetches: bool,
        pivots: &[P],
        map: &impl Fn(P, T, u32) -> L,
        join: &impl Fn(L, L) -> L,
    ) -> [L; N] {
        let (pivots, stride) = (&pivots[column..column + N], self.raw.tile.row_stride);
        let start = |row: usize| self.data.wrapping_add(column).wrapping_offset(row as isize * stride);
        // SAFETY: the rows are the tile's, and it has a column for each pivot.
        let strip = |row: usize| unsafe { &*start(row).cast::<[T; N]>() };
        let mut row = rows.start;
        while row + 4 <= rows.end {
            if prefetches {
                for later in row + BAND..row + BAND + 4 {
                    (0..size_of::<[T; N]>().div_ceil(64))
                        .for_each(|line| prefetch(start(later).wrapping_byte_add(64 * line)));
                }
            }
            let (a, b, c, d, place) =
                (strip(row), strip(row + 1), strip(row + 2), strip(row + 3), row as u32);
            for lane in 0..N {
                let upper = join(map(pivots[lane], a[lane], place), map(pivots[lane], b[lane], place + 1));
                let lower =
                    join(map(pivots[lane], c[lane], place + 2), map(pivots[lane], d[lane], place + 3));
                running[lane] = join(running[lane], join(upper, lower));
            }
            row += 4;
        }
        while row < rows.end {
            let a = strip(row);
            for lane in 0..N {
                running[lane] = join(running[lane], map(pivots[lane], a[lane], row as u32));
            }
            row += 1;
        }
        running
    }
}
