//! Arrays written out in code.

use nd_buffer::{Complex, Element, bf16, f16};
use nd_shape::Shape;

use crate::NDArray;
use crate::operators::or_panic;

/// An array from nested lists, with the dtype of their Rust type: `f64` or `i32` unless a literal has a suffix.
///
/// ```
/// # use nd_array::{DType, array};
/// let a = array![[1.0_f32, 2.0], [3.0, 4.0]];
/// assert_eq!((a.shape(), a.dtype()), (&[2, 2][..], DType::F32));
/// ```
#[macro_export]
macro_rules! array {
    ($($item:expr),* $(,)?) => { <$crate::NDArray as ::core::convert::From<_>>::from([$($item),*]) };
}

mod sealed {
    pub trait Sealed {}
}

/// An element, or Rust arrays of one nested to any depth.
pub trait Nested: sealed::Sealed {
    /// The type at the bottom.
    type Element: Element;

    #[doc(hidden)]
    fn push_shape(shape: &mut Shape);

    #[doc(hidden)]
    fn flatten(items: &[Self]) -> &[Self::Element]
    where
        Self: Sized;
}

macro_rules! elements {
    ($($type:ty),+) => {$(
        impl sealed::Sealed for $type {}
        impl Nested for $type {
            type Element = Self;

            fn push_shape(_: &mut Shape) {}

            fn flatten(items: &[Self]) -> &[Self] {
                items
            }
        }
    )+};
}
elements!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>);

impl<T: Nested, const N: usize> sealed::Sealed for [T; N] {}
impl<T: Nested, const N: usize> Nested for [T; N] {
    type Element = T::Element;

    fn push_shape(shape: &mut Shape) {
        shape.push(N);
        T::push_shape(shape);
    }

    fn flatten(items: &[Self]) -> &[T::Element] {
        T::flatten(items.as_flattened())
    }
}

impl<T: Nested, const N: usize> From<[T; N]> for NDArray {
    #[track_caller]
    fn from(items: [T; N]) -> Self {
        let mut shape = Shape::new();
        <[T; N]>::push_shape(&mut shape);
        or_panic(Self::from_slice(T::flatten(&items), &shape[..]))
    }
}

/// Adopts the vector, without a copy, as an array of rank 1.
impl<T: Element> From<Vec<T>> for NDArray {
    fn from(values: Vec<T>) -> Self {
        let len = values.len();
        or_panic(Self::from_vec(values, len))
    }
}

impl<T: Element> FromIterator<T> for NDArray {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
