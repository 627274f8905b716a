//! The vectorised passes that reducers are written in.

mod columns;

use std::mem::MaybeUninit;

use nd_blas::Matrix;
use nd_buffer::Element;
use nd_buffer::host::{Fma, Isa};
use smallvec::SmallVec;

use super::run::fold_run;

/// One value for each result of a block.
pub type PerResult<T> = SmallVec<[T; 4]>;

/// # Safety
/// `fill` must write all `len` values.
#[inline(always)]
pub unsafe fn collected<L>(len: usize, fill: impl FnOnce(&mut [MaybeUninit<L>])) -> PerResult<L> {
    let mut values = PerResult::<L>::with_capacity(len);
    // SAFETY: there is room for `len`, and the rest is the caller's promise.
    unsafe {
        fill(std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), len));
        values.set_len(len);
    }
    values
}

/// How the walk describes a block.
#[derive(Clone, Copy)]
pub struct RawBlock {
    pub isa: Isa,
    /// Its rows are contiguous.
    pub tile: Matrix,
    /// Whether each row belongs to one result. Otherwise each column does.
    pub along_rows: bool,
    /// The position, among all the elements reduced, of each result's first element here.
    pub first_index: i64,
    /// The step in that position from one element to the next.
    pub index_step: i64,
}

/// Some of the elements of each of several results, in cache.
pub struct Block<'a, T> {
    raw: &'a RawBlock,
    data: *const T,
}

impl<'a, T: Element> Block<'a, T> {
    /// # Safety
    /// The tile must be valid, not empty, and hold elements of `T`.
    pub unsafe fn new(raw: &'a RawBlock) -> Self {
        Self { raw, data: raw.tile.data.cast() }
    }

    pub fn results(&self) -> usize {
        if self.raw.along_rows { self.raw.tile.rows } else { self.raw.tile.columns }
    }

    /// The number of elements that each result has here.
    pub fn depth(&self) -> usize {
        if self.raw.along_rows { self.raw.tile.columns } else { self.raw.tile.rows }
    }

    /// The position, among all the elements reduced, of the element at `place` in this block.
    pub fn index(&self, place: u32) -> i64 {
        self.raw.first_index + i64::from(place) * self.raw.index_step
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[T] {
        let Matrix { rows, columns, row_stride, .. } = self.raw.tile;
        assert!(row < rows);
        // SAFETY: the row is one of the tile's, and those are contiguous.
        unsafe { std::slice::from_raw_parts(self.data.offset(row as isize * row_stride), columns) }
    }

    /// The first element of each result.
    pub fn firsts(&self) -> PerResult<T> {
        if self.raw.along_rows {
            (0..self.results()).map(|row| self.row(row)[0]).collect()
        } else {
            self.row(0).into()
        }
    }

    /// Maps each element and joins the values of each result, in any order.
    #[inline(always)]
    pub fn fold<L: Element>(
        &self,
        identity: L,
        map: impl Fn(T) -> L,
        join: impl Fn(L, L) -> L + Copy,
    ) -> PerResult<L> {
        // SAFETY: the fold writes every value.
        unsafe { collected(self.results(), |values| self.fold_into(values, identity, map, join)) }
    }

    /// [`fold`](Self::fold), which writes one of `values` for each result.
    #[inline(always)]
    pub fn fold_into<L: Element>(
        &self,
        values: &mut [MaybeUninit<L>],
        identity: L,
        map: impl Fn(T) -> L,
        join: impl Fn(L, L) -> L + Copy,
    ) {
        self.fold_around_into(
            values,
            &vec![(); self.results()],
            identity,
            #[inline(always)]
            |_, (), x| map(x),
            join,
        )
    }

    /// [`fold`](Self::fold) with a `map` that also gets the result's pivot.
    #[inline(always)]
    pub fn fold_around<P: Copy, L: Element>(
        &self,
        pivots: &[P],
        identity: L,
        map: impl Fn(Fma, P, T) -> L,
        join: impl Fn(L, L) -> L + Copy,
    ) -> PerResult<L> {
        // SAFETY: the fold writes every value.
        unsafe {
            collected(self.results(), |values| self.fold_around_into(values, pivots, identity, map, join))
        }
    }

    #[inline(always)]
    fn fold_around_into<P: Copy, L: Element>(
        &self,
        values: &mut [MaybeUninit<L>],
        pivots: &[P],
        identity: L,
        map: impl Fn(Fma, P, T) -> L,
        join: impl Fn(L, L) -> L + Copy,
    ) {
        assert!(values.len() == self.results() && pivots.len() >= values.len());
        self.raw.isa.run(
            #[inline(always)]
            |fma| {
                if self.raw.along_rows {
                    for (row, (value, &pivot)) in values.iter_mut().zip(pivots).enumerate() {
                        value.write(fold_run(
                            self.row(row),
                            identity,
                            #[inline(always)]
                            |x, _| map(fma, pivot, x),
                            join,
                        ));
                    }
                } else {
                    self.fold_columns(
                        values,
                        identity,
                        pivots,
                        #[inline(always)]
                        |pivot, x, _| map(fma, pivot, x),
                        join,
                    );
                }
            },
        );
    }

    /// The place of each result's first element that `matches` its `wanted` value, or `u32::MAX`.
    #[inline(always)]
    pub fn find(&self, wanted: &[T], matches: impl Fn(T, T) -> bool) -> PerResult<u32> {
        assert!(wanted.len() >= self.results());
        let place_if_match = |wanted, x, place| if matches(wanted, x) { place } else { u32::MAX };
        let fill = |places: &mut [MaybeUninit<u32>]| {
            self.raw.isa.run(
                #[inline(always)]
                |_| {
                    if !self.raw.along_rows {
                        return self.fold_columns(places, u32::MAX, wanted, place_if_match, u32::min);
                    }
                    for (row, (place, &wanted)) in places.iter_mut().zip(wanted).enumerate() {
                        let place = place.write(u32::MAX);
                        // Branch-free within a piece, and done after the first piece with a match.
                        for (piece, start) in self.row(row).chunks(256).zip((0..).step_by(256)) {
                            *place = fold_run(
                                piece,
                                u32::MAX,
                                #[inline(always)]
                                |x, at| place_if_match(wanted, x, start + at),
                                u32::min,
                            );
                            if *place != u32::MAX {
                                break;
                            }
                        }
                    }
                },
            )
        };
        // SAFETY: every place is written.
        unsafe { collected(self.results(), fill) }
    }

    /// Steps each result's running value through its elements, strictly in order.
    pub fn fold_in_order<A: Copy>(&self, running: &mut [A], step: impl Fn(A, T) -> A) {
        if self.raw.along_rows {
            for (row, value) in running.iter_mut().enumerate() {
                *value = self.row(row).iter().fold(*value, |value, &x| step(value, x));
            }
        } else {
            for row in 0..self.depth() {
                running.iter_mut().zip(self.row(row)).for_each(|(value, &x)| *value = step(*value, x));
            }
        }
    }
}
