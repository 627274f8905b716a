//! Element types, scalars, devices, storage and memory pools: the bottom layer of `nd4j`.

mod block;
mod buffer;
mod bytes;
mod device;
mod dtype;
mod element;
mod error;
#[doc(hidden)]
pub mod host;
pub mod pool;
mod scalar;
mod scratch;
mod small;
mod text;
mod unpooled;
mod workspace;

pub use buffer::Buffer;
pub use bytes::ByteOrder;
pub use device::Device;
pub use dtype::{DType, Kind};
pub use element::{Element, FromElement};
pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use num_complex::Complex;
pub use scalar::Scalar;
pub use workspace::Workspace;
#[doc(hidden)]
pub use {
    device::Place,
    element::narrow_to_odd,
    scratch::{try_filled, try_with_capacity},
    text::TextTable,
};
