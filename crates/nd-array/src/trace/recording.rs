//! What a tape holds.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;

use nd_buffer::{DType, Result, Scalar};
use nd_ops::{Op, Output, Unary};
use nd_shape::{Layout, Order};
use smallvec::SmallVec;

use crate::{NDArray, StorageId};

/// The steps of a trace, in order, and the values that they gave.
#[derive(Default)]
pub struct Recording {
    pub entries: Vec<Entry>,
    /// The dtype and the packed layout that each value's symbol had.
    pub values: Vec<Output>,
    known: HashMap<Known, usize>,
}

pub struct Entry {
    pub action: Action,
    pub inputs: SmallVec<[usize; 3]>,
    pub outputs: Range<usize>,
}

pub enum Action {
    Input,
    /// A symbol of an enclosing trace.
    Captured(NDArray),
    Constant(NDArray),
    Op(Op),
    /// The elements that this layout names, where the input has the layout that is recorded for it.
    View(Layout),
    Custom(Box<dyn Any + Send + Sync>),
}

/// What is recorded once, however often it is used.
#[derive(PartialEq, Eq, Hash)]
enum Known {
    /// The recording holds the storage, so no other array can have its id.
    Array(StorageId, DType, Place),
    Number(DType, [u128; 2]),
    Captured((usize, usize)),
    View(usize, DType, Place),
}

#[derive(PartialEq, Eq, Hash)]
struct Place(SmallVec<[(usize, isize); 4]>, usize);

impl From<&Layout> for Place {
    fn from(layout: &Layout) -> Self {
        Self(layout.axes().collect(), layout.offset())
    }
}

impl Recording {
    pub(super) fn push(
        &mut self,
        action: Action,
        inputs: SmallVec<[usize; 3]>,
        outputs: impl IntoIterator<Item = Output>,
    ) -> Range<usize> {
        let first = self.values.len();
        self.values.extend(outputs);
        self.entries.push(Entry { action, inputs, outputs: first..self.values.len() });
        first..self.values.len()
    }

    fn once(&mut self, key: Known, add: impl FnOnce(&mut Self) -> usize) -> usize {
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let value = add(self);
        self.known.insert(key, value);
        value
    }

    pub(super) fn constant(&mut self, array: NDArray) -> usize {
        let dtype = array.dtype();
        let is_number = array.rank() == 0 && array.0.is_on_host();
        let key = match is_number.then(|| array.0.buffer().get_scalar(array.offset())) {
            Some(Ok(Scalar::Int(number))) => Known::Number(dtype, [number as u128, 0]),
            Some(Ok(number)) => {
                let number = number.to_complex();
                Known::Number(dtype, [number.re, number.im].map(|part| part.to_bits().into()))
            }
            _ => Known::Array(array.storage_id(), dtype, array.layout().into()),
        };
        let output = Output { layout: array.layout().clone(), dtype };
        self.once(key, |this| this.push(Action::Constant(array), SmallVec::new(), [output]).start)
    }

    pub(super) fn capture(&mut self, depth_and_value: (usize, usize), outer: NDArray) -> usize {
        let output = Output { layout: outer.layout().clone(), dtype: outer.dtype() };
        let add = |this: &mut Self| this.push(Action::Captured(outer), SmallVec::new(), [output]).start;
        self.once(Known::Captured(depth_and_value), add)
    }

    /// The value for a view of `whole`. With another dtype, it is a view of real or imaginary parts.
    pub(super) fn view(&mut self, whole: usize, layout: &Layout, dtype: DType) -> Result<usize> {
        let Output { layout: packed, dtype: own } = self.values[whole].clone();
        if own == dtype && packed == *layout {
            return Ok(whole);
        }
        if own != dtype {
            let part = if layout.offset().is_multiple_of(2) { Unary::Real } else { Unary::Imag };
            let strides: Vec<_> = layout.strides().iter().map(|stride| stride / 2).collect();
            let layout = Layout::strided(layout.shape(), &strides, layout.offset() / 2, packed.len())?;
            let parts =
                self.push(Action::Op(part.into()), [whole][..].into(), [Output { layout: packed, dtype }]);
            return self.view(parts.start, &layout, dtype);
        }
        let output = Output { layout: Layout::dense(layout.shape(), Order::C)?, dtype };
        let add =
            |this: &mut Self| this.push(Action::View(layout.clone()), [whole][..].into(), [output]).start;
        Ok(self.once(Known::View(whole, dtype, layout.into()), add))
    }
}
