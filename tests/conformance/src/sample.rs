//! Test arrays. They are made and read one element at a time, so that no kernel takes part.

use nd_array::{Buffer, Complex, DType, Element, Kind, NDArray, Scalar};
use nd_buffer::with_type;

/// A way of laying an array out in its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Packed, row-major.
    C,
    /// Packed, column-major.
    F,
    /// Packed, with the last two axes exchanged in memory and the first reversed.
    Transposed,
    /// Every second element of the last axis and every third of the first.
    Stepped,
    /// Every axis backwards.
    Reversed,
    /// A block inside a larger array, so that rows have gaps and start unaligned.
    Offset,
    /// Every other axis repeats its first position, with stride 0. Which ones depends on the values.
    Broadcast,
}

impl Arrangement {
    /// Every arrangement. All but the last keep the values that they are given, and can be written.
    pub const ALL: [Self; 7] =
        [Self::C, Self::F, Self::Transposed, Self::Stepped, Self::Reversed, Self::Offset, Self::Broadcast];

    /// One of [`ALL`](Self::ALL), so that a counter can cycle through them.
    pub fn nth(number: usize) -> Self {
        Self::ALL[number % Self::ALL.len()]
    }

    /// Strides, offset and buffer length.
    fn place(self, shape: &[usize], parity: usize) -> (Vec<isize>, usize, usize) {
        let rank = shape.len();
        let mut fastest_first: Vec<usize> = (0..rank).rev().collect();
        match self {
            Self::F => fastest_first.reverse(),
            Self::Transposed if rank > 1 => fastest_first.swap(0, 1),
            _ => {}
        }
        let (mut strides, mut offset, mut size) = (vec![0; rank], usize::from(self == Self::Offset), 1);
        for axis in fastest_first {
            let len = shape[axis].max(1);
            let (step, margin) = match self {
                Self::Stepped => (
                    if axis + 1 == rank {
                        2
                    } else if axis == 0 {
                        3
                    } else {
                        1
                    },
                    0,
                ),
                Self::Offset => (1, 1),
                Self::Broadcast if (axis + parity).is_multiple_of(2) => continue,
                _ => (1, 0),
            };
            strides[axis] = (size * step) as isize;
            offset += size * margin;
            if self == Self::Reversed || (self == Self::Transposed && axis == 0) {
                offset += size * (len - 1);
                strides[axis] *= -1;
            }
            size *= len * step + 2 * margin;
        }
        (strides, offset, size + usize::from(self == Self::Offset))
    }
}

/// What the gaps of a buffer hold, and outputs before they are written.
pub(crate) fn poison(dtype: DType) -> Scalar {
    round(if dtype.is_inexact() { Scalar::Float(-7777.0) } else { Scalar::Int(0x5555_5555_5555_5555) }, dtype)
}

/// `value` as the nearest, or the wrapped, value of `dtype`.
pub fn round(value: Scalar, dtype: DType) -> Scalar {
    with_type!(dtype, T in Any => T::cast_from(value).to_scalar(), else => panic!("{dtype} is not numeric"))
}

/// Each index of `shape`, in C order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut position: usize| {
        let mut index = shape.to_vec();
        index.iter_mut().rev().for_each(|len| (*len, position) = (position % *len, position / *len));
        index
    })
}

/// The position in the buffer of each element, in C order.
pub(crate) fn offsets(shape: &[usize], strides: &[isize], offset: usize) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![offset], |starts, (&len, &stride)| {
        starts
            .iter()
            .flat_map(|start| (0..len as isize).map(move |i| start.wrapping_add_signed(i * stride)))
            .collect()
    })
}

/// An array of `values`, given in C order and rounded to `dtype`.
pub fn arrange(values: &[Scalar], shape: &[usize], dtype: DType, arrangement: Arrangement) -> NDArray {
    assert_eq!(values.len(), shape.iter().product(), "values for shape {shape:?}");
    let parity =
        values.iter().take(9).map(|value| value.to_complex().re.to_bits().count_ones() as usize).sum();
    let (strides, offset, size) = arrangement.place(shape, parity);
    let buffer = with_type!(dtype, T in Any => {
        let mut elements = vec![T::cast_from(poison(dtype)); size];
        for (offset, &value) in offsets(shape, &strides, offset).into_iter().zip(values).rev() {
            elements[offset] = T::cast_from(value);
        }
        Buffer::from_vec(elements)
    }, else => panic!("{dtype} is not numeric"));
    NDArray::from_strided(buffer, shape, strides, offset).expect("the arrangement fits its buffer")
}

/// The elements of an array, in C order.
pub fn values(array: &NDArray) -> Vec<Scalar> {
    let buffer = array.tensor().buffer();
    offsets(array.shape(), array.strides(), array.offset())
        .into_iter()
        .map(|offset| buffer.get_scalar(offset).unwrap())
        .collect()
}

/// The kind of values that a sample holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// Whole numbers from -3 to 3 (from 0 if unsigned), so that there are ties and arithmetic is exact.
    Small,
    /// Floats between -4 and 4, and integers between -100 and 100.
    Ordinary,
    /// Ordinary values mixed with zeros, limits, subnormals, infinities and NaN.
    Extreme,
}

/// A seeded array. With [`Arrangement::Broadcast`] it repeats values, so references should read it by [`values`].
pub fn sample(shape: &[usize], dtype: DType, arrangement: Arrangement, kind: Values, seed: u64) -> NDArray {
    let mut random = fastrand::Rng::with_seed(seed);
    let values: Vec<_> = (0..shape.iter().product()).map(|_| draw(&mut random, dtype, kind)).collect();
    arrange(&values, shape, dtype, arrangement)
}

fn draw(random: &mut fastrand::Rng, dtype: DType, kind: Values) -> Scalar {
    let is_extreme = kind == Values::Extreme && random.usize(..4) == 0;
    let bits = dtype.size() * 8;
    match dtype.kind() {
        Kind::Bool => Scalar::Bool(random.bool()),
        Kind::Complex => {
            let mut part = || draw(random, dtype.real(), kind).to_complex().re;
            Scalar::Complex(Complex::new(part(), part()))
        }
        Kind::Float if is_extreme => {
            let (tiny, huge) = match dtype {
                DType::F16 => (1e-7, 6e4),
                DType::F64 => (1e-310, 1e308),
                _ => (1e-40, 3e38),
            };
            let sizes =
                [0.0, 0.5, 1.0, tiny, huge, f64::sqrt(tiny), f64::sqrt(huge), 100.0, f64::INFINITY, f64::NAN];
            Scalar::Float(sizes[random.usize(..sizes.len())] * if random.bool() { 1.0 } else { -1.0 })
        }
        Kind::Float if kind == Values::Small => Scalar::Float(random.i8(-3..=3).into()),
        Kind::Float => Scalar::Float(random.f64() * 8.0 - 4.0),
        _ if is_extreme => {
            let edges = [0, 1, -1, -2, 1 << (bits - 1), (1 << (bits - 1)) - 1, random.i64(..).into()];
            Scalar::Int(edges[random.usize(..edges.len())])
        }
        family => {
            let most = if kind == Values::Small { 3 } else { 100 };
            Scalar::Int(random.i128(if family == Kind::Signed { -most } else { 0 }..=most))
        }
    }
}
