//! Fourier transforms, on `rustfft`.

mod cache;
mod complex;
mod real;

use std::slice;

use nd_buffer::{Complex, DType, Result};
use nd_ops::Tensor;
use nd_ops::fft::{FftOp, Fourier};
use rustfft::FftNum;

use self::complex::ComplexPlan;
use self::real::RealPlan;
use crate::Cpu;
use crate::lanes::{LaneOperand, Lanes, for_each_lane};
use crate::staging::Scratch;

/// Nanoseconds for each point and each doubling of the length.
const COST: f64 = 0.15;

/// `f32` or `f64`.
trait Float: FftNum + Default {
    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

pub unsafe fn run(cpu: Cpu, op: &FftOp, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
    let (input, output) = (inputs[0], outputs[0]);
    if output.is_empty() {
        return Ok(());
    }
    let used = op.kind.lengths(op.len).0.min(input.shape()[op.axis]);
    // SAFETY: the caller's promise, and the narrowed layout is a part of the input.
    unsafe {
        let input = input.part(input.layout().narrowed(op.axis, 0, used)?);
        match output.dtype().real() {
            DType::F32 => transform::<f32>(cpu, op, &input, output),
            _ => transform::<f64>(cpu, op, &input, output),
        }
    }
}

/// How to transform a lane.
enum Plan<T> {
    Complex(ComplexPlan<T>),
    Real(RealPlan<T>),
}

impl<T: Float> Plan<T> {
    fn new(kind: Fourier, len: usize) -> Result<Self> {
        Ok(match kind {
            Fourier::Forward | Fourier::Inverse => Self::Complex(ComplexPlan::new(len, kind.is_inverse())?),
            Fourier::RealForward | Fourier::RealInverse => Self::Real(RealPlan::new(len, kind.is_inverse())?),
        })
    }

    /// Whether one lane is shared among threads.
    fn is_threaded(&self) -> bool {
        match self {
            Self::Complex(plan) => plan.is_threaded(),
            Self::Real(plan) => plan.inner().is_threaded(),
        }
    }
}

/// `T` must be the type of the output's reals, and the input's lanes no longer than the transform takes.
unsafe fn transform<T: Float>(cpu: Cpu, op: &FftOp, input: &Tensor, output: &Tensor) -> Result<()> {
    let size = op.len.saturating_mul(size_of::<Complex<T>>());
    let plan = cache::get((op.kind, op.len), size, || Plan::<T>::new(op.kind, op.len))?;
    let (takes, gives) = op.kind.dtypes(input.dtype());
    let full = op.kind.lengths(op.len).0 * takes.size() / size_of::<T>();
    let cost = if plan.is_threaded() { 0.0 } else { COST * op.len as f64 * f64::from(op.len.ilog2() + 4) };
    let (plan, scale) = (&*plan, T::nearest(op.scale));
    let start = || {
        let [mut padded, mut between, mut scratch] = <[Room; 3]>::default();
        Ok(move |lanes: &Lanes<2>| {
            for lane in 0..lanes.count() {
                // SAFETY: each lane is of the type that it is seen as, and the output's is this task's own.
                let (mut from, to) = unsafe {
                    (
                        if takes.is_complex() {
                            reals(lanes.input(0, lane))
                        } else {
                            lanes.input::<T>(0, lane)
                        },
                        if gives.is_complex() {
                            reals_mut(lanes.output(1, lane))
                        } else {
                            lanes.output(1, lane)
                        },
                    )
                };
                let given = from.len();
                if given < full {
                    let padded = reals_mut(padded.take(full.div_ceil(2))?);
                    padded[..given].copy_from_slice(from);
                    padded[given..].fill(T::zero());
                    from = &padded[..full];
                }
                match plan {
                    Plan::Complex(plan) => {
                        plan.run(cpu.isa, pairs(from), pairs_mut(to), scale, &mut scratch)?
                    }
                    Plan::Real(plan) => plan.run(cpu.isa, from, to, scale, [&mut between, &mut scratch])?,
                }
            }
            Ok(())
        })
    };
    let operands = [LaneOperand::input(input, takes), LaneOperand::output(output, gives)];
    // SAFETY: the caller's promise.
    unsafe { for_each_lane(cpu, op.axis, operands, cost, start) }
}

/// Working memory that is kept from one lane to the next.
#[derive(Default)]
struct Room {
    memory: Scratch,
    bytes: usize,
}

impl Room {
    /// `len` numbers, to be written before they are read.
    #[inline]
    fn take<T: Float>(&mut self, len: usize) -> Result<&mut [Complex<T>]> {
        let bytes = len.max(1).saturating_mul(size_of::<Complex<T>>());
        if bytes > self.bytes {
            (self.memory, self.bytes) = (Scratch::try_new(bytes)?, bytes);
        }
        // SAFETY: the memory is aligned, large enough and borrowed, and each number is written before it is read.
        Ok(unsafe { slice::from_raw_parts_mut(self.memory.reserve(bytes).cast(), len) })
    }
}

fn pairs<T>(reals: &[T]) -> &[Complex<T>] {
    // SAFETY: a complex number has the layout of two reals.
    unsafe { slice::from_raw_parts(reals.as_ptr().cast(), reals.len() / 2) }
}

fn pairs_mut<T>(reals: &mut [T]) -> &mut [Complex<T>] {
    // SAFETY: as in `pairs`.
    unsafe { slice::from_raw_parts_mut(reals.as_mut_ptr().cast(), reals.len() / 2) }
}

fn reals<T>(pairs: &[Complex<T>]) -> &[T] {
    // SAFETY: as in `pairs`.
    unsafe { slice::from_raw_parts(pairs.as_ptr().cast(), pairs.len() * 2) }
}

fn reals_mut<T>(pairs: &mut [Complex<T>]) -> &mut [T] {
    // SAFETY: as in `pairs`.
    unsafe { slice::from_raw_parts_mut(pairs.as_mut_ptr().cast(), pairs.len() * 2) }
}

/// `exp(-2πi turn / len)` for each turn, or its conjugate if `is_inverse`.
fn twiddles<T: Float>(
    turns: impl ExactSizeIterator<Item = usize>,
    len: usize,
    is_inverse: bool,
) -> Result<Vec<Complex<T>>> {
    let mut twiddles = nd_buffer::try_with_capacity(turns.len())?;
    twiddles.extend(turns.map(|turn| {
        let (sin, cos) = (std::f64::consts::TAU * (turn as f64 / len as f64)).sin_cos();
        Complex::new(T::nearest(cos), T::nearest(if is_inverse { sin } else { -sin }))
    }));
    Ok(twiddles)
}
