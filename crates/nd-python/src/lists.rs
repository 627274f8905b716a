//! Nested lists, to and from arrays.

use nd4j::{Buffer, DType, MAX_RANK, NDArray, Order, Scalar};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyRange, PyString, PyTuple};

use crate::array::{In, count, elements};
use crate::creation::convert;
use crate::error::{Fallible, raise};
use crate::number::{scalar_of, stored, to_object};

pub fn is_sequence(object: &Bound<PyAny>) -> bool {
    object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyRange>()
}

/// The lengths of the first list at each depth.
fn shape_of(object: &Bound<PyAny>) -> Fallible<nd_shape::Shape> {
    let (mut shape, mut first) = (nd_shape::Shape::new(), object.clone());
    while is_sequence(&first) {
        if shape.len() == MAX_RANK {
            raise!(PyValueError, "the lists nest more than {MAX_RANK} deep");
        }
        shape.push(first.len()?);
        if shape.last() == Some(&0) {
            break;
        }
        first = first.get_item(0)?;
    }
    Ok(shape)
}

/// Visits the items at the depth of `shape`, in C order, while `visit` gives true. Says whether the lists have that
/// shape and all were visited.
fn walk<'py>(
    object: &Bound<'py, PyAny>,
    shape: &[usize],
    visit: &mut impl FnMut(&Bound<'py, PyAny>) -> Fallible<bool>,
) -> Fallible<bool> {
    let Some((&len, inner)) = shape.split_first() else { return visit(object) };
    if !is_sequence(object) || object.len()? != len {
        return Ok(false);
    }
    if let Ok(list) = object.cast_exact::<PyList>() {
        for position in 0..len {
            if !walk(&list.get_item(position)?, inner, visit)? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    let mut seen = 0;
    for item in object.try_iter()?.take(len) {
        if !walk(&item?, inner, visit)? {
            return Ok(false);
        }
        seen += 1;
    }
    Ok(seen == len)
}

/// An array from a number, a string, or nested lists of those or of arrays.
pub fn to_array(object: &Bound<PyAny>, dtype: Option<DType>) -> Fallible<NDArray> {
    let shape = shape_of(object)?;
    if let Some(array) = of_numbers(object, &shape, dtype)? {
        return Ok(array);
    }
    let mut strings = Vec::new();
    let mut take = |item: &Bound<PyAny>| {
        let is_string = item.is_instance_of::<PyString>();
        strings.extend(is_string.then(|| item.extract::<String>()).transpose()?);
        Ok(is_string)
    };
    if walk(object, &shape, &mut take)? {
        return Ok(NDArray::from_strings(strings, &shape[..])?.cast(dtype.unwrap_or(DType::Utf8))?);
    } else if shape.is_empty() {
        raise!(PyTypeError, "an object of type {} cannot be made an array", object.get_type().name()?);
    }
    let part = |item: PyResult<_>| Ok(In(convert(&item?, dtype, None)?));
    let parts = object.try_iter()?.map(part).collect::<Fallible<Vec<_>>>()?;
    if let Some(other) = parts.iter().find(|part| part.shape() != parts[0].shape()) {
        raise!(
            PyValueError,
            "the items of a list have the shapes {:?} and {:?}",
            parts[0].shape(),
            other.shape()
        );
    }
    Ok(NDArray::stack(&elements(&parts), 0)?)
}

/// `None` unless all the items are Python's own numbers.
fn of_numbers(object: &Bound<PyAny>, shape: &[usize], dtype: Option<DType>) -> Fallible<Option<NDArray>> {
    // Lists can repeat one another, so what they hold may be far more than fits. This finds that out first.
    let mut values = Buffer::zeros(count(shape), dtype.unwrap_or(DType::F64))?;
    let mut widest = dtype;
    let mut widen = |item: &Bound<PyAny>| {
        let Some(own) = scalar_of(item)?.map(Scalar::dtype) else { return Ok(false) };
        widest = Some(widest.filter(|&widest| widest != own).map_or(Ok(own), |widest| widest.promote(own))?);
        Ok(true)
    };
    if dtype == Some(DType::Utf8) || dtype.is_none() && !walk(object, shape, &mut widen)? {
        return Ok(None);
    }
    let dtype = widest.unwrap_or(DType::F64);
    if dtype != values.dtype() {
        values = Buffer::zeros(values.len(), dtype)?;
    }
    let mut position = 0;
    let mut put = |item: &Bound<PyAny>| {
        let Some(value) = scalar_of(item)? else { return Ok(false) };
        values.set(position, stored(value, dtype)?)?;
        position += 1;
        Ok(true)
    };
    let is_whole = walk(object, shape, &mut put)?;
    Ok(is_whole.then(|| NDArray::from_buffer(values, shape, Order::C)).transpose()?)
}

pub fn to_lists<'py>(py: Python<'py>, array: &NDArray) -> Fallible<Bound<'py, PyAny>> {
    if array.dtype() == DType::Utf8 {
        let mut strings = array.strings()?;
        return nest(py, array.shape(), &mut || Ok(strings.next().into_bound_py_any(py)?));
    }
    let (values, mut positions) = (array.try_clone()?.into_buffer()?, 0..);
    nest(py, array.shape(), &mut || {
        Ok(to_object(py, values.get_scalar(positions.next().unwrap_or_default())?)?)
    })
}

fn nest<'py>(
    py: Python<'py>,
    shape: &[usize],
    next: &mut dyn FnMut() -> Fallible<Bound<'py, PyAny>>,
) -> Fallible<Bound<'py, PyAny>> {
    let Some((&len, inner)) = shape.split_first() else { return next() };
    let list = PyList::empty(py);
    for _ in 0..len {
        list.append(nest(py, inner, next)?)?;
    }
    Ok(list.into_any())
}
