//! Reductions: a reducer for each kind, and one walk that feeds them any layout.

mod block;
mod extremes;
mod moments;
mod norms;
mod number;
mod plan;
mod reducer;
mod run;
mod sums;
mod walk;

use extremes::{Extreme, Position};
use moments::Variance;
use nd_buffer::{DType, Result, with_type};
use nd_ops::{Combine, Reduce, Reduction, Tensor, Unary};
use norms::{EuclideanNorm, LogSumExp, PowerNorm};
pub use number::{Inexact, Ordered};
pub use plan::{OWN_OPERANDS, longest_row};
pub use run::{fold_few, fold_run};
use smallvec::SmallVec;
use sums::{FloatProduct, FloatSum, IntegerMean, IntegerProduct, IntegerSum};
use walk::Source;

use crate::Cpu;
use crate::elementwise::{Kernel, binary_kernel, unary_kernel};
use crate::executor::no_kernel;
use crate::fused::Chain;

pub unsafe fn run(cpu: Cpu, op: &Reduce, inputs: &[&Tensor], output: &Tensor) -> Result<()> {
    let first = match op.combine {
        None => None,
        Some(Combine { op, dtype }) => {
            let dtype = op.type_rule().signature(dtype)?.input.working();
            Some(binary_kernel(op, dtype).ok_or_else(|| no_kernel(dtype))?)
        }
    };
    // SAFETY: the caller's promise.
    unsafe { run_after(cpu, op, first, inputs, output) }
}

/// Reduces what the kernel `first` makes of the inputs, or else the one input itself.
pub unsafe fn run_after(
    cpu: Cpu,
    op: &Reduce,
    first: Option<Kernel>,
    inputs: &[&Tensor],
    output: &Tensor,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { reduce(cpu, op, first, Source::Tensors(inputs), output) }
}

/// Reduces the one result of a chain, which is never stored.
pub unsafe fn run_chain(cpu: Cpu, op: &Reduce, chain: &Chain, output: &Tensor) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { reduce(cpu, op, None, Source::Chain(chain), output) }
}

unsafe fn reduce(
    cpu: Cpu,
    op: &Reduce,
    first: Option<Kernel>,
    inputs: Source,
    output: &Tensor,
) -> Result<()> {
    let source = first.map_or(inputs.dtype(), |kernel| kernel.output).working();
    let mut steps: SmallVec<[Kernel; 2]> = first.into_iter().collect();
    let mut fractional = source.fractional();
    if let Reduction::Norm { p } = op.kind
        && (fractional.is_complex() || !(p == 0.0 || p == 2.0))
    {
        steps.push(unary_kernel(Unary::Abs, fractional).ok_or_else(|| no_kernel(fractional))?);
        fractional = fractional.real();
    }
    let skip_nan = op.skip_nan;

    macro_rules! with {
        ($dtype:expr, $($T:ident in $($group:ident)|+ => $reducer:expr),+) => {{
            // SAFETY: the caller's promise.
            $(with_type!($dtype, $T in $($group)|+ => return unsafe { walk::walk(cpu, op, &steps, &$reducer, inputs, output) },
                else => {});)+
            Err(no_kernel($dtype))
        }};
    }
    match op.kind {
        Reduction::Sum => with!(source,
            T in Float | Complex => FloatSum::<T>::new(false, skip_nan),
            T in Integer | Bool => IntegerSum::<T>::new()),
        Reduction::Mean if source.size() <= 2 => {
            with!(source, T in Integer | Bool => IntegerMean::<T>::new())
        }
        Reduction::Mean => with!(fractional, T in Float | Complex => FloatSum::<T>::new(true, skip_nan)),
        Reduction::Prod if !source.is_inexact() => with!(DType::Bool, _T in Bool => IntegerProduct),
        Reduction::Prod => with!(source, T in Float | Complex => FloatProduct::<T>::new(skip_nan)),
        Reduction::Var { ddof } | Reduction::Std { ddof } => {
            let root = matches!(op.kind, Reduction::Std { .. });
            with!(fractional, T in Float | Complex => Variance::<T>::new(ddof, root, skip_nan))
        }
        Reduction::Min => {
            with!(source, T in Float | Integer | Bool | Complex => Extreme::<T, false>::new(skip_nan))
        }
        Reduction::Max => {
            with!(source, T in Float | Integer | Bool | Complex => Extreme::<T, true>::new(skip_nan))
        }
        Reduction::ArgMin => {
            with!(source, T in Float | Integer | Bool | Complex => Position(Extreme::<T, false>::new(skip_nan)))
        }
        Reduction::ArgMax => {
            with!(source, T in Float | Integer | Bool | Complex => Position(Extreme::<T, true>::new(skip_nan)))
        }
        Reduction::All => with!(DType::Bool, T in Bool => Extreme::<T, false>::new(false)),
        Reduction::Any => with!(DType::Bool, T in Bool => Extreme::<T, true>::new(false)),
        Reduction::CountNonzero | Reduction::Norm { p: 0.0 } => {
            with!(DType::Bool, T in Bool => IntegerSum::<T>::new())
        }
        Reduction::Norm { p: 1.0 } => with!(fractional, T in Float => FloatSum::<T>::new(false, false)),
        Reduction::Norm { p: 2.0 } => with!(fractional, T in Float => EuclideanNorm::<T>::new()),
        Reduction::Norm { p: f64::INFINITY } => {
            with!(fractional, T in Float => Extreme::<T, true>::starting_at(0.0))
        }
        Reduction::Norm { p: f64::NEG_INFINITY } => {
            with!(fractional, T in Float => Extreme::<T, false>::new(false))
        }
        Reduction::Norm { p } => with!(DType::Bool, _T in Bool => PowerNorm { p }),
        Reduction::LogSumExp => with!(fractional, T in Float => LogSumExp::<T>::new()),
    }
}
