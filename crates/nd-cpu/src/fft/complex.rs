//! The transform of one complex lane.
//!
//! A long lane is seen as a matrix. Its columns are transformed, multiplied by twiddles and stored as the rows of
//! the output, whose columns are then transformed in place. Both passes work on strips of columns that fit the
//! cache, and threads share the strips. The length alone decides this, so any thread count gives the same bits.

use std::ops::Range;
use std::sync::Arc;

use nd_blas::Matrix;
use nd_buffer::host::{Isa, try_split_range};
use nd_buffer::{Complex, DType, Result, try_with_capacity};
use rustfft::{Fft, FftDirection, FftPlanner};

use super::{COST, Float, Room, reals_mut, twiddles};
use crate::staging::{copy, packed};

/// The shortest lane that is transformed as a matrix.
const SHORTEST_MATRIX: usize = 1 << 16;
/// The columns of a strip.
const STRIP: usize = 16;

pub enum ComplexPlan<T> {
    Whole(Arc<dyn Fft<T>>),
    Matrix(MatrixPlan<T>),
}

pub struct MatrixPlan<T> {
    first: Arc<dyn Fft<T>>,
    second: Arc<dyn Fft<T>>,
    /// The twiddles of a column are those of its strip's first column times those of its place in the strip.
    of_strips: Vec<Complex<T>>,
    of_places: Vec<Complex<T>>,
}

/// A plan from a planner of its own, since a planner keeps every plan that it has made.
fn plan<T: Float>(len: usize, is_inverse: bool) -> Result<Arc<dyn Fft<T>>> {
    // The planner ends the process if memory is short, so the most that it may need is asked for first.
    // The barrier keeps the compiler from removing an allocation that is never used.
    drop(std::hint::black_box(try_with_capacity::<Complex<T>>(len.saturating_mul(16))?));
    Ok(FftPlanner::new()
        .plan_fft(len, if is_inverse { FftDirection::Inverse } else { FftDirection::Forward }))
}

impl<T: Float> ComplexPlan<T> {
    pub fn new(len: usize, is_inverse: bool) -> Result<Self> {
        let rows =
            (2 * STRIP..=len.isqrt()).rfind(|&rows| len >= SHORTEST_MATRIX && len.is_multiple_of(rows));
        let Some(rows) = rows else { return plan(len, is_inverse).map(Self::Whole) };
        let table = |columns: usize, step: usize| {
            twiddles((0..columns * rows).map(|at| at / rows * step * (at % rows)), len, is_inverse)
        };
        Ok(Self::Matrix(MatrixPlan {
            first: plan(rows, is_inverse)?,
            second: plan(len / rows, is_inverse)?,
            of_strips: table((len / rows).div_ceil(STRIP), STRIP)?,
            of_places: table(STRIP, 1)?,
        }))
    }

    pub fn is_threaded(&self) -> bool {
        matches!(self, Self::Matrix(_))
    }

    /// Both slices must have the plan's length.
    #[inline]
    pub fn run(
        &self,
        isa: Isa,
        from: &[Complex<T>],
        to: &mut [Complex<T>],
        scale: T,
        room: &mut Room,
    ) -> Result<()> {
        match self {
            Self::Whole(fft) => {
                fft.process_immutable_with_scratch(from, to, room.take(fft.get_immutable_scratch_len())?);
                rescale(isa, to, scale);
                Ok(())
            }
            Self::Matrix(plan) => plan.run(isa, from, to, scale),
        }
    }
}

impl<T: Float> MatrixPlan<T> {
    fn run(&self, isa: Isa, from: &[Complex<T>], to: &mut [Complex<T>], scale: T) -> Result<()> {
        let (rows, columns) = (self.first.len(), self.second.len());
        assert!(from.len() == rows * columns && to.len() == from.len());
        let (input, output) =
            (matrix(from.as_ptr().cast_mut(), rows, columns), matrix(to.as_mut_ptr(), columns, rows));
        for_each_strip(isa, &*self.first, input, &|strip, lanes| {
            let of_strip = &self.of_strips[strip.start / STRIP * rows..][..rows];
            for ((row, lane), of_place) in strip.zip(lanes.chunks(rows)).zip(self.of_places.chunks(rows)) {
                // SAFETY: each strip has its own rows of the output.
                let row = unsafe {
                    std::slice::from_raw_parts_mut(output.block(row, 0, 1, rows).data.cast(), rows)
                };
                twist(isa, lane, [of_strip, of_place], row);
            }
        })?;
        for_each_strip(isa, &*self.second, output, &|strip, lanes| {
            rescale(isa, lanes, scale);
            let lanes = matrix(lanes.as_mut_ptr(), strip.len(), columns);
            // SAFETY: each strip has its own columns of the output.
            unsafe { copy(isa, lanes.t(), output.block(0, strip.start, columns, strip.len())) };
        })
    }
}

fn matrix<T>(data: *mut Complex<T>, rows: usize, columns: usize) -> Matrix {
    packed(data.cast(), if size_of::<T>() == 4 { DType::C64 } else { DType::C128 }, rows, columns)
}

/// Takes the columns of a strip, and their transforms one after another.
type Finish<'a, T> = dyn Fn(Range<usize>, &mut [Complex<T>]) + Sync + 'a;

/// Transforms the columns of a valid matrix. `finish` may write only those of its strip.
fn for_each_strip<T: Float>(isa: Isa, fft: &dyn Fft<T>, source: Matrix, finish: &Finish<T>) -> Result<()> {
    let (len, columns) = (source.rows, source.columns);
    try_split_range(columns.div_ceil(STRIP), 16.0 * COST * (STRIP * len) as f64, |strips| {
        let mut room = Room::default();
        let (lanes, scratch) =
            room.take(STRIP * len + fft.get_inplace_scratch_len())?.split_at_mut(STRIP * len);
        for strip in strips.map(|number| number * STRIP..columns.min((number + 1) * STRIP)) {
            let lanes = &mut lanes[..strip.len() * len];
            let staged = matrix(lanes.as_mut_ptr(), strip.len(), len);
            // SAFETY: these are columns of the matrix, which no other task writes.
            unsafe { copy(isa, source.block(0, strip.start, len, strip.len()).t(), staged) };
            fft.process_with_scratch(lanes, scratch);
            finish(strip, lanes);
        }
        Ok(())
    })
}

fn twist<T: Float>(
    isa: Isa,
    from: &[Complex<T>],
    [first, second]: [&[Complex<T>]; 2],
    to: &mut [Complex<T>],
) {
    isa.run(
        #[inline(always)]
        |_| {
            for (((to, from), first), second) in to.iter_mut().zip(from).zip(first).zip(second) {
                *to = *from * (*first * *second);
            }
        },
    );
}

fn rescale<T: Float>(isa: Isa, numbers: &mut [Complex<T>], scale: T) {
    if scale != T::one() {
        isa.run(
            #[inline(always)]
            |_| reals_mut(numbers).iter_mut().for_each(|part| *part = *part * scale),
        );
    }
}
