//! Making arrays.

use nd_buffer::{Buffer, DType, Device, Element, Error, Result, Scalar, bail, ensure, error};
use nd_ops::profile::{Activity, timed};
use nd_ops::{Output, Sequence};
use nd_shape::{IntList, IntoShape, Layout, Order};

use crate::dispatch::{allocate, dispatch};
use crate::format::round_to;
use crate::{NDArray, Number, View, device};

/// The packed layout of `shape`, which must have `len` elements.
pub(crate) fn layout_for(len: usize, shape: &[usize], order: Order) -> Result<Layout> {
    let layout = Layout::dense(shape, order)?;
    ensure!(layout.len() == len, Shape, "shape {shape:?} needs {} elements, not {len}", layout.len());
    Ok(layout)
}

fn in_op(op: &'static str) -> impl Fn(Error) -> Error {
    move |error| error.in_op(op)
}

fn check_numeric(dtype: DType) -> Result<()> {
    ensure!(dtype != DType::Utf8, DType, "{dtype} is not supported: use from_strings");
    Ok(())
}

impl NDArray {
    /// Adopts a vector, without a copy, as an array in C order.
    #[doc(alias = "create")]
    pub fn from_vec<T: Element>(values: Vec<T>, shape: impl IntoShape) -> Result<Self> {
        Self::from_buffer(Buffer::from_vec(values), shape, Order::C).map_err(in_op("from_vec"))
    }

    /// Copies a slice to an array in C order. [`View::from_slice`] borrows it instead.
    pub fn from_slice<T: Element>(values: &[T], shape: impl IntoShape) -> Result<Self> {
        let view = View::from_slice(values, shape)?;
        let copy = device::default().and_then(|device| match device {
            Device::Cpu => timed(Activity::Transfer, "host to cpu", view.byte_len(), || view.dup(Order::C)),
            _ => view.to_device(device),
        });
        copy.map_err(in_op("from_slice"))
    }

    /// A vector of `i64`, the dtype of indices, from integers of any Rust type.
    pub fn from_indices(indices: impl IntList) -> Result<Self> {
        let indices: Vec<_> = indices.ints().collect();
        let len = indices.len();
        Self::from_vec(indices, len).map_err(in_op("from_indices"))
    }

