//! Offsets and positions that do not fit in 32 bits.

use nd_array::DType::*;
use nd_array::{NDArray, Side};
use nd_buffer::Result;
use nd_conformance::{Subject, Tolerance};
use nd_cpu::Cpu;
use nd_cuda::{Address, Gpu};
use nd_cuda_suite::{gpu, is_emulated};
use nd_ops::index::{IndexOp, Picks};
use nd_ops::join::{Border, JoinOp};
use nd_ops::order::OrderOp;
use nd_ops::{Accumulation, Executor, Op, Reduce, Reduction, Scan, Softmax, Tally, Tensor};
use nd_shape::{AxisSet, Layout, Order};

use crate::compare::*;
use crate::subject::subject;

/// Moves one operand, counting the inputs first, to a buffer where its last row starts over 4 GiB from its first.
/// The emulator spends no memory on the gaps.
struct FarApart {
    gpu: Gpu,
    operand: usize,
}

impl FarApart {
    fn copy_of(&self, tensor: &Tensor) -> Result<Tensor> {
        let (shape, dtype) = (tensor.shape(), tensor.dtype());
        let mut strides = Layout::dense(shape, Order::C)?.strides().to_vec();
        let stride = ((1_usize << 32) / dtype.size()).div_ceil(shape[0] - 1).next_multiple_of(16);
        let len = stride * (shape[0] - 1) + strides[0] as usize;
        strides[0] = stride as isize;
        // SAFETY: the layout is checked against the buffer, and all its elements are written.
        unsafe {
            let buffer = self.gpu.uninit(&[len], dtype)?.into_parts().0;
            let copy = Tensor::new(buffer, Layout::strided(shape, &strides, 0, len)?);
            self.gpu.assign(tensor, &copy).map(|()| copy)
        }
    }
}

impl Executor for FarApart {
    unsafe fn execute(&self, op: &Op, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
        let mut operands = [inputs, outputs].concat();
        let (near, far) = (operands[self.operand], self.copy_of(operands[self.operand])?);
        operands[self.operand] = &far;
        // SAFETY: the caller's promise, and the copy has the shape and dtype of what it stands for.
        unsafe {
            self.gpu.execute(op, &operands[..inputs.len()], &operands[inputs.len()..])?;
            self.gpu.assign(&far, near)
        }
    }
}

impl Subject for FarApart {
    fn name(&self) -> String {
        format!("{:?}, with the rows of operand {} far apart", self.gpu, self.operand)
    }

    unsafe fn run(&self, op: &Op, inputs: &[&NDArray], outputs: &[&NDArray]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { subject().run_through(self, op, inputs, outputs) }
    }
}

#[track_caller]
fn agrees_far_apart(op: impl Into<Op>, inputs: &[&NDArray]) {
    let op = op.into();
    let expected = results(&Cpu::best(), &op, inputs).unwrap();
    for operand in 0..inputs.len() + expected.len() {
        gives_on(
            &FarApart { gpu: gpu(), operand },
            op.clone(),
            inputs,
            &expected,
            Tolerance::Scaled(1.0, 1e-3),
        );
    }
}

fn make_room() {
    if is_emulated() {
        // SAFETY: the emulator exports this function.
        unsafe { nd_cuda_suite::hook::<extern "C" fn(i32, u64)>("emulator_set_memory")(0, 6 << 30) };
    }
}

#[test]
fn rows_may_be_over_4_gib_apart() {
    make_room();
    let bytes = below(200, &[40, 48], U8);
    for axis in 0..2 {
        agrees_far_apart(Softmax { axis, log: false }, &[&ordinary(&[40, 48], F16)]);
        agrees_far_apart(OrderOp::Top { axis, descending: true, count: 30 }, &[&bytes]);
        let sorted = results(&Cpu::best(), &OrderOp::Sort { axis, descending: false }.into(), &[&bytes]);
        agrees_far_apart(OrderOp::Search { axis, side: Side::Left }, &[&sorted.unwrap()[0], &bytes]);
        agrees_far_apart(JoinOp::Concat(axis), &[&bytes, &bytes]);
        let (picks, indices) = (Picks::Axes(AxisSet::one(axis)), below(40, &[50], I32));
        let values = below(9, &[[50, 48], [40, 50]][axis], U8);
        agrees_far_apart(IndexOp::Gather(picks), &[&bytes, &indices]);
        agrees_far_apart(IndexOp::Scatter(picks), &[&bytes, &indices, &values]);
        agrees_far_apart(IndexOp::ScatterAdd(picks), &[&bytes, &indices, &values]);
    }
    agrees_far_apart(JoinOp::Pad { widths: vec![(3, 2); 2], border: Border::Reflect }, &[&bytes]);
    agrees_far_apart(OrderOp::Rank, &[&below(2, &[40, 3], U8)]);
    agrees_far_apart(Tally::Integers { bins: 200 }, &[&below(200, &[50], U8)]);
    for is_specialised in [false, true] {
        if is_specialised {
            specialise();
        }
        for axis in 0..2 {
            agrees_far_apart(Reduce::new(Reduction::ArgMax, AxisSet::one(axis)), &[&bytes]);
            agrees_far_apart(Scan { kind: Accumulation::Max, axis }, &[&bytes]);
        }
    }
}

/// The emulator has time only for a few rows, which keeps the test itself in working order.
#[test]
fn a_real_gpu_finds_positions_past_2_to_the_31() -> Result<()> {
    let (gpu, rows, width) = (gpu(), if is_emulated() { 2 } else { 65_537 }, 32_768);
    let (flags, position) = (gpu.zeros(&[rows, width], Bool)?, (rows - 1) * width + 5);
    // SAFETY: this is an element of the array.
    unsafe { gpu.set_bytes(Address::at(&flags, position as isize), 1, 1)? };
    let result = |op: Op| gpu.download::<u64>(&gpu.compute(op, &[&flags])?);
    assert_eq!(result(Reduce::new(Reduction::ArgMax, AxisSet::all(2)).into())?, [position as u64]);
    assert_eq!(result(IndexOp::Nonzero { count: 1 }.into())?, [rows as u64 - 1, 5]);
    let running = gpu.compute(Scan { kind: Accumulation::Max, axis: 1 }, &[&flags])?;
    let count = gpu.compute(Reduce::new(Reduction::Sum, AxisSet::all(2)), &[&running])?;
    assert_eq!(gpu.download::<u64>(&count)?, [width as u64 - 5]);
    Ok(())
}
