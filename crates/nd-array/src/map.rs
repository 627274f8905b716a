//! A user's closure over elements.

use nd_buffer::{DType, Device, Element, Result, ensure};
use nd_cpu::Cpu;
use nd_ops::Output;
use nd_shape::{Layout, broadcast_shapes};

use crate::dispatch::{allocate, tensors, watched};
use crate::{NDArray, ViewMut};

impl NDArray {
    /// `function` of each element, in parallel and in no set order. The elements are converted to `T` as by
    /// [`iter`](Self::iter), and the result has the dtype of `U`. The array must be on the CPU.
    ///
    /// ```
    /// # use nd_array::array;
    /// let a = array![1.5, -2.0];
    /// assert_eq!(a.map(|x: f64| x > 0.0)?, array![true, false]);
    /// # Ok::<(), nd_array::Error>(())
    /// ```
    #[doc(alias = "mapv", alias = "vectorize")]
    pub fn map<T: Element, U: Element>(&self, function: impl Fn(T) -> U + Sync) -> Result<Self> {
        map_to_new(
            "map",
            &[self],
            [T::DTYPE; 2],
            #[inline(always)]
            |x, ()| function(x),
        )
    }

    /// `function` of each pair of elements of two arrays that broadcast, as by [`map`](Self::map).
    pub fn zip_map<T: Element, S: Element, U: Element>(
        &self,
        other: impl AsRef<Self>,
        function: impl Fn(T, S) -> U + Sync,
    ) -> Result<Self> {
        map_to_new("zip_map", &[self, other.as_ref()], [T::DTYPE, S::DTYPE], function)
    }

    /// Replaces each element with `function` of it, in parallel. `T` must be the array's own type.
    pub fn map_in_place<T: Element>(&mut self, function: impl Fn(T) -> T + Sync) -> Result<()> {
        self.view_mut()?.map_in_place(function)
    }
}

impl ViewMut<'_> {
    /// Replaces each element with `function` of it, in parallel. `T` must be the array's own type.
    pub fn map_in_place<T: Element>(&mut self, function: impl Fn(T) -> T + Sync) -> Result<()> {
        let mapped = check_on_cpu(self).and_then(|()| self.0.0.buffer().check_type::<T>()).and_then(|()| {
            // SAFETY: the view is borrowed mutably, and its elements are of type `T`.
            unsafe {
                map_to(
                    "map",
                    &[self],
                    [T::DTYPE; 2],
                    self,
                    #[inline(always)]
                    |x, ()| function(x),
                )
            }
        });
        mapped.map_err(|error| error.in_op("map_in_place"))
    }
}

/// `dtypes` must be those of `X` and `Y`. With one input, `Y` is `()`.
fn map_to_new<X: Copy, Y: Copy, U: Element>(
    op: &'static str,
    inputs: &[&NDArray],
    dtypes: [DType; 2],
    function: impl Fn(X, Y) -> U + Sync,
) -> Result<NDArray> {
    // SAFETY: the map writes all of the new array, whose shape the inputs broadcast to.
    let mapped = describe_result(inputs, dtypes, U::DTYPE).and_then(|output| unsafe {
        let result = allocate(output, None)?;
        map_to("map", inputs, dtypes, &result, function)?;
        Ok(result)
    });
    mapped.map_err(|error| error.in_op(op))
}

fn check_on_cpu(array: &NDArray) -> Result<()> {
    let device = array.device();
    ensure!(
        device == Device::Cpu,
        Unsupported,
        "a closure cannot run on {device}: use array ops, or to_device"
    );
    array.0.buffer().check_on_host()
}

fn describe_result(inputs: &[&NDArray], dtypes: [DType; 2], dtype: DType) -> Result<Output> {
    inputs.iter().try_for_each(|input| check_on_cpu(input))?;
    inputs.iter().zip(dtypes).try_for_each(|(input, dtype)| input.check_converts_to(dtype))?;
    let shape = broadcast_shapes(inputs.iter().map(|input| input.shape()))?;
    Ok(Output { layout: Layout::dense_like(&shape, inputs.iter().map(|input| input.layout()))?, dtype })
}

/// # Safety
/// As for [`Cpu::map`].
unsafe fn map_to<X: Copy, Y: Copy, U: Element>(
    op: &'static str,
    inputs: &[&NDArray],
    dtypes: [DType; 2],
    output: &NDArray,
    function: impl Fn(X, Y) -> U + Sync,
) -> Result<()> {
    // SAFETY: the caller's promise.
    watched(op, inputs, &[output], || unsafe {
        Cpu::best().map(tensors(inputs), dtypes, output.tensor(), function)
    })
}