    /// Copies a list of slices, all of one length, to the rows of a matrix. No rows give the shape `[0, 0]`.
    pub fn from_rows<T: Element>(rows: &[impl AsRef<[T]>]) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        let mut matrix = device::with_default(Device::Cpu, || Self::zeros([rows.len(), width], T::DTYPE))
            .map_err(in_op("from_rows"))?;
        let values = matrix.as_mut_slice()?;
        for (number, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            if row.len() != width {
                return Err(error!(Shape, "row {number} has {} elements, but row 0 has {width}", row.len())
                    .in_op("from_rows"));
            }
            values[number * width..][..width].copy_from_slice(row);
        }
        matrix.onto_default_device().map_err(in_op("from_rows"))
    }

    /// Adopts a buffer whose elements are packed in the given order.
    pub fn from_buffer(buffer: Buffer, shape: impl IntoShape, order: Order) -> Result<Self> {
        let layout = layout_for(buffer.len(), &shape.into_shape(), order);
        Self::adopt(buffer, layout).map_err(in_op("from_buffer"))
    }

    /// Adopts a buffer with any strides and offset, counted in elements. Strides may be negative or zero, but
    /// every element must lie within the buffer.
    #[doc(alias = "as_strided")]
    pub fn from_strided(
        buffer: Buffer,
        shape: impl IntoShape,
        strides: impl AsRef<[isize]>,
        offset: usize,
    ) -> Result<Self> {
        let layout = Layout::strided(&shape.into_shape(), strides.as_ref(), offset, buffer.len());
        Self::adopt(buffer, layout).map_err(in_op("from_strided"))
    }

    /// The elements in C order, as a buffer in main memory. It is the array's own if that holds nothing else.
    pub fn into_buffer(self) -> Result<Buffer> {
        if !self.0.is_on_host() {
            return self.to_device(Device::Cpu).map_err(in_op("into_buffer"))?.into_buffer();
        }
        let is_whole = self.is_contiguous(Order::C) && self.len() == self.0.buffer().len();
        Ok(if is_whole { self } else { self.dup(Order::C)? }.0.into_parts().0)
    }

    fn adopt(buffer: Buffer, layout: Result<Layout>) -> Result<Self> {
        if buffer.text().is_none() {
            check_numeric(buffer.dtype())?;
        }
        // SAFETY: the layout was made for this buffer, and a buffer that safe code holds is an owner.
        unsafe { Self::placed(buffer, layout?) }
    }

    /// An array of rank 0, with the dtype of the number's Rust type.
    pub fn scalar<T: Number>(value: T) -> Result<Self> {
        Self::full((), value, T::ARRAY_DTYPE).map_err(in_op("scalar"))
    }

    /// An array of zeros, in C order.
    pub fn zeros(shape: impl IntoShape, dtype: DType) -> Result<Self> {
        let make = |layout: Layout| match device::gpu_for(device::default()?)? {
            Some(gpu) => check_numeric(dtype).and_then(|()| gpu.zeros(layout.shape(), dtype)).map(Self),
            None => Self::adopt(Buffer::zeros(layout.len(), dtype)?, Ok(layout)),
        };
        Layout::dense(&shape.into_shape(), Order::C).and_then(make).map_err(in_op("zeros"))
    }

    /// An array of ones, in C order.
    pub fn ones(shape: impl IntoShape, dtype: DType) -> Result<Self> {
        Self::full(shape, 1, dtype).map_err(in_op("ones"))
    }

    /// An array in C order whose every element is `value`, converted as [`Scalar::to`] does.
    #[doc(alias = "valueArrayOf")]
    pub fn full(shape: impl IntoShape, value: impl Into<Scalar>, dtype: DType) -> Result<Self> {
        fn make(shape: &[usize], value: Scalar, dtype: DType) -> Result<NDArray> {
            check_numeric(dtype)?;
            // SAFETY: the array is filled before it is returned.
            let mut array =
                unsafe { allocate(Output::new(shape, dtype)?, device::gpu_for(device::default()?)?)? };
            array.fill(value)?;
            Ok(array)
        }
        make(&shape.into_shape(), value.into(), dtype).map_err(in_op("full"))
    }

    /// Zeros of this array's shape and dtype, on its device.
    #[doc(alias = "zerosLike")]
    pub fn zeros_like(&self) -> Result<Self> {
        self.on_own_device(|| Self::zeros(self.shape(), self.dtype()))
    }

    /// Ones of this array's shape and dtype, on its device.
    #[doc(alias = "onesLike")]
    pub fn ones_like(&self) -> Result<Self> {
        self.on_own_device(|| Self::ones(self.shape(), self.dtype()))
    }

    /// The identity matrix of `size` rows and columns.
    #[doc(alias = "identity")]
    pub fn eye(size: usize, dtype: DType) -> Result<Self> {
        let mut matrix = Self::zeros([size, size], dtype).map_err(in_op("eye"))?;
        let diagonal = matrix.layout().diagonal(0, 0, 1)?;
        // SAFETY: the diagonal is a part of the matrix.
        unsafe { matrix.view_mut()?.with_layout(diagonal) }.fill(1)?;
        Ok(matrix)
    }

    /// `start`, `start + step` and so on, up to but without `stop`, with the dtype of the arguments' Rust type.
    /// With a fractional step, rounding decides the length; [`linspace`](Self::linspace) does not have that fault.
    pub fn arange<T: Number>(start: T, stop: T, step: T) -> Result<Self> {
        Self::arange_as(start.into(), stop.into(), step.into(), T::ARRAY_DTYPE)
    }

    /// [`arange`](Self::arange) in a given dtype, of numbers that are all integers or all floats.
    #[doc(hidden)]
    pub fn arange_as(start: Scalar, stop: Scalar, step: Scalar, dtype: DType) -> Result<Self> {
        let len = sequence_len(start, stop, step, dtype).map_err(in_op("arange"))?;
        dispatch(Sequence { start, step, len, dtype }, &[])
    }

    /// `len` evenly spaced `f64`s from `start` to `stop`, both included. One element is `start`.
    pub fn linspace(start: f64, stop: f64, len: usize) -> Result<Self> {
        let make = || {
            let gaps = len.saturating_sub(1).max(1) as f64;
            // The difference of two finite ends can overflow, but that of their halves cannot.
            let scale = if (stop - start).is_infinite() { 2.0 } else { 1.0 };
            let (first, step) = ((start / scale).into(), ((stop / scale - start / scale) / gaps).into());
            let mut points = dispatch(Sequence { start: first, step, len, dtype: DType::F64 }, &[])?;
            if scale != 1.0 {
                points.try_mul_assign(scale)?;
            }
            if points.is_traced() {
                let positions = Self::arange(0, len as i64, 1)?;
                let is_last = positions.equal(len as i64 - 1)?.logical_and(positions.greater(0)?)?;
                points = is_last.select(stop, points)?;
            } else if len > 1 {
                points.set(-1, stop)?;
            }
            Ok(points)
        };
        make().map_err(in_op("linspace"))
    }
}

fn sequence_len(start: Scalar, stop: Scalar, step: Scalar, dtype: DType) -> Result<usize> {
    ensure!(step.to_complex() != 0.0.into(), Value, "the step is 0");
    let len = match (start, stop, step) {
        (Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)) => {
            stop.saturating_sub(start).saturating_add(step - step.signum()) / step
        }
        (Scalar::Float(start), Scalar::Float(stop), Scalar::Float(step)) => {
            // In the arguments' precision, as in NumPy: in `f64`, a hundred steps of `0.01_f32` fall short of 1.
            let rounded =
                |exact: f64| Some(round_to(exact, dtype)).filter(|x| x.is_finite()).unwrap_or(exact);
            let steps = rounded(rounded(stop - start) / step);
            ensure!(steps.is_finite(), Value, "from {start} to {stop} in steps of {step} has no length");
            // A step that dwarfs the span still leaves the first element.
            (steps.ceil() as i128).max(i128::from(steps == 0.0 && (stop - start) * step.signum() > 0.0))
        }
        _ => bail!(DType, "{} is not supported: real numbers are needed", start.dtype()),
    };
    usize::try_from(len.max(0)).map_err(|_| error!(Shape, "a length of {len} is too large"))
}
