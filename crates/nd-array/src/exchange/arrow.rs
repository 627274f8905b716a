//! Conversions to and from Arrow's arrays and record batches.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, FixedSizeListArray, LargeStringArray, PrimitiveArray, RecordBatch,
    RecordBatchOptions, StringArray, types,
};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{ArrowError, DataType, Field, Schema};
use nd_buffer::{Buffer, DType, Element, Error, Result, bail, ensure, error, try_with_capacity};
use nd_shape::{MAX_RANK, Order};

use crate::NDArray;

/// Runs an expression with `T` bound to the first of Arrow's number types for which the condition holds.
macro_rules! with_arrow_type {
    ($T:ident if $condition:expr => $body:expr, else => $other:expr) => {
        with_arrow_type!(@each $T, $condition, $body, $other, Int8Type Int16Type Int32Type Int64Type
            UInt8Type UInt16Type UInt32Type UInt64Type Float16Type Float32Type Float64Type)
    };
    (@each $T:ident, $condition:expr, $body:expr, $other:expr, $($type:ident)+) => {
        $(if { type $T = types::$type; $condition } {
            type $T = types::$type;
            $body
        } else)+ { $other }
    };
}

trait Number: types::ArrowPrimitiveType<Native: Element> {
    const DTYPE: DType = Self::Native::DTYPE;
}

impl<T: types::ArrowPrimitiveType<Native: Element>> Number for T {}

impl NDArray {
    /// An Arrow array of numbers, `bool`s or strings as a vector. Each level of fixed-size lists around them adds
    /// an axis. Numbers are shared and not copied, unless some are null: those become NaN in a float array,
    /// and are an error in any other.
    pub fn from_arrow(array: &dyn Array) -> Result<Self> {
        from_nested(array).map_err(|error| error.in_op("from_arrow"))
    }

    /// The array in Arrow, with a level of fixed-size lists for each axis after the first; rank 0 gives one
    /// element. Numbers that are contiguous in C order are shared. Arrow has no `bf16` and no complex numbers.
    pub fn to_arrow(&self) -> Result<ArrayRef> {
        self.read_on_host(to_nested).map_err(|error| error.in_op("to_arrow"))
    }

    /// A copy of a record batch as a matrix in F order, of the dtype that its columns
    /// [combine](DType::promote) in. Each column is taken as by [`from_arrow`](Self::from_arrow), and must be flat.
    pub fn from_record_batch(batch: &RecordBatch) -> Result<Self> {
        from_columns(batch).map_err(|error| error.in_op("from_record_batch"))
    }

