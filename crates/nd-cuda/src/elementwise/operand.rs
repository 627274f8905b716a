//! An array or a lone number, as a kernel's argument.

use nd_buffer::{DType, Element, Kind, Result, Scalar, with_type};
use nd_ops::Tensor;
use nd_shape::Layout;

use crate::{Address, Argument, Class};

/// An element of any dtype. It is passed by value, so it costs no transfer.
#[derive(Clone, Copy)]
pub struct Number {
    pub words: [u64; 2],
    dtype: DType,
}

impl Number {
    /// Converts as a cast does.
    pub fn new(value: Scalar, dtype: DType) -> Self {
        let mut words = [0; 2];
        // SAFETY: the words have the room and the alignment of any element.
        with_type!(dtype, T in Any => unsafe { words.as_mut_ptr().cast::<T>().write(T::cast_from(value)) }, else => {});
        Self { words, dtype }
    }

    /// The one element of an array in main memory. With the same dtype, it keeps its bits.
    pub fn of(tensor: &Tensor, dtype: DType) -> Result<Self> {
        let mut number = Self::new(only(tensor)?, dtype);
        if dtype == tensor.dtype() {
            // SAFETY: the element was just read, and the words have room for it.
            unsafe { tensor.data().copy_to_nonoverlapping(number.words.as_mut_ptr().cast(), dtype.size()) };
        }
        Ok(number)
    }
}

// SAFETY: the words start with an element of the dtype.
unsafe impl Argument for Number {
    fn class(&self) -> Class {
        match self.dtype {
            DType::F32 | DType::F64 => Class::Float,
            dtype if dtype.kind() <= Kind::Signed => Class::Integer,
            _ => Class::Struct,
        }
    }

    fn start(&self) -> *const u8 {
        self.words.as_ptr().cast()
    }

    fn size(&self) -> usize {
        self.dtype.size()
    }
}

/// The one element of an array in main memory.
pub fn only(tensor: &Tensor) -> Result<Scalar> {
    tensor.buffer().get_scalar(tensor.layout().offset())
}

pub enum Data {
    Array(Address),
    Number(Number),
}

pub struct Operand<'a> {
    pub data: Data,
    pub dtype: DType,
    pub layout: &'a Layout,
}

impl<'a> Operand<'a> {
    /// A number is converted to `dtype`. An array's bits are taken for it.
    pub fn of(tensor: &'a Tensor, dtype: DType) -> Result<Self> {
        let data = match tensor.is_on_host() {
            true => Data::Number(Number::of(tensor, dtype)?),
            false => Data::Array(Address::base(tensor)),
        };
        Ok(Self { data, dtype, layout: tensor.layout() })
    }

    pub fn argument(&self) -> &dyn Argument {
        match &self.data {
            Data::Array(address) => address,
            Data::Number(number) => number,
        }
    }
}
