//! [`NDArray`], its views and their methods. Programs use them through the `nd4j` crate.

mod access;
mod array;
mod check;
mod compare;
mod condition;
mod construct;
pub mod device;
#[doc(hidden)]
pub mod dispatch;
mod distance;
mod elementwise;
mod exchange;
pub mod fft;
#[doc(hidden)]
pub mod file;
mod format;
mod indexing;
mod literal;
mod map;
mod matmul;
#[cfg(doctest)]
mod misuse;
pub mod nn;
mod operand;
mod operators;
mod order;
mod products;
pub mod random;
mod rearrange;
mod reduce;
mod scan;
mod shaping;
mod statistics;
mod target;
mod text;
#[doc(hidden)]
pub mod trace;
mod view;
mod view_mut;
mod write;

pub use access::Iter;
pub use array::{NDArray, StorageId};
pub use check::{Check, checked, is_checking};
pub use condition::Condition;
pub use distance::Metric;
pub use literal::Nested;
pub use nd_buffer::{
    Buffer, ByteOrder, Complex, DType, Device, Element, Error, ErrorKind, FromElement, Kind, Result, Scalar,
    bf16, f16,
};
pub use nd_ops::{Binary, Unary};
pub use nd_shape::{
    Axes, Ellipsis, IntList, Integer, IntoAxes, IntoShape, MAX_RANK, NewAxis, Order, SliceItem, keep, s,
};
pub use operand::{Number, Operand};
pub use order::{QuantileMethod, Side, TopK, Unique};
pub use shaping::{Grid, Padding};
pub use statistics::{Bins, Histogram};
pub use view::{Tads, View};
pub use view_mut::{Destination, TadsMut, ViewMut};