    /// A matrix as a record batch, with a name for each column. Contiguous columns, as in F order, are shared.
    pub fn to_record_batch(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<RecordBatch> {
        self.read_on_host(|matrix| {
            to_columns(matrix, names.into_iter().map(|name| name.as_ref().to_owned()).collect())
        })
        .map_err(|error| error.in_op("to_record_batch"))
    }
}

fn arrow_error(cause: ArrowError) -> Error {
    error!(Value, "{cause}")
}

fn from_nested(mut array: &dyn Array) -> Result<NDArray> {
    let mut shape = vec![array.len()];
    while let Some(lists) = array.as_fixed_size_list_opt() {
        ensure!(lists.null_count() == 0, Value, "{} of the lists are null", lists.null_count());
        ensure!(shape.len() < MAX_RANK, Shape, "the rank is over the limit of {MAX_RANK}");
        shape.push(lists.value_length() as usize);
        array = lists.values().as_ref();
    }
    let (nulls, data_type) = (array.null_count(), array.data_type());
    ensure!(
        nulls == 0 || data_type.is_floating(),
        Value,
        "{nulls} elements are null, and {data_type} has no NaN"
    );
    let buffer = match data_type {
        DataType::Utf8 => return NDArray::from_strings(array.as_string::<i32>().iter().flatten(), shape),
        DataType::LargeUtf8 => {
            return NDArray::from_strings(array.as_string::<i64>().iter().flatten(), shape);
        }
        DataType::Utf8View => return NDArray::from_strings(array.as_string_view().iter().flatten(), shape),
        DataType::Boolean => collect(array.as_boolean().values().iter())?,
        _ => with_arrow_type!(T if *data_type == <T as types::ArrowPrimitiveType>::DATA_TYPE
            => from_numbers::<T>(array.as_primitive())?,
            else => bail!(DType, "there is no dtype for Arrow's {data_type}")),
    };
    NDArray::from_buffer(buffer, shape, Order::C)
}

fn from_numbers<T: Number>(array: &PrimitiveArray<T>) -> Result<Buffer> {
    if array.null_count() > 0 {
        return collect(
            array.iter().map(|value| value.unwrap_or_else(|| Element::cast_from(f64::NAN.into()))),
        );
    }
    let values = array.values().clone();
    // SAFETY: Arrow's buffers are aligned and never change while they are shared, and this one is kept alive.
    Ok(unsafe {
        Buffer::from_foreign(
            values.as_ptr().cast_mut().cast(),
            T::DTYPE,
            values.len(),
            false,
            Box::new(values),
        )
    })
}

fn collect<T: Element>(values: impl ExactSizeIterator<Item = T>) -> Result<Buffer> {
    let mut all = try_with_capacity(values.len())?;
    all.extend(values);
    Ok(Buffer::from_vec(all))
}

fn to_nested(array: &NDArray) -> Result<ArrayRef> {
    let mut nested = to_flat(array)?;
    for axis in (1..array.rank()).rev() {
        let (count, len) = (array.shape()[..axis].iter().product(), array.shape()[axis]);
        let len = i32::try_from(len)
            .map_err(|_| error!(Shape, "an axis of {len} is too long for Arrow's lists"))?;
        let item = Arc::new(Field::new_list_field(nested.data_type().clone(), false));
        nested = Arc::new(
            FixedSizeListArray::try_new_with_length(item, len, nested, None, count).map_err(arrow_error)?,
        );
    }
    Ok(nested)
}

fn to_flat(array: &NDArray) -> Result<ArrayRef> {
    Ok(match array.dtype() {
        DType::Bool => Arc::new(BooleanArray::from(array.to_vec::<bool>()?)),
        DType::Utf8 if array.strings()?.map(str::len).sum::<usize>() > i32::MAX as usize => {
            Arc::new(LargeStringArray::from_iter_values(array.strings()?))
        }
        DType::Utf8 => Arc::new(StringArray::from_iter_values(array.strings()?)),
        dtype => with_arrow_type!(T if dtype == T::DTYPE => to_numbers::<T>(array)?,
            else => bail!(DType, "Arrow cannot hold {dtype}")),
    })
}

fn to_numbers<T: Number>(array: &NDArray) -> Result<ArrayRef> {
    let shared = array.is_contiguous(Order::C).then(|| array.0.buffer().share()).flatten();
    let owner = match shared {
        // SAFETY: it is the same buffer and layout.
        Some(buffer) => unsafe { NDArray::from_parts(buffer, array.layout().clone()) },
        None => array.hidden_copy("to_arrow", Some(Order::C))?,
    };
    let values = NonNull::from(owner.as_slice::<T::Native>()?);
    let (len, size) = (values.len(), owner.byte_len());
    // SAFETY: the owner keeps the elements alive, and while it shares them every write goes to a copy.
    let bytes = unsafe {
        arrow_buffer::Buffer::from_custom_allocation(values.cast(), size, Arc::new(AssertUnwindSafe(owner)))
    };
    Ok(Arc::new(PrimitiveArray::<T>::new(ScalarBuffer::new(bytes, 0, len), None)))
}

fn from_columns(batch: &RecordBatch) -> Result<NDArray> {
    let (mut columns, mut dtype) = (Vec::new(), None::<DType>);
    for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let mut add = || {
            let column = from_nested(column)?;
            ensure!(column.rank() == 1, Shape, "it holds lists; convert it alone, with from_arrow");
            dtype = Some(dtype.unwrap_or(column.dtype()).promote(column.dtype())?);
            columns.push(column);
            Ok(())
        };
        add().map_err(|error| error.at(format_args!("column {:?}", field.name())))?;
    }
    let shape = [columns.len(), batch.num_rows()];
    if dtype == Some(DType::Utf8) {
        let strings = columns.iter().map(NDArray::strings).collect::<Result<Vec<_>>>()?;
        return Ok(NDArray::from_strings(strings.into_iter().flatten(), shape)?.t());
    }
    let mut transposed = NDArray::zeros(shape, dtype.unwrap_or(DType::F64))?;
    for (number, column) in columns.iter().enumerate() {
        transposed.row_mut(number)?.assign(column)?;
    }
    Ok(transposed.t())
}

fn to_columns(matrix: &NDArray, names: Vec<String>) -> Result<RecordBatch> {
    ensure!(
        matrix.rank() == 2 && matrix.shape()[1] == names.len(),
        Shape,
        "{} names need a matrix of as many columns, not shape {:?}",
        names.len(),
        matrix.shape()
    );
    // One transposition is much faster than gathering each column.
    let is_scattered = matrix.strides()[0] != 1 && matrix.dtype() != DType::Utf8;
    let packed = is_scattered.then(|| matrix.hidden_copy("to_record_batch", Some(Order::F))).transpose()?;
    let matrix = packed.as_ref().unwrap_or(matrix);
    let columns =
        (0..names.len()).map(|number| to_flat(&*matrix.column(number)?)).collect::<Result<Vec<_>>>()?;
    let fields = names
        .into_iter()
        .zip(&columns)
        .map(|(name, column)| Field::new(name, column.data_type().clone(), false));
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    let options = RecordBatchOptions::new().with_row_count(Some(matrix.shape()[0]));
    RecordBatch::try_new_with_options(schema, columns, &options).map_err(arrow_error)
}
