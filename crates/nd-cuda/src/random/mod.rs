//! Random draws, with the values of the CPU's streams.

mod choice;

use nd_buffer::{DType, Result};
use nd_ops::Tensor;
use nd_ops::random::{Binomial, Distribution, RandomOp, TruncatedNormal, needs_long_words};
use nd_shape::Order;

use crate::{Address, Argument, Gpu, Kernel, dtype_code};

/// Some consecutive positions of a stream.
#[repr(C)]
#[derive(Clone, Copy)]
struct Span {
    key: u64,
    position: u64,
    len: i64,
    tag: u64,
}

// SAFETY: the twin of `Span` in stream.cuh.
unsafe impl Argument for Span {}
// SAFETY: it has the fields of its twin in rejection.cu.
unsafe impl Argument for TruncatedNormal {}
// SAFETY: it has the fields of its twin in rejection.cu.
unsafe impl Argument for Binomial {}

impl Span {
    fn new(op: &RandomOp, len: usize) -> Self {
        Self { key: op.key, position: op.counter, len: len as i64, tag: op.tag().into() }
    }

    /// # Safety
    /// The output must be packed, with the span's length and the kernel's dtype, and must be the caller's to
    /// write. The kernel takes `more` after the span and the output.
    unsafe fn fill(self, gpu: Gpu, kernel: &Kernel, output: &Tensor, more: &[&dyn Argument]) -> Result<()> {
        let (grid, output) = (gpu.grid_for((self.len as usize).div_ceil(4)), Address::of(output));
        let usual: [&dyn Argument; _] = [&self, &output];
        // SAFETY: the caller's promise.
        unsafe { gpu.launch(kernel, grid, &[&usual, more].concat()) }
    }
}

pub unsafe fn run(gpu: Gpu, op: &RandomOp, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { gpu.write_packed(outputs[0], op.dtype, Order::C, |output| draw(gpu, op, inputs, output)) }
}

fn continuous(entry: &'static str, dtype: DType) -> Kernel {
    Kernel::new("random/continuous.cu", entry).with_type("T", dtype)
}

unsafe fn draw(gpu: Gpu, op: &RandomOp, inputs: &[&Tensor], output: &Tensor) -> Result<()> {
    let (span, dtype) = (Span::new(op, output.len()), op.dtype);
    let (least, greatest) = op.distribution.limits(dtype);
    // SAFETY: the caller's promise, and the rule gave each distribution a dtype that its kernel writes.
    unsafe {
        let fill = |kernel: Kernel, more: &[&dyn Argument]| span.fill(gpu, &kernel, output, more);
        match op.distribution {
            Distribution::Uniform { low, high } => {
                // A range too wide for the type is drawn at half size.
                let fits = if dtype == DType::F64 {
                    (high - low).is_finite()
                } else {
                    ((high - low) as f32).is_finite()
                };
                let size = if fits { 1.0 } else { 2.0_f64 };
                let (start, width) = (low / size, high / size - low / size);
                fill(continuous("draw_uniform", dtype), &[&start, &width, &size, &least, &greatest])
            }
            Distribution::Normal { mean, std } => {
                fill(continuous("draw_normal", dtype), &[&mean, &std, &false])
            }
            Distribution::LogNormal { mean, std } => {
                fill(continuous("draw_normal", dtype), &[&mean, &std, &true])
            }
            Distribution::Exponential { scale } => {
                fill(continuous("draw_exponential", dtype), &[&scale.abs()])
            }
            Distribution::TruncatedNormal { mean, std, low, high } => {
                let normal = TruncatedNormal::new(mean, std, (low, high), (least, greatest));
                fill(
                    Kernel::new("random/rejection.cu", "draw_truncated_normal"),
                    &[&dtype_code(dtype), &normal],
                )
            }
            Distribution::Binomial { trials, p } => {
                fill(Kernel::new("random/rejection.cu", "draw_binomial"), &[&Binomial::new(trials, p)])
            }
            Distribution::Integers { first, last } => {
                let count = last - first + 1;
                let (entry, bits) = if needs_long_words((last - first) as u64) {
                    ("draw_long_integers", 64)
                } else {
                    ("draw_short_integers", 32)
                };
                let [first, count, surplus] = [first, count, (1 << bits) % count].map(|number| number as u64);
                fill(
                    Kernel::new("random/discrete.cu", entry),
                    &[&(dtype.size() as u32), &first, &count, &surplus],
                )
            }
            Distribution::Bernoulli { p } => {
                let successes = (p * (1_u64 << 32) as f64).round() as u64;
                fill(Kernel::new("random/discrete.cu", "draw_bernoulli"), &[&successes])
            }
            Distribution::Distinct { population } => choice::distinct(gpu, span, population, output),
            Distribution::Weighted { replace: true } => choice::spin(gpu, span, inputs[0], output),
            Distribution::Weighted { replace: false } => choice::race(gpu, span, inputs[0], output),
        }
    }
}

pub fn kernels() -> Vec<Kernel> {
    let floats = [DType::BF16, DType::F32, DType::F64].map(|dtype| continuous("draw_normal", dtype));
    let others = [
        Kernel::new("random/discrete.cu", "draw_bernoulli"),
        Kernel::new("random/rejection.cu", "draw_binomial"),
        Kernel::new("random/choice.cu", "spin_wheel"),
    ];
    floats.into_iter().chain(others).collect()
}
