//! NumPy's indexing, as the library's slices, gathers and scatters.

use nd4j::{DType, NDArray, NewAxis, Order, SliceItem, ViewMut};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyInt, PySlice, PyTuple};
use smallvec::SmallVec;

use crate::array::{Array, In, run};
use crate::creation::convert;
use crate::error::{Fallible, raise};
use crate::lists::is_sequence;
use crate::number::{scalar_of, stored};

/// One item of a key.
enum Item<'py> {
    Integer(i64),
    Slice(Bound<'py, PySlice>),
    NewAxis,
    Ellipsis,
    Positions(In<'py>),
    Mask(In<'py>),
}

impl<'py> Item<'py> {
    fn of(object: &Bound<'py, PyAny>) -> Fallible<Self> {
        if object.is_instance_of::<PyInt>() && !object.is_instance_of::<PyBool>() {
            let Ok(index) = object.extract() else {
                raise!(PyIndexError, "the index {object} is out of range")
            };
            return Ok(Self::Integer(index));
        } else if let Ok(slice) = object.cast_exact::<PySlice>() {
            return Ok(Self::Slice(slice.clone()));
        } else if object.is_none() {
            return Ok(Self::NewAxis);
        } else if object.is_instance_of::<PyEllipsis>() {
            return Ok(Self::Ellipsis);
        }
        let refusal = "an index must be an integer, a slice, None, ..., or an array of integers or of bool";
        let array = match object.extract::<In>() {
            Ok(array) => array,
            Err(_) if let Ok(index) = object.extract() => return Ok(Self::Integer(index)),
            Err(_) => raise!(PyIndexError, "{refusal}"),
        };
        Ok(match array.dtype() {
            DType::Bool => Self::Mask(array),
            // NumPy's integers come here, and give a view as Python's do.
            dtype if dtype.is_integer() && array.rank() == 0 && !array.is_traced() => {
                let Ok(index) = array.item() else {
                    raise!(PyIndexError, "the index {object} is out of range")
                };
                Self::Integer(index)
            }
            dtype if dtype.is_integer() => Self::Positions(array),
            _ if array.is_empty() && is_sequence(object) => {
                Self::Positions(In(convert(object, Some(DType::I64), None)?))
            }
            _ => raise!(PyIndexError, "{refusal}"),
        })
    }

    /// The number of the array's axes that it names.
    fn axes(&self) -> usize {
        match self {
            Self::Integer(_) | Self::Slice(_) | Self::Positions(_) => 1,
            Self::Mask(mask) => mask.rank(),
            Self::NewAxis | Self::Ellipsis => 0,
        }
    }
}

/// What a key takes from a view of the array.
enum Picks {
    All,
    /// It has rank 0, and NumPy would give a scalar that does not alias it.
    Element,
    /// A mask over its first axes.
    Mask(NDArray),
    /// Positions along neighbouring axes, from this one on.
    Positions(Vec<NDArray>, usize),
}

fn range_of(slice: &Bound<PySlice>, len: usize) -> PyResult<SliceItem> {
    let range = slice.indices(len as isize)?;
    let last = range.start + (range.slicelength as isize - 1) * range.step;
    Ok(match range.slicelength {
        0 => SliceItem::from(0..0),
        _ => SliceItem::from(range.start.min(last)..=range.start.max(last)).step(range.step),
    })
}

/// The handles in the picks alias Python's arrays, so they are only for this one read or write.
fn resolve(array: &Array, key: &Bound<PyAny>) -> Fallible<(Array, Picks)> {
    let items: SmallVec<[Item; 4]> = match key.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().map(|item| Item::of(&item)).collect::<Fallible<_>>()?,
        Err(_) => [Item::of(key)?].into_iter().collect(),
    };
    let shape = array.elements().shape();
    let named: usize = items.iter().map(Item::axes).sum();
    if named > shape.len() {
        raise!(PyIndexError, "{named} indices are too many for shape {shape:?}");
    } else if items.iter().filter(|item| matches!(item, Item::Ellipsis)).count() > 1 {
        raise!(PyIndexError, "a key can have only one ellipsis");
    }
    let is_advanced = items.iter().any(|item| matches!(item, Item::Positions(_) | Item::Mask(_)));
    let (mut slices, mut axis) = (SmallVec::<[SliceItem; 6]>::new(), 0);
    let (mut indices, mut indexed, mut advanced_items) = (Vec::new(), Vec::new(), Vec::new());
    for (number, item) in items.iter().enumerate() {
        let mut pick = |positions: NDArray, slice: SliceItem| {
            indexed.push(slices.len());
            indices.push(positions);
            advanced_items.push(number);
            slices.push(slice);
        };
        match item {
            Item::Integer(index) if is_advanced => pick(NDArray::scalar(*index)?, (..).into()),
            Item::Positions(positions) => pick(handle_of(positions)?, (..).into()),
            Item::Mask(mask) => {
                let lengths = &shape[axis..axis + mask.rank()];
                if mask.shape().iter().zip(lengths).any(|(&own, &len)| own != len && own != 0) {
                    raise!(
                        PyIndexError,
                        "a mask of shape {:?} does not fit axes of shape {lengths:?}",
                        mask.shape()
                    );
                } else if items.len() == 1 && mask.rank() > 0 && mask.shape() == lengths {
                    return Ok((array.rearranged(Ok)?, Picks::Mask(handle_of(mask)?)));
                } else if mask.rank() == 0 {
                    pick(NDArray::zeros(usize::from(mask.item::<bool>()?), DType::I64)?, NewAxis.into());
                } else {
                    mask.run(NDArray::nonzero)?
                        .into_iter()
                        .for_each(|positions| pick(positions, (..).into()));
                }
            }
            Item::Integer(index) => slices.push((*index).into()),
            Item::Slice(slice) => slices.push(range_of(slice, shape[axis])?),
            Item::NewAxis => slices.push(NewAxis.into()),
            Item::Ellipsis => {
                slices.extend((named..shape.len()).map(|_| (..).into()));
                axis += shape.len() - named;
            }
        }
        axis += item.axes();
    }
    let view = array.sliced(&slices)?;
    if !is_advanced {
        let is_element =
            view.elements().rank() == 0 && !items.iter().any(|item| matches!(item, Item::Ellipsis));
        return Ok((view, if is_element { Picks::Element } else { Picks::All }));
    }
    if nd_shape::broadcast_shapes(indices.iter().map(NDArray::shape)).is_err() {
        let shapes: Vec<_> = indices.iter().map(NDArray::shape).collect();
        raise!(PyIndexError, "indices of the shapes {shapes:?} do not broadcast together");
    } else if advanced_items.windows(2).all(|pair| pair[1] <= pair[0] + 1) {
        return Ok((view, Picks::Positions(indices, indexed[0])));
    }
    // Indices that something separates put their axes first.
    let others = (0..view.elements().rank()).filter(|axis| !indexed.contains(axis));
    let order: Vec<_> = indexed.iter().copied().chain(others).collect();
    Ok((view.rearranged(|view| view.permute(order))?, Picks::Positions(indices, 0)))
}

/// A trace keeps its operands, so it gets a copy.
fn handle_of(array: &In) -> nd4j::Result<NDArray> {
    if nd_array::trace::is_open() { array.try_clone() } else { Ok(array.array().handle()) }
}

fn axes_of(indices: &[NDArray], first: usize) -> (Vec<&NDArray>, Vec<usize>) {
    (indices.iter().collect(), (first..first + indices.len()).collect())
}

impl Picks {
    /// About how many elements are touched.
    fn work(&self, view: &NDArray) -> usize {
        match self {
            Self::Positions(indices, _) => {
                indices.iter().fold(view.len(), |most, index| most.max(index.len()))
            }
            _ => view.len(),
        }
    }
}

pub fn read(array: &Array, key: &Bound<PyAny>) -> Fallible<Array> {
    let (view, picks) = resolve(array, key)?;
    let elements = view.elements();
    let copy = match &picks {
        Picks::All => return Ok(view),
        Picks::Element if elements.is_traced() => return Ok(view),
        Picks::Element => elements.dup(Order::C),
        Picks::Mask(mask) => run(key.py(), picks.work(elements), || elements.masked_select(mask)),
        Picks::Positions(indices, first) => run(key.py(), picks.work(elements), || {
            let (indices, axes) = axes_of(indices, *first);
            elements.gather(&indices, axes)
        }),
    };
    Ok(Array::adopt(copy?)?)
}

pub fn write(array: &Array, key: &Bound<PyAny>, value: &Bound<PyAny>) -> Fallible<()> {
    let (view, mut picks) = resolve(array, key)?;
    let (mut writer, elements) = (view.writer()?, view.elements());
    let (dtype, work) = (elements.dtype(), picks.work(elements));
    let indices = match &mut picks {
        Picks::Mask(mask) => std::slice::from_mut(mask),
        Picks::Positions(indices, _) => indices,
        _ => &mut [],
    };
    for index in indices {
        if let Some(copy) = view.apart(index)? {
            *index = copy;
        }
    }
    if let Some(number) = scalar_of(value)? {
        let number = stored(number, dtype)?;
        return Ok(run(key.py(), work, || store(&mut writer, &picks, number))?);
    }
    let source = In(convert(value, is_sequence(value).then_some(dtype), None)?);
    let source: &NDArray = &source;
    // `x[i] += y` ends by assigning a view to itself.
    if matches!(picks, Picks::All) && source.tensor().is_same_as(elements.tensor()) {
        return Ok(());
    }
    Ok(run(key.py(), work, || store(&mut writer, &picks, view.apart(source)?.as_ref().unwrap_or(source)))?)
}

fn store(writer: &mut ViewMut, picks: &Picks, values: impl nd4j::Operand) -> nd4j::Result<()> {
    match picks {
        Picks::All | Picks::Element => writer.assign(values),
        Picks::Mask(mask) => writer.masked_assign(mask, values),
        Picks::Positions(indices, first) => {
            let (indices, axes) = axes_of(indices, *first);
            writer.scatter(&indices, values, axes)
        }
    }
}
