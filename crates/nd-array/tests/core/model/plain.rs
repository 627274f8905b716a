//! The model of an array: a shape and a vector in C order, which share nothing.

use nd_array::{Binary, DType, Element, NDArray, Scalar};
use nd_buffer::with_type;

#[derive(Clone, Debug)]
pub struct Plain {
    pub shape: Vec<usize>,
    pub dtype: DType,
    /// Whole numbers, small enough for every float to hold exactly.
    pub values: Vec<i64>,
}

/// A whole number as an array of `dtype` holds it: integers wrap.
fn fitted(value: i64, dtype: DType) -> i64 {
    with_type!(dtype, T in Integer | Bool => i64::cast_from(T::cast_from(Scalar::from(value)).to_scalar()),
        else => value)
}

impl Plain {
    pub fn from_fn(shape: Vec<usize>, dtype: DType, mut value: impl FnMut(&[usize]) -> i64) -> Self {
        let (mut index, mut values) = (vec![0; shape.len()], Vec::new());
        for _ in 0..shape.iter().product() {
            values.push(fitted(value(&index), dtype));
            for axis in (0..shape.len()).rev() {
                index[axis] = (index[axis] + 1) % shape[axis];
                if index[axis] > 0 {
                    break;
                }
            }
        }
        Self { shape, dtype, values }
    }

    /// Each element's own position. A part of these tells where that part of the array is.
    pub fn positions(&self) -> Self {
        Self { shape: self.shape.clone(), dtype: DType::I64, values: (0..self.values.len() as i64).collect() }
    }

    /// The element whose index along each axis is `along(axis)`.
    pub fn at(&self, along: impl Fn(usize) -> usize) -> i64 {
        self.values
            [self.shape.iter().enumerate().fold(0, |position, (axis, len)| position * len + along(axis))]
    }

    pub fn gather(&self, positions: &Self) -> Self {
        let values = positions.values.iter().map(|&position| self.values[position as usize]).collect();
        Self { shape: positions.shape.clone(), dtype: self.dtype, values }
    }

    pub fn scatter(&mut self, positions: &Self, part: &Self) {
        assert_eq!(positions.shape, part.shape);
        for (&position, &value) in positions.values.iter().zip(&part.values) {
            self.values[position as usize] = value;
        }
    }

    /// The parts at some positions of an axis.
    pub fn take(&self, axis: usize, picks: &[usize]) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = picks.len();
        Self::from_fn(shape, self.dtype, |index| {
            self.at(|own| if own == axis { picks[index[own]] } else { index[own] })
        })
    }

    pub fn without_axis(mut self, axis: usize) -> Self {
        assert_eq!(self.shape.remove(axis), 1);
        self
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        let places: Vec<_> =
            (0..order.len()).map(|axis| order.iter().position(|&own| own == axis).unwrap()).collect();
        let shape = order.iter().map(|&axis| self.shape[axis]).collect();
        Self::from_fn(shape, self.dtype, |index| self.at(|axis| index[places[axis]]))
    }

    pub fn broadcasts_to(&self, shape: &[usize]) -> bool {
        let mut pairs = self.shape.iter().rev().zip(shape.iter().rev());
        self.shape.len() <= shape.len() && pairs.all(|(own, len)| own == len || *own == 1)
    }

    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        let added = shape.len() - self.shape.len();
        Self::from_fn(shape.to_vec(), self.dtype, |index| {
            self.at(|axis| if self.shape[axis] == 1 { 0 } else { index[added + axis] })
        })
    }

    pub fn map(&self, dtype: DType, function: impl Fn(i64) -> i64) -> Self {
        let values = self.values.iter().map(|&value| fitted(function(value), dtype)).collect();
        Self { shape: self.shape.clone(), dtype, values }
    }

    pub fn cast(&self, dtype: DType) -> Self {
        let saturates = self.dtype.is_inexact() && dtype.is_integer() && fitted(-1, dtype) > 0;
        self.map(dtype, |value| if saturates { value.max(0) } else { value })
    }

    /// The result in this array's shape and dtype.
    pub fn binary(&self, op: Binary, right: &Self) -> Self {
        let apply = |(&x, &y): (&i64, &i64)| match op {
            Binary::Add => x + y,
            Binary::Sub => x - y,
            _ => x.max(y),
        };
        let right = right.broadcast_to(&self.shape);
        let values = self.values.iter().zip(&right.values).map(|pair| fitted(apply(pair), self.dtype));
        Self { shape: self.shape.clone(), dtype: self.dtype, values: values.collect() }
    }

    pub fn reduce(&self, axis: usize, dtype: DType, join: fn(i64, i64) -> i64) -> Self {
        let mut shape = self.shape.clone();
        let len = std::mem::replace(&mut shape[axis], 1);
        let result = |index: &[usize]| {
            let lane = (0..len).map(|place| self.at(|own| if own == axis { place } else { index[own] }));
            lane.reduce(join).unwrap_or(0)
        };
        Self::from_fn(shape, dtype, result).without_axis(axis)
    }

    /// How an array differs, if it does.
    pub fn difference(&self, array: &NDArray) -> Option<String> {
        if (array.shape(), array.dtype()) != (&self.shape[..], self.dtype) {
            return Some(format!(
                "{} {:?} is not {} {:?}",
                array.dtype(),
                array.shape(),
                self.dtype,
                self.shape
            ));
        }
        let found = array.to_vec::<f64>().unwrap();
        let at = found.iter().zip(&self.values).position(|(&found, &wanted)| found != wanted as f64)?;
        Some(format!(
            "element {at} of {} {:?} is {}, not {}",
            self.dtype, self.shape, found[at], self.values[at]
        ))
    }
}
