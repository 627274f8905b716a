//! Which device new arrays are made on.
//!
//! An op runs where its arrays are, and its result stays there. An array that comes from nothing, from Rust's
//! values or from a file is made on the [`default`] device. [`NDArray::to_device`] moves one.
//!
//! ```
//! # use nd_array as nd4j;
//! use nd4j::{DType, Device, NDArray, device};
//!
//! let fastest = if device::cuda_count().is_ok_and(|count| count > 0) { Device::Cuda(0) } else { Device::Cpu };
//! let ones = device::with_default(fastest, || NDArray::ones([2, 3], DType::F32))?;
//! assert_eq!((&ones * 2.0).device(), fastest);
//! # Ok::<(), nd_array::Error>(())
//! ```

#[cfg(not(feature = "cuda"))]
mod absent;
mod reading;
mod transfer;

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[cfg(not(feature = "cuda"))]
pub(crate) use absent::Gpu;
use nd_buffer::{Device, Result, bail, error};
#[cfg(feature = "cuda")]
pub(crate) use nd_cuda::Gpu;
#[doc(hidden)]
pub use reading::OnHost;

use crate::NDArray;

const UNDECIDED: usize = usize::MAX;
const CPU: usize = usize::MAX - 1;

/// One of those two, or the ordinal of a GPU.
static OF_PROCESS: AtomicUsize = AtomicUsize::new(UNDECIDED);

thread_local! {
    static OF_THREAD: Cell<Option<Device>> = const { Cell::new(None) };
}

/// The device that this thread makes new arrays on. It is the first of these that applies:
///
/// 1. that of the innermost [`with_default`];
/// 2. that of [`set_default`];
/// 3. `ND4J_BACKEND`, which may be `cpu`, `cuda` or, with an ordinal, `cuda:1`; anything else is an error;
/// 4. the CPU, or the first GPU if the feature `cuda` is on and `cpu` is not.
#[inline]
pub fn default() -> Result<Device> {
    match (OF_THREAD.get(), OF_PROCESS.load(Relaxed)) {
        (Some(device), _) => Ok(device),
        (None, CPU) => Ok(Device::Cpu),
        (None, UNDECIDED) => decide(),
        (None, ordinal) => Ok(Device::Cuda(ordinal)),
    }
}

#[cold]
fn decide() -> Result<Device> {
    let name = std::env::var_os("ND4J_BACKEND").unwrap_or_default();
    let code = match name.to_string_lossy().to_ascii_lowercase().as_str() {
        "" if cfg!(all(feature = "cuda", not(feature = "cpu"))) => 0,
        "" | "cpu" => CPU,
        "cuda" => 0,
        other => match other.strip_prefix("cuda:").map(str::parse::<u16>) {
            Some(Ok(ordinal)) => ordinal.into(),
            _ => bail!(Value, "ND4J_BACKEND is {name:?}: set it to cpu, cuda, or cuda:1 and so on"),
        },
    };
    // A default that another thread has set meanwhile stands.
    let _ = OF_PROCESS.compare_exchange(UNDECIDED, code, Relaxed, Relaxed);
    default()
}

/// Makes every thread's new arrays start on `device`. It is an error if that cannot be used.
#[doc(alias = "setDevice", alias = "set_default_device")]
pub fn set_default(device: Device) -> Result<()> {
    gpu_for(device).map_err(|error| error.in_op("set_default"))?;
    OF_PROCESS.store(if let Device::Cuda(ordinal) = device { ordinal } else { CPU }, Relaxed);
    Ok(())
}

/// Runs `work` with this thread's new arrays made on `device`. Threads that it starts are not affected.
#[inline]
pub fn with_default<R>(device: Device, work: impl FnOnce() -> R) -> R {
    scoped(Some(device), work)
}

/// Runs `work` as if this thread were in no [`with_default`].
#[inline]
pub(crate) fn paused<R>(work: impl FnOnce() -> R) -> R {
    if cfg!(feature = "cuda") { scoped(None, work) } else { work() }
}

#[inline]
fn scoped<R>(device: Option<Device>, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Device>);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            OF_THREAD.set(self.0);
        }
    }
    let _restore = Restore(OF_THREAD.replace(device));
    work()
}

/// The number of NVIDIA GPUs. It is an error if there is no driver, or the feature `cuda` is off.
#[doc(alias = "getNumberOfDevices", alias = "device_count")]
pub fn cuda_count() -> Result<usize> {
    Gpu::count()
}

/// Waits until `device` has run every op that it was given. Only timing needs this: reading waits by itself.
#[doc(alias = "commit")]
pub fn synchronize(device: Device) -> Result<()> {
    gpu_for(device)?.map_or(Ok(()), Gpu::synchronize)
}

/// Gives the memory that a GPU keeps for reuse back to the driver, for other programs to use.
#[doc(alias = "empty_cache")]
pub fn release_memory(device: Device) -> Result<()> {
    gpu_for(device)?.map_or(Ok(()), Gpu::release_pool)
}

/// `None` for the CPU.
#[inline]
pub(crate) fn gpu_for(device: Device) -> Result<Option<Gpu>> {
    match device {
        Device::Cuda(ordinal) => Gpu::open(ordinal).map(Some),
        _ => Ok(None),
    }
}

/// The GPU that an op on these arrays runs on. An input of rank 0 on the CPU goes with any, as a Rust number does.
#[inline]
pub(crate) fn gpu_of(inputs: &[&NDArray], outputs: &[&NDArray]) -> Result<Option<Gpu>> {
    if inputs.is_empty() && outputs.is_empty() {
        gpu_for(default()?)
    } else if !cfg!(feature = "cuda") || inputs.iter().chain(outputs).all(|array| array.0.is_on_host()) {
        Ok(None)
    } else {
        common_gpu(inputs, outputs)
    }
}

fn common_gpu(inputs: &[&NDArray], outputs: &[&NDArray]) -> Result<Option<Gpu>> {
    let is_number =
        |input: &NDArray| input.0.is_on_host() && input.rank() == 0 && input.0.buffer().text().is_none();
    let mut arrays = outputs.iter().chain(inputs.iter().filter(|input| !is_number(input)));
    let Some(first) = arrays.next() else { return Ok(None) };
    let Some(other) = arrays.find(|array| array.device() != first.device()) else {
        return Ok(Gpu::of(&first.0));
    };
    let has_strings = inputs.iter().any(|input| input.0.buffer().text().is_some());
    let advice = if has_strings { "strings have no GPU form, so move the rest" } else { "move one" };
    Err(error!(
        Value,
        "the arrays are on {} and on {}: {advice} with to_device",
        first.device(),
        other.device()
    ))
}

impl NDArray {
    /// Runs `work` with new arrays made where this one is. A traced array is nowhere, and changes nothing.
    #[doc(hidden)]
    #[inline]
    pub fn on_own_device<R>(&self, work: impl FnOnce() -> R) -> R {
        if self.is_traced() { work() } else { with_default(self.device(), work) }
    }
}
