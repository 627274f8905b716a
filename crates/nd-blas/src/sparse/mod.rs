//! The direct solution of sparse systems, by faer's LU with partial pivoting.

use std::ops::Mul;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::LuError;
use faer::sparse::linalg::lu::{LuRef, NumericLu, factorize_symbolic_lu};
use faer::sparse::{FaerError, SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::ComplexField;
use faer::traits::math_utils::{abs, add, from_f64, is_finite, mul, sub};
use faer::{Conj, MatMut, Par};
use nd_buffer::host::clear_upper_registers;
use nd_buffer::{Complex, Error, Result, ensure, error, try_filled, try_with_capacity};

/// Past this condition number, hardly a digit of a solution can be trusted.
const WORST_CONDITION: f64 = 1e15;

/// A square matrix in compressed columns, whose rows rise within each column.
#[derive(Clone, Copy, Debug)]
pub struct Columns<'a, T> {
    /// Where each column starts, and where the last one ends.
    pub starts: &'a [u64],
    /// The row of each entry.
    pub rows: &'a [u64],
    /// The value of each entry.
    pub values: &'a [T],
}

impl<T: Copy> Columns<'_, T> {
    fn side(self) -> usize {
        self.starts.len() - 1
    }

    /// Visits the row, column and value of each entry.
    fn for_each(self, mut visit: impl FnMut(usize, usize, T)) {
        for (column, borders) in self.starts.windows(2).enumerate() {
            for entry in borders[0] as usize..borders[1] as usize {
                visit(self.rows[entry] as usize, column, self.values[entry]);
            }
        }
    }
}

/// Replaces each of the `vectors`, which lie end to end, by the `x` for which `a x` is that vector.
/// A matrix that is singular to working precision is an error.
pub fn solve_real(a: Columns<f64>, vectors: &mut [f64]) -> Result<()> {
    solve(a, vectors)
}

/// [`solve_real`] for complex numbers.
pub fn solve_complex(a: Columns<Complex<f64>>, vectors: &mut [Complex<f64>]) -> Result<()> {
    solve(a, vectors)
}

trait Number: ComplexField<Real = f64> + Copy + Mul<f64, Output = Self> {}

impl Number for f64 {}
impl Number for Complex<f64> {}

fn solve<T: Number>(a: Columns<T>, vectors: &mut [T]) -> Result<()> {
    ensure!(a.values.iter().all(is_finite), NonFinite, "the matrix holds a NaN or an infinity");
    ensure!(vectors.iter().all(is_finite), NonFinite, "the right-hand side holds a NaN or an infinity");
    if a.side() == 0 {
        return Ok(());
    }
    let balanced = Balanced::new(a)?;
    let scale = |vectors: &mut [T], scales: &[f64]| {
        vectors.iter_mut().zip(scales.iter().cycle()).for_each(|(x, scale)| *x = *x * *scale);
    };
    scale(vectors, &balanced.row_scales);
    let solved = factor_and_solve(Columns { values: &balanced.values, ..a }, vectors);
    clear_upper_registers();
    solved?;
    scale(vectors, &balanced.column_scales);
    ensure!(vectors.iter().all(is_finite), Numerical, "the solution overflows");
    Ok(())
}

/// A matrix whose rows and columns were scaled by powers of two to a largest entry of about 1, so that
/// the units of the equations do not choose the pivots.
struct Balanced<T> {
    values: Vec<T>,
    row_scales: Vec<f64>,
    column_scales: Vec<f64>,
}

impl<T: Number> Balanced<T> {
    fn new(a: Columns<T>) -> Result<Self> {
        let side = a.side();
        let mut row_scales = try_filled(side, 0.0_f64)?;
        for (&row, value) in a.rows.iter().zip(a.values) {
            row_scales[row as usize] = row_scales[row as usize].max(abs(value));
        }
        for (row, scale) in row_scales.iter_mut().enumerate() {
            ensure!(*scale > 0.0, Numerical, "the matrix is singular: row {row} is zero");
            *scale = inverse_power_of_two(*scale);
        }
        let mut values = try_with_capacity(a.values.len())?;
        values.extend(a.rows.iter().zip(a.values).map(|(&row, &value)| value * row_scales[row as usize]));
        let mut column_scales = try_with_capacity(side)?;
        for (column, borders) in a.starts.windows(2).enumerate() {
            let entries = &mut values[borders[0] as usize..borders[1] as usize];
            let largest = entries.iter().map(abs).fold(0.0, f64::max);
            ensure!(largest > 0.0, Numerical, "the matrix is singular: column {column} is zero");
            let scale = inverse_power_of_two(largest);
            entries.iter_mut().for_each(|value| *value = *value * scale);
            column_scales.push(scale);
        }
        Ok(Self { values, row_scales, column_scales })
    }
}

/// A power of two near `1 / size`, which scales without rounding.
fn inverse_power_of_two(size: f64) -> f64 {
    let exponent_only =
        size.clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE).to_bits() & f64::INFINITY.to_bits();
    f64::from_bits(exponent_only).recip()
}

