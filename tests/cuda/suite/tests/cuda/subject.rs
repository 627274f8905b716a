//! The GPU as a subject of the conformance suite.

use nd_array::NDArray;
use nd_buffer::Result;
use nd_conformance::Subject;
use nd_cuda::{Address, Gpu};
use nd_cuda_suite::{gpu, is_emulated};
use nd_ops::{Executor, Op, Tensor};

/// Runs the conformance suite's ops on copies of its arrays that have the same layouts and the same gaps.
#[derive(Clone, Copy, Debug)]
pub struct OnGpu {
    /// Where the ops run.
    pub gpu: Gpu,
    is_emulated: bool,
}

/// The subject for the first GPU.
pub fn subject() -> OnGpu {
    OnGpu { gpu: gpu(), is_emulated: is_emulated() }
}

fn buffer_bytes(array: &NDArray) -> usize {
    array.tensor().buffer().len() * array.dtype().size()
}

/// The whole buffer of an array, on the GPU, under the same layout.
pub fn twin(gpu: Gpu, array: &NDArray) -> Result<Tensor> {
    let buffer = array.tensor().buffer();
    // SAFETY: the upload fills a buffer of the same length.
    unsafe {
        let copy = gpu.uninit(&[buffer.len()], array.dtype())?;
        gpu.upload_bytes(buffer.as_ptr(), Address::of(&copy), buffer_bytes(array))?;
        Ok(Tensor::new(copy.into_parts().0, array.layout().clone()))
    }
}

impl Subject for OnGpu {
    fn name(&self) -> String {
        format!("{:?}", self.gpu)
    }

    fn most_elements(&self) -> usize {
        if self.is_emulated { 20_000 } else { usize::MAX }
    }

    unsafe fn run(&self, op: &Op, inputs: &[&NDArray], outputs: &[&NDArray]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run_through(&self.gpu, op, inputs, outputs) }
    }
}

impl OnGpu {
    /// Runs an op with an executor that takes this GPU's arrays.
    ///
    /// # Safety
    /// As for [`Executor::execute`].
    pub unsafe fn run_through(
        &self,
        executor: &dyn Executor,
        op: &Op,
        inputs: &[&NDArray],
        outputs: &[&NDArray],
    ) -> Result<()> {
        // An output that is also an input stays one array.
        let arrays = [outputs, inputs].concat();
        let first =
            |array: &&NDArray| arrays.iter().position(|other| other.tensor().is_same_as(array.tensor()));
        let twins = arrays.iter().map(|array| twin(self.gpu, array)).collect::<Result<Vec<_>>>()?;
        let all: Vec<_> = arrays.iter().filter_map(first).map(|at| &twins[at]).collect();
        let (results, operands) = all.split_at(outputs.len());
        // SAFETY: the caller's promise, and each twin has a buffer of its array's length.
        unsafe {
            let outcome = executor.execute(op, operands, results);
            for (result, output) in results.iter().zip(outputs) {
                self.gpu.download_bytes(
                    Address::base(result),
                    output.tensor().at(0),
                    buffer_bytes(output),
                )?;
            }
            outcome
        }
    }
}
