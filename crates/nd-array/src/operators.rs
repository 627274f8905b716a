//! `+`, `-` and their kin. They panic with the message that the method of the same op returns.

use std::mem::ManuallyDrop;
use std::ops::*;

use nd_buffer::{DType, Error, ErrorKind, Result, Scalar};
use nd_cpu::tiny::Beside;
use nd_ops::{Binary, Op, Unary};

use crate::dispatch::{beside_tiny, shortcut, tiny};
use crate::elementwise::{binary, unary};
use crate::operand::{Argument, Slot};
use crate::{NDArray, Operand, View, ViewMut, check, trace};

#[inline(always)]
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => fail(error),
    }
}

#[cold]
#[track_caller]
fn fail(error: Error) -> ! {
    let is_caught = trace::has_free_axes() || (error.kind() == ErrorKind::NonFinite && check::is_checking());
    if is_caught && cfg!(panic = "unwind") {
        std::panic::resume_unwind(Box::new(error));
    }
    panic!("{error}")
}

/// Gives the error of an operator that unwound with it.
pub fn catching<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        match payload.downcast() {
            Ok(error) => Err(*error),
            Err(payload) => std::panic::resume_unwind(payload),
        }
    })
}

/// On tiny arrays, moving a result out of a `Result` and dropping the arguments take a third of the time, so
/// references and floats go their own way.
#[inline(always)]
#[track_caller]
fn operate(op: Binary, x: Argument, y: Argument) -> NDArray {
    let (array, beside) = match (&x, &y) {
        (&Argument::Borrowed(left), &Argument::Borrowed(right)) => (left, Beside::Array(&right.0)),
        (&Argument::Borrowed(left), &Argument::Weak(Scalar::Float(right))) => (left, Beside::Right(right)),
        (&Argument::Weak(Scalar::Float(left)), &Argument::Borrowed(right)) => (right, Beside::Left(left)),
        _ => return or_panic(binary(op, x, y)),
    };
    std::mem::forget((x, y));
    match tiny(
        #[inline(always)]
        || nd_cpu::tiny::arithmetic(op, &array.0, beside),
    ) {
        Some(result) => result,
        None => beside_tiny(operate_beside(op, array, beside)),
    }
}

#[track_caller]
fn operate_beside(op: Binary, x: &NDArray, beside: Beside) -> NDArray {
    match beside {
        // SAFETY: `NDArray` is a transparent wrapper of `Tensor`.
        Beside::Array(y) => operate_on_arrays(op, x, unsafe { &*std::ptr::from_ref(y).cast() }),
        Beside::Right(y) if is_plain_float(op, x) => {
            operate_on_arrays(op, x, Slot::default().hold_float(y, x.dtype()))
        }
        Beside::Left(y) if is_plain_float(op, x) => {
            operate_on_arrays(op, Slot::default().hold_float(y, x.dtype()), x)
        }
        Beside::Right(y) => or_panic(x.binary(op, y)),
        Beside::Left(y) => or_panic(x.binary_reflected(op, y)),
    }
}

/// Whether a float beside this array simply takes its dtype.
#[inline(always)]
fn is_plain_float(op: Binary, x: &NDArray) -> bool {
    matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div)
        && matches!(x.dtype(), DType::F32 | DType::F64)
}

#[track_caller]
fn operate_on_arrays(op: Binary, x: &NDArray, y: &NDArray) -> NDArray {
    match shortcut(&ManuallyDrop::new(Op::Binary(op)), &[x, y]) {
        Some(result) => result,
        None => or_panic(x.binary(op, y)),
    }
}

/// Calls a macro with each type that is an array operand.
macro_rules! for_each_array {
    ($implement:ident $($arguments:tt)*) => {
        $implement!(NDArray $($arguments)*);
        $implement!(&NDArray $($arguments)*);
        $implement!(View<'_> $($arguments)*);
        $implement!(&View<'_> $($arguments)*);
        $implement!(&ViewMut<'_> $($arguments)*);
    };
}

macro_rules! binary_operator {
    ($Array:ty, $Trait:ident, $method:ident, $op:ident, $($Number:ty),*) => {
        impl<R: Operand> $Trait<R> for $Array {
            type Output = NDArray;

            #[inline]
            #[track_caller]
            fn $method(self, right: R) -> NDArray {
                operate(Binary::$op, self.into_argument(), right.into_argument())
            }
        }

        // One float and one integer type only: with more, `(2.0 * &a).sum(..)` could not be inferred.
        $(impl $Trait<$Array> for $Number {
            type Output = NDArray;

            #[inline]
            #[track_caller]
            fn $method(self, right: $Array) -> NDArray {
                operate(Binary::$op, self.into_argument(), right.into_argument())
            }
        })*
    };
}

macro_rules! binary_operators {
    ($($Trait:ident $method:ident, $Assign:ident $assign:ident, $op:ident, [$($Number:ty),*];)+) => {$(
        for_each_array!(binary_operator, $Trait, $method, $op, $($Number),*);

        impl<R: Operand> $Assign<R> for NDArray {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                or_panic(self.apply_binary(Binary::$op, right))
            }
        }

        impl<R: Operand> $Assign<R> for ViewMut<'_> {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                or_panic(self.apply_binary(Binary::$op, right))
            }
        }
    )+};
}

binary_operators! {
    Add add, AddAssign add_assign, Add, [f64, i64];
    Sub sub, SubAssign sub_assign, Sub, [f64, i64];
    Mul mul, MulAssign mul_assign, Mul, [f64, i64];
    Div div, DivAssign div_assign, Div, [f64, i64];
    Rem rem, RemAssign rem_assign, Remainder, [f64, i64];
    BitAnd bitand, BitAndAssign bitand_assign, BitwiseAnd, [i64];
    BitOr bitor, BitOrAssign bitor_assign, BitwiseOr, [i64];
    BitXor bitxor, BitXorAssign bitxor_assign, BitwiseXor, [i64];
    Shl shl, ShlAssign shl_assign, LeftShift, [i64];
    Shr shr, ShrAssign shr_assign, RightShift, [i64];
}

macro_rules! unary_operator {
    ($Array:ty, $Trait:ident, $method:ident, $op:ident) => {
        impl $Trait for $Array {
            type Output = NDArray;

            #[track_caller]
            fn $method(self) -> NDArray {
                or_panic(unary(Unary::$op, self.into_argument()))
            }
        }
    };
}

for_each_array!(unary_operator, Neg, neg, Neg);
for_each_array!(unary_operator, Not, not, BitwiseNot);
