//! The Rust type behind each dtype.

use std::fmt::Debug;

use crate::{Complex, DType, Result, Scalar, bf16, error, f16};

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that arrays can hold: one for each numeric [`DType`].
pub trait Element: sealed::Sealed + Copy + Debug + Default + PartialEq + Send + Sync + 'static {
    /// The dtype of an array of these.
    const DTYPE: DType;

    /// The same number, exactly.
    #[doc(hidden)]
    fn to_scalar(self) -> Scalar;

    /// Converts as a cast of an array does: integers wrap, floats saturate at an integer type's limits
    /// with NaN as 0, and an imaginary part is dropped.
    #[doc(hidden)]
    fn cast_from(value: Scalar) -> Self;
}

/// A Rust type that elements can be read as: an [`Element`], or `usize` or `isize` for indices.
pub trait FromElement: sealed::Sealed + Copy {
    #[doc(hidden)]
    type Element: Element;

    #[doc(hidden)]
    fn from_element(element: Self::Element) -> Result<Self>;

    #[doc(hidden)]
    fn from_elements(elements: Vec<Self::Element>) -> Result<Vec<Self>> {
        elements.into_iter().map(Self::from_element).collect()
    }
}

impl<T: Element> FromElement for T {
    type Element = T;

    #[inline(always)]
    fn from_element(element: T) -> Result<T> {
        Ok(element)
    }

    #[inline(always)]
    fn from_elements(elements: Vec<T>) -> Result<Vec<T>> {
        Ok(elements)
    }
}

macro_rules! indices {
    ($($type:ident from $element:ty),+) => {$(
        impl sealed::Sealed for $type {}
        impl FromElement for $type {
            type Element = $element;

            #[inline]
            fn from_element(element: $element) -> Result<Self> {
                element.try_into().map_err(|_| error!(Value, "the value {element} does not fit {}", stringify!($type)))
            }
        }
    )+};
}
indices!(usize from u64, isize from i64);

macro_rules! element {
    ($type:ty, $dtype:ident, |$this:ident| $to_scalar:expr, |$value:ident| $cast:expr) => {
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn to_scalar(self) -> Scalar {
                let $this = self;
                $to_scalar
            }

            #[inline(always)]
            fn cast_from($value: Scalar) -> Self {
                $cast
            }
        }
    };
}

macro_rules! primitives {
    ($variant:ident: $($type:ty, $dtype:ident;)+) => {$(
        element!($type, $dtype, |this| Scalar::$variant(this.into()), |value| match value {
            Scalar::Bool(value) => u8::from(value) as $type,
            Scalar::Int(value) => value as $type,
            Scalar::Float(re) | Scalar::Complex(Complex { re, .. }) => re as $type,
        });
    )+};
}

primitives!(Int: i8, I8; i16, I16; i32, I32; i64, I64; u8, U8; u16, U16; u32, U32; u64, U64;);
primitives!(Float: f32, F32; f64, F64;);
element!(bool, Bool, |this| Scalar::Bool(this), |value| value.to_complex() != Complex::ZERO);
element!(f16, F16, |this| Scalar::Float(this.to_f64()), |value| f16::from_f32(for_half(value)));
element!(bf16, BF16, |this| Scalar::Float(this.to_f64()), |value| bf16::from_f32(for_half(value)));
element!(Complex<f64>, C128, |this| Scalar::Complex(this), |value| value.to_complex());
element!(Complex<f32>, C64, |this| Scalar::Complex(Complex::new(this.re.into(), this.im.into())), |value| {
    Complex::new(f32::cast_from(value), value.to_complex().im as f32)
});

#[inline]
fn for_half(value: Scalar) -> f32 {
    narrow_to_odd(f64::cast_from(value))
}

/// Narrows to `f32` by rounding to odd, so that a second rounding to a half type gives what one direct
/// rounding would.
#[inline(always)]
pub fn narrow_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (size, rounded) = (value.abs(), f64::from(nearest).abs());
    let toward_zero = nearest.to_bits() - u32::from(rounded > size);
    f32::from_bits(toward_zero | u32::from(rounded != size))
}

/// Runs an expression with `T` bound to the Rust type of a dtype, for the dtypes of the groups named:
/// `Bool`, `Signed`, `Unsigned`, `Integer`, `Half`, `Float` (`f32` and `f64`), `Complex` and `Any`.
///
/// ```
/// use nd_buffer::{DType, with_type};
/// assert_eq!(with_type!(DType::F32, T in Integer | Float => size_of::<T>(), else => 0), 4);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! with_type {
    (@each $dtype:expr, $T:ident, $body:expr, $other:expr, $($name:ident $type:ty),+) => {
        match $dtype {
            $($crate::DType::$name => {
                type $T = $type;
                $body
            })+
            _ => $other,
        }
    };
    ($dtype:expr, $T:ident in Bool => $body:expr, else => $other:expr) => {
        $crate::with_type!(@each $dtype, $T, $body, $other, Bool bool)
    };
    ($dtype:expr, $T:ident in Signed => $body:expr, else => $other:expr) => {
        $crate::with_type!(@each $dtype, $T, $body, $other, I8 i8, I16 i16, I32 i32, I64 i64)
    };
    ($dtype:expr, $T:ident in Unsigned => $body:expr, else => $other:expr) => {
        $crate::with_type!(@each $dtype, $T, $body, $other, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    ($dtype:expr, $T:ident in Half => $body:expr, else => $other:expr) => {
        $crate::with_type!(@each $dtype, $T, $body, $other, F16 $crate::f16, BF16 $crate::bf16)
    };
    ($dtype:expr, $T:ident in Float => $body:expr, else => $other:expr) => {
        $crate::with_type!(@each $dtype, $T, $body, $other, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident in Complex => $body:expr, else => $other:expr) => {
        $crate::with_type!(@each $dtype, $T, $body, $other, C64 $crate::Complex<f32>, C128 $crate::Complex<f64>)
    };
    ($dtype:expr, $T:ident in Integer => $body:expr, else => $other:expr) => {
        $crate::with_type!($dtype, $T in Signed | Unsigned => $body, else => $other)
    };
    ($dtype:expr, $T:ident in Any => $body:expr, else => $other:expr) => {
        $crate::with_type!($dtype, $T in Float | Integer | Bool | Half | Complex => $body, else => $other)
    };
    ($dtype:expr, $T:ident in $first:ident $(| $rest:ident)+ => $body:expr, else => $other:expr) => {
        $crate::with_type!($dtype, $T in $first => $body,
            else => $crate::with_type!($dtype, $T in $($rest)|+ => $body, else => $other))
    };
}

/// Runs an expression with `T` bound to a plain type of `size` bytes (1, 2, 4, 8 or 16), for code that only
/// moves elements. `T` is aligned to one byte, since a complex number is aligned to half its size.
#[doc(hidden)]
#[macro_export]
macro_rules! with_size {
    (@each $size:expr, $T:ident, $body:expr, $($pattern:pat => $bytes:literal),+) => {
        match $size {
            $($pattern => {
                type $T = [u8; $bytes];
                $body
            })+
        }
    };
    ($size:expr, $T:ident => $body:expr) => {
        $crate::with_size!(@each $size, $T, $body, 1 => 1, 2 => 2, 4 => 4, 8 => 8, _ => 16)
    };
}
