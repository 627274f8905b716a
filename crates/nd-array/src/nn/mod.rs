//! The layers of neural networks, forward and backward.
//!
//! Data is `f16`, `bf16`, `f32` or `f64`, in any layout. The half types are computed in `f32` and rounded once.
//! A `_backward` function takes the gradient of a layer's result first, and gives the gradients of its inputs.
//! Results have the same bits at any thread count.
//!
//! ```
//! # use nd_array as nd4j;
//! use nd4j::nn::{self, Conv, Pool};
//! use nd4j::{DType, NDArray};
//!
//! let images = NDArray::ones([8, 3, 32, 32], DType::F32)?;
//! let weights = NDArray::ones([16, 3, 3, 3], DType::F32)?;
//! let features = nn::conv(&images, &weights, None, &Conv::new().same())?;
//! assert_eq!(nn::max_pool(&features, &Pool::new(2))?.shape(), [8, 16, 16, 16]);
//! # Ok::<(), nd_array::Error>(())
//! ```

mod conv;
mod dropout;
mod loss;
mod norm;
mod pool;
mod sliding;

pub use conv::{Conv, conv, conv_backward_bias, conv_backward_input, conv_backward_weights};
pub use dropout::{Dropped, dropout, dropout_backward};
pub use loss::{Reduction, cross_entropy, cross_entropy_backward, log_softmax_backward, softmax_backward};
pub use norm::{
    BatchNorm, LayerNorm, NormGradients, Normalized, batch_norm, batch_norm_backward, batch_norm_training,
    batch_norm_training_backward, layer_norm, layer_norm_backward,
};
pub use pool::{Pool, avg_pool, avg_pool_backward, max_pool, max_pool_backward};

use crate::{DType, NDArray, Result};

/// Runs the steps of a function, with errors in its name.
fn named<R>(name: &'static str, steps: impl FnOnce() -> Result<R>) -> Result<R> {
    steps().map_err(|error| error.in_op(name))
}

/// One value that fills a shape without taking its memory. It is `f32` unless `like` is of another float.
fn repeated(value: f64, shape: &[usize], like: &NDArray) -> Result<NDArray> {
    let dtype = if like.dtype().is_float() { like.dtype() } else { DType::F32 };
    like.on_own_device(|| NDArray::full((), value, dtype))?.broadcast_to(shape)
}
