//! Writing to an array in place.

use nd_buffer::{Element, Result, Scalar, ensure};
use nd_ops::profile::{Activity, timed};
use nd_ops::{Binary, Cast, Op, Unary};
use nd_shape::{IntList, Layout, Order, SliceItem};

use crate::dispatch::{tiny_in_place, write};
use crate::elementwise::weak_dtype;
use crate::operand::{Argument, Slot};
use crate::target::Target;
use crate::view::part;
use crate::{NDArray, Operand, ViewMut};

/// Arrays and mutable views are written with the same methods.
macro_rules! write_methods {
    () => {
        /// Writes the element at `index`, converted as [`Scalar::to`] does.
        #[doc(alias = "putScalar")]
        #[inline]
        pub fn set(&mut self, index: impl IntList, value: impl Into<Scalar>) -> Result<()> {
            let written = self.make_writable().and_then(|()| {
                let offset = self.layout().offset_of(index.ints())?;
                // SAFETY: the element is one of this handle's, which may be written.
                timed(Activity::Op, "set", self.dtype().size(), || unsafe {
                    match self.tensor().is_on_host() {
                        true => self.tensor().buffer().write(offset, value.into()),
                        false => self.view_mut()?.with_layout(Layout::SCALAR.at_offset(offset)).fill(value),
                    }
                })
            });
            written.map_err(|error| error.in_op("set"))
        }

        /// Sets every element to `value`, converted as [`Scalar::to`] does.
        pub fn fill(&mut self, value: impl Into<Scalar>) -> Result<()> {
            assign(self, Argument::Weak(value.into())).map_err(|error| error.in_op("fill"))
        }

        /// Copies `source`, broadcast to this shape and converted as [`cast`](NDArray::cast) does. As in
        /// NumPy, it may have more axes if the leading ones have length 1. A number must fit, as for `fill`.
        #[doc(alias = "copyto")]
        pub fn assign(&mut self, source: impl Operand) -> Result<()> {
            assign(self, source.into_argument()).map_err(|error| error.in_op("assign"))
        }

        /// Replaces each element with `op` of it. The result's dtype must be of this array's family or an
        /// earlier one, so `Exp` is refused for integers.
        pub fn apply(&mut self, op: Unary) -> Result<()> {
            self.overwrite(&op.into(), Some(0), &[])
        }

        /// Replaces each element with `op` of it and of `right`, which is broadcast to this shape. The result's
        /// dtype must be of this array's family or an earlier one.
        #[inline]
        pub fn apply_binary(&mut self, op: Binary, right: impl Operand) -> Result<()> {
            let right = right.into_argument();
            // SAFETY: the target may be written, and is borrowed mutably.
            if Target::is_ready(self) && unsafe { tiny_in_place(op, self, &right) } {
                return Ok(());
            }
            apply_binary(self, op, right)
        }

        /// `+=`, with an error in place of a panic.
        #[doc(alias = "addi")]
        pub fn try_add_assign(&mut self, right: impl Operand) -> Result<()> {
            self.apply_binary(Binary::Add, right)
        }

        /// `-=`, with an error in place of a panic.
        #[doc(alias = "subi")]
        pub fn try_sub_assign(&mut self, right: impl Operand) -> Result<()> {
            self.apply_binary(Binary::Sub, right)
        }

        /// `*=`, with an error in place of a panic.
        #[doc(alias = "muli")]
        pub fn try_mul_assign(&mut self, right: impl Operand) -> Result<()> {
            self.apply_binary(Binary::Mul, right)
        }

        /// `/=`, with an error in place of a panic. Integers are refused, since their quotient is a float.
        #[doc(alias = "divi")]
        pub fn try_div_assign(&mut self, right: impl Operand) -> Result<()> {
            self.apply_binary(Binary::Div, right)
        }

        /// Copies one part to another, as if it were all read before any of it is written.
        pub fn copy_within(
            &mut self,
            from: impl AsRef<[SliceItem]>,
            to: impl AsRef<[SliceItem]>,
        ) -> Result<()> {
            copy_within(self.view_mut()?, from.as_ref(), to.as_ref())
                .map_err(|error| error.in_op("copy_within"))
        }

        /// Exchanges two parts of the same shape. Where they overlap, the second part's new values stand.
        pub fn swap_parts(
            &mut self,
            first: impl AsRef<[SliceItem]>,
            second: impl AsRef<[SliceItem]>,
        ) -> Result<()> {
            swap_parts(self.view_mut()?, first.as_ref(), second.as_ref())
                .map_err(|error| error.in_op("swap_parts"))
        }

        /// The elements, which must be of type `T` and contiguous in C order, for writing. They must be on the CPU.
        pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
            self.tensor().buffer().check_on_host().map_err(|error| error.in_op("as_mut_slice"))?;
            self.make_writable()?;
            let len = self.as_slice::<T>()?.len();
            // SAFETY: these are exactly this handle's elements, and it may be written and is borrowed mutably.
            Ok(unsafe { std::slice::from_raw_parts_mut(self.tensor().data().cast(), len) })
        }
    };
}

impl NDArray {
    write_methods!();
}

impl ViewMut<'_> {
    write_methods!();
}

fn assign(target: &mut dyn Target, source: Argument) -> Result<()> {
    let (dtype, rank) = (target.as_ref().dtype(), target.as_ref().rank());
    let mut slot = Slot::default();
    let source = source.array(|_| dtype, &mut slot)?;
    // SAFETY: dropping axes of length 1 leaves the same elements.
    let source = unsafe { source.view_of(trimmed_to(source.layout(), rank)) };
    target.overwrite(&Cast { dtype, order: None }.into(), None, &[&source])
}

/// The layout of a source without its leading axes past `rank`, if those all have length 1.
fn trimmed_to(source: &Layout, rank: usize) -> Layout {
    let extra = source.rank().saturating_sub(rank);
    if extra > 0 && source.shape()[..extra].iter().all(|&len| len == 1) {
        source.select_axes(extra..source.rank())
    } else {
        source.clone()
    }
}

fn apply_binary(target: &mut dyn Target, op: Binary, right: Argument) -> Result<()> {
    let mut slot = Slot::default();
    let right = right.operand_of(op, |scalar| weak_dtype(op, target.as_ref().dtype(), scalar), &mut slot)?;
    target.overwrite(&op.into(), Some(0), &[right])
}

fn copy_within(mut whole: ViewMut, from: &[SliceItem], to: &[SliceItem]) -> Result<()> {
    let (from, to) = (part::slice(whole.layout(), from)?, part::slice(whole.layout(), to)?);
    let ((from_low, from_high), (to_low, to_high)) = (from.extent(), to.extent());
    // SAFETY: both layouts are parts of the view, and the source is copied first unless they lie apart.
    unsafe {
        if from_high < to_low || to_high < from_low {
            let op = Op::Cast(Cast { dtype: whole.dtype(), order: None });
            return write(&op, &[&whole.view_of(trimmed_to(&from, to.rank()))], &[&whole.view_of(to)]);
        }
        let source = whole.view_of(from).hidden_copy("overlapping copy", None)?;
        whole.view_mut()?.with_layout(to).assign(source)
    }
}

fn swap_parts(mut whole: ViewMut, first: &[SliceItem], second: &[SliceItem]) -> Result<()> {
    let (saved, other) = (whole.0.slice(first)?.dup(Order::C)?, whole.0.slice(second)?);
    ensure!(
        saved.shape() == other.shape(),
        Shape,
        "parts of shapes {:?} and {:?} differ",
        saved.shape(),
        other.shape()
    );
    whole.copy_within(second, first)?;
    whole.slice(second)?.assign(saved)
}
