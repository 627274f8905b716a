//! What the tests of the CUDA executor share.

use nd_cuda::{Gpu, Tuning};

/// The first GPU. Panics if there is none, or if its name lacks the text in `ND4J_EXPECT_GPU`.
///
/// The calling thread stops pooling memory, so that a checker sees the true bounds of each array.
pub fn gpu() -> Gpu {
    let gpu = Gpu::open(0).expect("these tests need a GPU, or the emulator that tests/cuda/run sets up");
    let expected = std::env::var("ND4J_EXPECT_GPU").unwrap_or_default();
    assert!(gpu.name().contains(&expected), "{gpu:?} is not the {expected} that was expected");
    Tuning { pools_memory: false, ..Tuning::current() }.set();
    gpu
}

/// Whether the driver is the emulated one.
pub fn is_emulated() -> bool {
    gpu().name().to_lowercase().contains("emulat")
}

/// One of the emulated driver's own functions.
///
/// # Safety
/// `F` must be its type.
pub unsafe fn hook<F: Copy>(name: &str) -> F {
    // SAFETY: the caller's promise, and the executor keeps the driver loaded.
    unsafe { *libloading::Library::new("libcuda.so").unwrap().get::<F>(name.as_bytes()).unwrap() }
}
