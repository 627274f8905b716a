//! The attributes, operators and protocols of an array.

// PyO3 wraps methods that come from a macro in code that this lint mistakes for ours.
#![allow(unsafe_op_in_unsafe_fn)]

use std::ffi::c_int;

use nd4j::{Binary, DType, Order, Scalar, Unary};
use pyo3::basic::CompareOp;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyComplex, PyFloat, PyInt, PyTuple};
use pyo3::{IntoPyObjectExt, ffi};

use crate::array::{Array, In, Out, Symbol};
use crate::dtype::{self, Type};
use crate::elementwise::{apply, operate};
use crate::error::{Fallible, raise};
use crate::number::{Value, to_object};
use crate::{buffer, dlpack, index, linalg, lists, plain_index};

type This<'a, 'py> = &'a Bound<'py, Array>;
type Object<'py> = Bound<'py, PyAny>;

fn unary(this: This, op: Unary) -> Fallible<Out> {
    In(this.clone()).run(|x| x.unary(op)).map(Out)
}

fn check_no_modulus(modulus: Option<Object>) -> Fallible<()> {
    if modulus.is_some() {
        raise!(PyTypeError, "the power of an array takes no modulus");
    }
    Ok(())
}

impl Array {
    /// The number that an array of rank 0 holds.
    fn number(&self) -> Fallible<Scalar> {
        if self.elements().rank() > 0 {
            raise!(
                PyTypeError,
                "only an array of rank 0 converts to a number, not one of shape {:?}",
                self.elements().shape()
            );
        }
        Ok(self.elements().get_scalar(())?)
    }
}

macro_rules! methods {
    ($($op:ident: $forward:ident $reflected:ident $in_place:ident;)+ { $($rest:tt)* }) => {
        #[pymethods]
        impl Array {
            $(
                fn $forward(this: This, other: Value) -> Fallible<Out> {
                    operate(Binary::$op, &In(this.clone()), &other, false)
                }

                fn $reflected(this: This, other: Value) -> Fallible<Out> {
                    operate(Binary::$op, &In(this.clone()), &other, true)
                }

                fn $in_place(this: This, other: Value) -> PyResult<()> {
                    Ok(apply(Binary::$op, this, &other)?)
                }
            )+
            $($rest)*
        }
    };
}

