//! From integer indices to offsets.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nd_buffer::host::{Isa, split_range};
use nd_buffer::{Element, Kind, Result, Scalar, bail, with_type};
use nd_ops::Tensor;
use nd_ops::index::Picks;
use nd_shape::{LoopPlan, Shape};
use smallvec::SmallVec;

use super::path::Path;
use super::transfer::{Picker, Transfer};
use crate::Cpu;

/// Nanoseconds to check an index.
const COST_OF_CHECK: f64 = 0.25;

/// Arrays of indices. A block of them that holds one out of range gives no picks.
pub struct Integers<'a> {
    isa: Isa,
    /// The part of each offset that does not depend on the indices, as in `take_along_axis`.
    base: Path,
    indices: SmallVec<[Index<'a>; 2]>,
    /// For flat indices into an array that is not evenly spaced, the way from each to its offset.
    unravel: Option<Path>,
    unit: usize,
    met_fault: AtomicBool,
}

struct Index<'a> {
    tensor: &'a Tensor,
    /// In elements of the indices.
    path: Path,
    /// `None` for flat indices.
    axis: Option<usize>,
    /// The length of the indexed axis, and what one step along it adds to an offset.
    len: usize,
    step: isize,
}

impl<'a> Integers<'a> {
    pub fn new(cpu: Cpu, picks: Picks, tensors: &[&'a Tensor], transfer: &Transfer) -> Self {
        let &Transfer { array, selection, picked, .. } = transfer;
        let (shape, spanned) = (&selection.shape, &selection.spanned);
        let in_bytes = |(len, stride): (usize, isize)| (len, stride.wrapping_mul(transfer.size()));
        let flat = (picks == Picks::Flat).then(|| Path::new(array.layout().axes().map(in_bytes)));
        let axes: Shape = selection.indexed.iter().collect();
        let mut indices = SmallVec::new();
        for (number, &tensor) in tensors.iter().enumerate() {
            let (len, step) = match &flat {
                Some(flat) => (flat.len(), if flat.is_even() { flat.step() } else { 1 }),
                None => in_bytes(array.layout().axis(axes[number])),
            };
            let stride = |axis: usize| tensor.layout().broadcast_stride(axis - spanned.start, spanned.len());
            let path = Path::new(picked.iter().map(|axis| (shape[axis], stride(axis))));
            indices.push(Index { tensor, path, axis: flat.is_none().then(|| axes[number]), len, step });
        }
        let walked = |axis: usize| selection.sources[axis].map_or(0, |source| array.strides()[source]);
        let base = Path::new(picked.iter().map(|axis| in_bytes((shape[axis], walked(axis)))));
        // Picks can collide only from the first axis on that does not walk the array.
        let colliding = picked.iter().skip_while(|&axis| selection.sources[axis].is_some());
        let unit = if transfer.writes() { colliding.map(|axis| shape[axis]).product() } else { 1 };
        let unravel = flat.filter(|flat| !flat.is_even());
        Self { isa: cpu.isa, base, indices, unravel, unit, met_fault: AtomicBool::new(false) }
    }

    /// Whether an index that is out of range has been listed.
    pub fn met_fault(&self) -> bool {
        self.met_fault.load(Relaxed)
    }

    /// Fails, naming the index, if one is out of range.
    pub fn check(&self) -> Result<()> {
        for &Index { tensor, axis, len, .. } in &self.indices {
            match (first_out_of_range(self.isa, tensor, len)?, axis) {
                (None, _) => {}
                (Some(index), None) => bail!(Index, "index {index} is out of range for {len} elements"),
                (Some(index), Some(axis)) => {
                    bail!(Index, "index {index} is out of range for axis {axis} of length {len}")
                }
            }
        }
        Ok(())
    }
}

impl Picker for Integers<'_> {
    fn positions(&self) -> usize {
        self.base.len()
    }

    fn unit(&self) -> usize {
        self.unit
    }

