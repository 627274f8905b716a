//! Random draws.

mod binomial;
mod choice;
mod continuous;
mod discrete;
mod philox;
mod sampler;
mod truncated;
mod variates;

use choice::Wheel;
use continuous::Packed;
use nd_buffer::host::split_range;
use nd_buffer::{Buffer, DType, Element, Result};
use nd_ops::Tensor;
use nd_ops::random::{Distribution, RandomOp, TruncatedNormal};
use nd_shape::{Layout, Order};
use philox::Stream;
use sampler::{Sink, Span};

use crate::Cpu;
use crate::elementwise::assign;
use crate::staging::{Scratch, convert, packed};

/// The most elements that are drawn at a time for an output that is not in C order.
const SLAB: usize = 1 << 18;

pub unsafe fn run(cpu: Cpu, op: &RandomOp, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
    let output = outputs[0];
    let stream = Stream { key: op.key, tag: op.tag() };
    let span = Span { isa: cpu.isa, stream, position: op.counter, len: output.len() };
    // SAFETY: the caller's promise.
    unsafe {
        match op.distribution {
            Distribution::Distinct { population } => {
                fill_at_once(cpu, output, &|out| choice::distinct(span, population, out))
            }
            Distribution::Weighted { replace: false } => {
                let weights = read_weights(cpu, inputs[0])?;
                let weights = weights.as_slice()?;
                fill_at_once(cpu, output, &|out| {
                    choice::race(Span { len: weights.len(), ..span }, weights, out)
                })
            }
            Distribution::Weighted { replace: true } => {
                let mut weights = read_weights(cpu, inputs[0])?;
                let wheel = Wheel::new(weights.as_mut_slice()?, span.len)?;
                fill(cpu, span, output, 20.0, &|span, target| wheel.spin(span, &mut target.sink()))
            }
            distribution => {
                fill(cpu, span, output, cost(op), &|span, target| draw(distribution, span, target))
            }
        }
    }
}

/// Rough nanoseconds for each element.
fn cost(op: &RandomOp) -> f64 {
    match op.distribution {
        Distribution::Binomial { .. } => 30.0,
        Distribution::LogNormal { .. } | Distribution::TruncatedNormal { .. } => 8.0,
        _ => 1.0 + op.dtype.size() as f64 / 8.0,
    }
}

fn draw(distribution: Distribution, span: Span, target: &Target) {
    match distribution {
        Distribution::TruncatedNormal { mean, std, low, high } => {
            let normal = TruncatedNormal::new(mean, std, (low, high), distribution.limits(target.dtype));
            continuous::truncated_normal(span, normal, &mut target.sink());
        }
        Distribution::Integers { first, last } => {
            discrete::integers(span, first as i64, (last - first) as u64, &mut target.sink());
        }
        Distribution::Bernoulli { p } => discrete::bernoulli(span, p, &mut target.sink()),
        Distribution::Binomial { trials, p } => discrete::binomial(span, trials, p, &mut target.sink()),
        _ if target.dtype == DType::F64 => {
            draw_float::<f64, 2>(distribution, span, target.dtype, &mut target.sink())
        }
        _ => {
            let mut sink = target.sink();
            draw_float::<f32, 4>(distribution, span, target.dtype, &mut |offset, values| {
                if let Distribution::Uniform { .. } = distribution {
                    continuous::round_down(span, target.dtype, values);
                }
                sink(offset, values);
            });
        }
    }
}

fn draw_float<T: Packed<N>, const N: usize>(
    distribution: Distribution,
    span: Span,
    dtype: DType,
    sink: Sink<T>,
) {
    match distribution {
        Distribution::Uniform { low, high } => {
            continuous::uniform(span, low, high, distribution.limits(dtype), sink)
        }
        Distribution::Normal { mean, std } => continuous::normal(span, mean, std, sink),
        Distribution::LogNormal { mean, std } => continuous::log_normal(span, mean, std, sink),
        Distribution::Exponential { scale } => continuous::scaled_exponential(span, scale, sink),
        other => unreachable!("{other:?} is not drawn in the working dtype"),
    }
}

/// Contiguous elements of the output that one task may write.
struct Target {
    cpu: Cpu,
    data: *mut u8,
    dtype: DType,
    len: usize,
}

impl Target {
    /// Converts values to the dtype and stores them.
    fn sink<T: Element>(&self) -> impl FnMut(usize, &mut [T]) {
        let mut spare = Scratch::default();
        move |offset, values| {
            assert!(offset + values.len() <= self.len);
            let from = packed(values.as_mut_ptr().cast(), T::DTYPE, 1, values.len());
            let to = packed(self.data.wrapping_add(offset * self.dtype.size()), self.dtype, 1, values.len());
            // SAFETY: one tile is the values, and the other lies in the target.
            unsafe { convert(self.cpu.isa, from, to, &mut spare) }
        }
    }
}

type Draw<'a> = &'a (dyn Fn(Span, &Target) + Sync);

/// Draws the elements of `output` from the start of `span` on, in parallel.
///
/// # Safety
/// The output must be the caller's to write.
unsafe fn fill(cpu: Cpu, span: Span, output: &Tensor, cost: f64, draw: Draw) -> Result<()> {
    let (layout, dtype) = (output.layout(), output.dtype());
    let skip = |count: usize| Span { position: span.position.wrapping_add(count as u64), ..span };
    if layout.is_contiguous(Order::C) {
        split_range(layout.len(), cost, |range| {
            let (data, len) = (output.data().wrapping_add(range.start * dtype.size()), range.len());
            draw(Span { len, ..skip(range.start) }, &Target { cpu, data, dtype, len });
        });
        return Ok(());
    }
    // SAFETY: a slab is filled before it is read, and the halves are parts of the output.
    unsafe {
        if layout.len() <= SLAB {
            let slab = Tensor::uninit(layout.shape(), dtype)?;
            fill(cpu, span, &slab, cost, draw)?;
            return assign(cpu, &slab, output);
        }
        let axis = layout.shape().iter().take_while(|&&len| len == 1).count();
        let len = layout.shape()[axis];
        let (front, back) =
            (layout.narrowed(axis, 0, len / 2)?, layout.narrowed(axis, len / 2, len - len / 2)?);
        fill(cpu, skip(front.len()), &output.part(back), cost, draw)?;
        fill(cpu, span, &output.part(front), cost, draw)
    }
}

/// For draws whose elements depend on each other.
///
/// # Safety
/// The output must be of `i64`, and the caller's to write.
unsafe fn fill_at_once(cpu: Cpu, output: &Tensor, draw: &dyn Fn(&mut [i64]) -> Result<()>) -> Result<()> {
    let mut chosen = Buffer::zeros(output.len(), DType::I64)?;
    draw(chosen.as_mut_slice()?)?;
    // SAFETY: the layout covers the buffer exactly, and the rest is the caller's promise.
    unsafe { assign(cpu, &Tensor::new(chosen, Layout::dense(output.shape(), Order::C)?), output) }
}

fn read_weights(cpu: Cpu, weights: &Tensor) -> Result<Buffer> {
    // SAFETY: the copy is new, and is filled before it is read.
    unsafe {
        let copy = Tensor::uninit(weights.shape(), DType::F64)?;
        assign(cpu, weights, &copy)?;
        Ok(copy.into_parts().0)
    }
}
