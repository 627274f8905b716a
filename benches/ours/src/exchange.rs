//! Moves operands and results between the harness and nd4j.

use harness::{Form, Input, Job, Output, Served};
use nd4j::sparse::Csr;
use nd4j::{Complex, DType, NDArray, Order, Result, View, f16};

/// An operand in storage of the library's own, as the result of an earlier op would be.
pub fn array(input: &Input) -> Result<NDArray> {
    let shape = &input.shape;
    match input.dtype.as_str() {
        "float32" => NDArray::from_vec(input.read::<f32>(), shape),
        "float64" => NDArray::from_vec(input.read::<f64>(), shape),
        "float16" => NDArray::from_vec(input.read::<f16>(), shape),
        "int32" => NDArray::from_vec(input.read::<i32>(), shape),
        "int64" => NDArray::from_vec(input.read::<i64>(), shape),
        "uint8" => NDArray::from_vec(input.read::<u8>(), shape),
        "bool" => NDArray::from_vec(input.read::<u8>().iter().map(|byte| *byte != 0).collect(), shape),
        _ => NDArray::from_vec(
            input.read::<[f32; 2]>().iter().map(|&[re, im]| Complex::new(re, im)).collect(),
            shape,
        ),
    }?
    .dup(Order::C)
}

/// The value of an operand that is one whole number.
pub fn size(number: &NDArray) -> Result<usize> {
    Ok(number.item::<u64>()? as usize)
}

/// A square matrix from its values, columns and row starts.
pub fn csr(parts: &[NDArray]) -> Csr {
    Csr::from_parts(&parts[2], &parts[1], &parts[0], [parts[2].len() - 1; 2]).unwrap()
}

fn output(array: &NDArray) -> Result<Output> {
    let shape = array.shape();
    Ok(match array.dtype() {
        DType::F32 | DType::F16 => Output::new(shape, &array.to_vec::<f32>()?),
        DType::F64 => Output::new(shape, &array.to_vec::<f64>()?),
        DType::C64 => {
            Output::new(shape, &array.iter::<Complex<f32>>()?.map(|z| [z.re, z.im]).collect::<Vec<_>>())
        }
        _ => Output::new(shape, &array.to_vec::<i64>()?),
    })
}

/// What an op gives.
pub trait Outcome {
    fn arrays(&self) -> Vec<&NDArray>;
}

impl Outcome for NDArray {
    fn arrays(&self) -> Vec<&NDArray> {
        vec![self]
    }
}

impl<const N: usize> Outcome for [NDArray; N] {
    fn arrays(&self) -> Vec<&NDArray> {
        self.iter().collect()
    }
}

impl Outcome for Vec<NDArray> {
    fn arrays(&self) -> Vec<&NDArray> {
        self.iter().collect()
    }
}

impl Outcome for View<'_> {
    fn arrays(&self) -> Vec<&NDArray> {
        vec![self]
    }
}

impl Outcome for Csr {
    fn arrays(&self) -> Vec<&NDArray> {
        vec![self.values(), self.indices(), self.starts()]
    }
}

pub fn serve<R: Outcome>(job: &Job, compute: impl Fn() -> Result<R> + Copy) -> Served {
    let export = |result: R| result.arrays().into_iter().map(|array| output(array).unwrap()).collect();
    job.serve([Form::new(move || compute().unwrap(), export)])
}