// One thread, so that the result's bits do not depend on the thread count.
fn factor_and_solve<T: Number>(a: Columns<T>, vectors: &mut [T]) -> Result<()> {
    let side = a.side();
    let pattern = SymbolicSparseColMatRef::new_checked(side, side, a.starts, None, a.rows);
    // faer's ordering ends the process if memory is short, so the most that it may need is asked for first.
    std::hint::black_box(try_with_capacity::<u64>(32 * side + 3 * a.rows.len())?);
    let symbolic = factorize_symbolic_lu(pattern, Default::default()).map_err(too_large)?;
    let need = symbolic
        .factorize_numeric_lu_scratch::<T>(Par::Seq, Default::default())
        .or(symbolic.solve_in_place_scratch::<T>(1, Par::Seq));
    let mut memory = MemBuffer::try_new(need).map_err(|_| too_large(FaerError::OutOfMemory))?;
    let stack = MemStack::new(&mut memory);
    let mut numeric = NumericLu::new();
    let matrix = SparseColMatRef::new(pattern, a.values);
    let lu = match symbolic.factorize_numeric_lu(&mut numeric, matrix, Par::Seq, stack, Default::default()) {
        Ok(lu) => lu,
        Err(LuError::Generic(cause)) => return Err(too_large(cause)),
        Err(LuError::SymbolicSingular { .. }) => {
            return Err(error!(Numerical, "the matrix is singular, whatever values its entries have"));
        }
    };
    let mut factors = Factors { lu, stack };
    // faer divides by whatever pivot it finds, and rounding seldom leaves one that is exactly zero.
    let condition = condition_number(a, &mut factors)?;
    ensure!(condition.is_finite(), Numerical, "the matrix is singular");
    ensure!(
        condition < WORST_CONDITION,
        Numerical,
        "the matrix is singular to working precision: its condition number is about {condition:.0e}"
    );
    let mut residual = try_filled(side, from_f64(0.0))?;
    for x in vectors.chunks_exact_mut(side) {
        residual.copy_from_slice(x);
        factors.solve(x);
        // A step of refinement mends what poorly scaled pivots lost.
        a.for_each(|row, column, value| residual[row] = sub(&residual[row], &mul(&value, &x[column])));
        factors.solve(&mut residual);
        x.iter_mut().zip(&residual).for_each(|(x, correction)| *x = add(x, correction));
    }
    Ok(())
}

struct Factors<'a, T> {
    lu: LuRef<'a, u64, T>,
    stack: &'a mut MemStack,
}

impl<T: Number> Factors<'_, T> {
    fn solve(&mut self, x: &mut [T]) {
        self.lu.solve_in_place_with_conj(Conj::No, as_column(x), Par::Seq, self.stack);
        clear_upper_registers();
    }

    fn solve_adjoint(&mut self, x: &mut [T]) {
        self.lu.solve_transpose_in_place_with_conj(Conj::Yes, as_column(x), Par::Seq, self.stack);
        clear_upper_registers();
    }
}

fn as_column<T>(x: &mut [T]) -> MatMut<'_, T> {
    let len = x.len();
    MatMut::from_column_major_slice_mut(x, len, 1)
}

/// Estimates the condition number under ever better scalings of the rows and columns, until it is acceptable.
///
/// The best scaling gives the spectral radius of `|inverse(a)| |a|` (Bauer), which this approaches by power
/// iteration. As in Hager's method, a solve with the adjoint finds signs for which a solve acts like `|inverse(a)|`.
fn condition_number<T: Number>(a: Columns<T>, factors: &mut Factors<T>) -> Result<f64> {
    let side = a.side();
    let (mut weights, mut sizes, mut x) =
        (try_filled(side, 1.0)?, try_filled(side, 0.0)?, try_with_capacity(side)?);
    // Irregular, because the null vectors of real problems are often orthogonal to a constant.
    x.extend((1..=side).map(|i| from_f64::<T>(1.0 + (i as f64).sqrt().fract())));
    let sign = |x: &T| if abs(x).is_normal() { *x * abs(x).recip() } else { from_f64(1.0) };
    let mut condition = f64::INFINITY;
    for _ in 0..6 {
        factors.solve_adjoint(&mut x);
        sizes.fill(0.0);
        a.for_each(|row, column, value| sizes[row] += abs(&value) * weights[column]);
        x.iter_mut().zip(&sizes).for_each(|(x, size)| *x = sign(x) * *size);
        factors.solve(&mut x);
        if !x.iter().all(is_finite) {
            break;
        }
        condition = x.iter().zip(&weights).map(|(x, weight)| abs(x) / weight).fold(0.0, f64::max);
        if condition < WORST_CONDITION {
            break;
        }
        let largest = x.iter().map(abs).fold(1.0, f64::max);
        for (x, weight) in x.iter_mut().zip(&mut weights) {
            *weight = ((*weight + abs(x)) / largest).max(f64::MIN_POSITIVE);
            *x = sign(x) * weight.recip();
        }
    }
    Ok(condition)
}

fn too_large(cause: FaerError) -> Error {
    error!(Memory, "the factors of the matrix do not fit in memory ({cause})")
}