methods! {
    Add: __add__ __radd__ __iadd__;
    Sub: __sub__ __rsub__ __isub__;
    Mul: __mul__ __rmul__ __imul__;
    Div: __truediv__ __rtruediv__ __itruediv__;
    FloorDivide: __floordiv__ __rfloordiv__ __ifloordiv__;
    Remainder: __mod__ __rmod__ __imod__;
    BitwiseAnd: __and__ __rand__ __iand__;
    BitwiseOr: __or__ __ror__ __ior__;
    BitwiseXor: __xor__ __rxor__ __ixor__;
    LeftShift: __lshift__ __rlshift__ __ilshift__;
    RightShift: __rshift__ __rrshift__ __irshift__;
    {
        fn __pow__(this: This, other: Value, modulus: Option<Object>) -> Fallible<Out> {
            check_no_modulus(modulus)?;
            operate(Binary::Pow, &In(this.clone()), &other, false)
        }

        fn __rpow__(this: This, other: Value, modulus: Option<Object>) -> Fallible<Out> {
            check_no_modulus(modulus)?;
            operate(Binary::Pow, &In(this.clone()), &other, true)
        }

        fn __ipow__(this: This, other: Value, _modulus: Option<Object>) -> PyResult<()> {
            Ok(apply(Binary::Pow, this, &other)?)
        }

        fn __matmul__(this: This, other: In) -> Fallible<Out> {
            linalg::matmul(In(this.clone()), other)
        }

        fn __rmatmul__(this: This, other: In) -> Fallible<Out> {
            linalg::matmul(other, In(this.clone()))
        }

        fn __imatmul__(this: This, other: In) -> PyResult<()> {
            Ok(linalg::matmul_in_place(this, other)?)
        }

        fn __richcmp__(this: This, other: Value, op: CompareOp) -> Fallible<Out> {
            let op = match op {
                CompareOp::Lt => Binary::Less,
                CompareOp::Le => Binary::LessEqual,
                CompareOp::Eq => Binary::Equal,
                CompareOp::Ne => Binary::NotEqual,
                CompareOp::Gt => Binary::Greater,
                CompareOp::Ge => Binary::GreaterEqual,
            };
            operate(op, &In(this.clone()), &other, false)
        }

        fn __neg__(this: This) -> Fallible<Out> {
            unary(this, Unary::Neg)
        }

        fn __pos__(this: This) -> Fallible<Out> {
            unary(this, Unary::Positive)
        }

        fn __abs__(this: This) -> Fallible<Out> {
            unary(this, Unary::Abs)
        }

        fn __invert__(this: This) -> Fallible<Out> {
            unary(this, Unary::BitwiseNot)
        }

        #[getter]
        fn dtype(&self) -> Type {
            Type(self.elements().dtype())
        }

        #[getter]
        fn device(&self) -> &'static str {
            "cpu"
        }

        #[getter]
        fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.elements().shape())
        }

        #[getter]
        fn ndim(&self) -> usize {
            self.elements().rank()
        }

        #[getter]
        fn size(&self) -> usize {
            self.elements().len()
        }

        /// A view with the axes in reverse order.
        #[getter(T)]
        fn transposed<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, Self>> {
            if !self.elements().is_traced() {
                // SAFETY: it has the same elements.
                return Ok(Bound::new(py, unsafe { self.part(self.elements().layout().transposed()) })?);
            }
            Ok(self.rearranged(|x| Ok(x.t()))?.into_object(py)?)
        }

        /// A view with the last two axes exchanged.
        #[getter(mT)]
        fn matrices_transposed<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, Self>> {
            Ok(self.rearranged(|x| x.swap_axes(-2, -1))?.into_object(py)?)
        }

        fn __len__(&self) -> PyResult<usize> {
            match self.elements().shape().first() {
                Some(&len) => Ok(len),
                None => raise!(PyTypeError, "an array of rank 0 has no length"),
            }
        }

        fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
            this.get().__len__()?;
            // SAFETY: the call gives a new reference, or null with an exception set.
            unsafe { Bound::from_owned_ptr_or_err(this.py(), ffi::PySeqIter_New(this.as_ptr())) }
        }

        fn __contains__(this: This, value: Value) -> Fallible<bool> {
            Ok(operate(Binary::Equal, &In(this.clone()), &value, false)?.0.any(..)?.item()?)
        }

        fn __getitem__<'py>(&self, key: &Object<'py>) -> Fallible<Bound<'py, Self>> {
            if let Some(part) = plain_index::read(self, key) {
                return Ok(Bound::new(key.py(), part)?);
            }
            Ok(index::read(self, key)?.into_object(key.py())?)
        }

        fn __setitem__(&self, key: &Object, value: &Object) -> PyResult<()> {
            Ok(plain_index::write(self, key, value).unwrap_or_else(|| index::write(self, key, value))?)
        }

        fn __bool__(&self) -> Fallible<bool> {
            let elements = self.elements();
            if elements.len() != 1 {
                raise!(PyValueError, "the truth of an array of {} elements is ambiguous: use any or all", elements.len());
            }
            Ok(elements.cast(DType::Bool)?.item()?)
        }

        fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            py.get_type::<PyInt>().call1((to_object(py, self.number()?)?,))
        }

        fn __float__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            py.get_type::<PyFloat>().call1((to_object(py, self.number()?)?,))
        }

        fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            py.get_type::<PyComplex>().call1((to_object(py, self.number()?)?,))
        }

        fn __index__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            if !self.elements().dtype().is_integer() {
                raise!(PyTypeError, "an array of {} is not an index", dtype::name(self.elements().dtype()));
            }
            to_object(py, self.number()?)
        }

        /// The elements as nested lists of Python's own values.
        fn tolist<'py>(&self, py: Python<'py>) -> Fallible<Object<'py>> {
            lists::to_lists(py, self.elements())
        }

        /// The element of an array that has exactly one.
        fn item<'py>(&self, py: Python<'py>) -> Fallible<Object<'py>> {
            lists::to_lists(py, &self.elements().reshape(())?)
        }

        /// A copy in C order.
        fn copy(this: This) -> Fallible<Out> {
            In(this.clone()).run(|x| x.dup(Order::C)).map(Out)
        }

        fn __str__(&self) -> String {
            let elements = self.elements();
            match elements.dtype() {
                DType::Bool => elements.to_string().replace("true", "True").replace("false", "False"),
                _ => elements.to_string(),
            }
        }

        fn __repr__(&self) -> String {
            let elements = self.elements();
            let shape = if elements.is_empty() { format!(", shape={:?}", elements.shape()) } else { String::new() };
            let text = self.__str__().replace("\n ", "\n       ");
            format!("Array({text}{shape}, dtype={})", dtype::name(elements.dtype()))
        }

        fn __format__<'py>(&self, py: Python<'py>, spec: &str) -> PyResult<Object<'py>> {
            let value = match self.elements().rank() == 0 && !self.elements().is_traced() {
                true => self.tolist(py)?,
                false if spec.is_empty() => self.__str__().into_bound_py_any(py)?,
                false => raise!(PyTypeError, "only an array of rank 0 takes a format such as {spec:?}"),
            };
            value.call_method1("__format__", (spec,))
        }

        fn __reduce__<'py>(&self, py: Python<'py>) -> Fallible<(Object<'py>, Object<'py>)> {
            let elements = self.elements();
            let payload = if elements.dtype() == DType::Utf8 {
                elements.strings()?.collect::<Vec<_>>().into_bound_py_any(py)?
            } else {
                let packed = self.handle().into_buffer()?;
                let bytes = packed.as_bytes()?;
                let fill = |room: &mut [u8]| {
                    room.copy_from_slice(bytes);
                    nd4j::ByteOrder::Little.convert(room, elements.dtype());
                    Ok(())
                };
                PyBytes::new_with(py, bytes.len(), fill)?.into_any()
            };
            let arguments = (payload, dtype::name(elements.dtype()), self.shape(py)?).into_bound_py_any(py)?;
            Ok((py.import("nd4j._native")?.getattr("unpickle")?, arguments))
        }

        unsafe fn __getbuffer__(this: Bound<Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
            // SAFETY: Python gives a view to fill.
            Ok(unsafe { buffer::export(this, view, flags) }?)
        }

        unsafe fn __releasebuffer__(&self, view: *mut ffi::Py_buffer) {
            // SAFETY: Python gives back a view that was filled above.
            unsafe { buffer::release(view) }
        }

        #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
        fn __dlpack__<'py>(
            this: &Bound<'py, Self>,
            stream: Option<Object>,
            max_version: Option<(u32, u32)>,
            dl_device: Option<(i32, i32)>,
            copy: Option<bool>,
        ) -> Fallible<Object<'py>> {
            if stream.is_some() || dl_device.is_some_and(|device| device != dlpack::CPU) {
                raise!(PyBufferError, "the array is on the CPU, which has no streams");
            }
            dlpack::export(this, max_version.is_some_and(|(major, _)| major >= 1), copy)
        }

        fn __dlpack_device__(&self) -> (i32, i32) {
            dlpack::CPU
        }
    }
}

crate::register!(; Array, Symbol);