    fn list(&self, positions: Range<usize>, offsets: &mut Vec<isize>, _: &mut [isize]) -> usize {
        offsets.resize(positions.len(), 0);
        self.base.list(positions.start, offsets);
        for index in &self.indices {
            let fits = with_type!(index.tensor.dtype(), I in Integer => {
                index.add_to::<I>(self.isa, positions.start, offsets)
            }, else => false);
            if !fits {
                self.met_fault.store(true, Relaxed);
                offsets.clear();
                break;
            }
        }
        if let Some(path) = &self.unravel {
            offsets.iter_mut().for_each(|offset| *offset = path.offset(*offset as usize));
        }
        positions.start
    }
}

impl Index<'_> {
    /// False if an index is out of range. `I` must be their type.
    fn add_to<I: Element>(&self, isa: Isa, first: usize, offsets: &mut [isize]) -> bool {
        let (data, stride) = (self.tensor.data().cast::<I>(), self.path.step());
        let (len, step, mut faults) = (self.len, self.step, 0);
        self.path.for_each_run(first..first + offsets.len(), |start, run| {
            let offsets = &mut offsets[run];
            faults |= isa.run(
                #[inline(always)]
                move |_| {
                    let mut faults = 0;
                    for (i, offset) in offsets.iter_mut().enumerate() {
                        // SAFETY: the path names only elements of the indices.
                        let position =
                            resolve(unsafe { data.offset(start + i as isize * stride).read() }, len);
                        faults |= u64::from(position >= len as u64);
                        *offset = offset.wrapping_add((position as isize).wrapping_mul(step));
                    }
                    faults
                },
            );
        });
        faults == 0
    }
}

/// The position of an index along an axis. It is `len` or more if the index is out of range.
#[inline(always)]
fn resolve<I: Element>(index: I, len: usize) -> u64 {
    let index = i64::cast_from(index.to_scalar());
    let counts_from_end = I::DTYPE.kind() == Kind::Signed && index < 0;
    (index as u64).wrapping_add(if counts_from_end { len as u64 } else { 0 })
}

/// The first index, in C order, that does not fit an axis of length `len`.
fn first_out_of_range(isa: Isa, indices: &Tensor, len: usize) -> Result<Option<Scalar>> {
    let layout = indices.layout();
    let distinct = layout.select_axes((0..layout.rank()).filter(|&axis| layout.strides()[axis] != 0));
    let plan = LoopPlan::in_memory_order(distinct.shape(), [&distinct]);
    let path = Path::new(plan.axes().iter().rev().map(|axis| (axis.len, axis.strides[0])));
    let is_faulty = AtomicBool::new(false);
    split_range(path.len(), COST_OF_CHECK, |positions| {
        path.for_each_run(positions, |start, run| {
            let data = indices.at(plan.start()[0] + start);
            // SAFETY: the run is of elements of the indices.
            if with_type!(indices.dtype(), I in Integer => unsafe {
                has_fault::<I>(isa, data.cast(), (run.len(), path.step()), len)
            }, else => true)
            {
                is_faulty.store(true, Relaxed);
            }
        });
    });
    if is_faulty.into_inner() {
        for offset in distinct.offsets() {
            let index = indices.buffer().get_scalar(offset)?;
            if !matches!(index, Scalar::Int(index) if (-(len as i128)..len as i128).contains(&index)) {
                return Ok(Some(index));
            }
        }
    }
    Ok(None)
}

unsafe fn has_fault<I: Element>(
    isa: Isa,
    data: *const I,
    (count, stride): (usize, isize),
    len: usize,
) -> bool {
    isa.run(
        #[inline(always)]
        |_| {
            let mut faults = 0;
            for i in 0..count as isize {
                // SAFETY: the caller gives a valid run.
                faults |= u64::from(resolve(unsafe { data.offset(i * stride).read() }, len) >= len as u64);
            }
            faults != 0
        },
    )
}
