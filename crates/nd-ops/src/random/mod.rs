//! Random draws.

mod distribution;
mod stream;

pub use distribution::Distribution;
use nd_buffer::{DType, Result, ensure};
use nd_shape::{Layout, Order, Shape};
pub use stream::{Binomial, Proposal, TruncatedNormal, needs_long_words};

use crate::{Output, Outputs, Rule, Tensor, operands};

/// An array of random values. Element `i`, in C order, is the value at position `counter + i` of the stream
/// that the key and the distribution define, on any device and in any memory order.
///
/// A stream is made of Philox4x32-10 blocks. A block's counter is its number (two words), the attempt for
/// methods that reject values, and a tag for the distribution and the word size.
#[derive(Clone, Debug, PartialEq)]
pub struct RandomOp {
    /// What to draw from.
    pub distribution: Distribution,
    /// The generator's seed.
    pub key: u64,
    /// The position of the first element. Positions wrap round.
    pub counter: u64,
    /// The shape of the result.
    pub shape: Shape,
    /// The memory order of the result.
    pub order: Order,
    /// The type of the elements.
    pub dtype: DType,
}

impl Rule for RandomOp {
    fn name(&self) -> &'static str {
        self.distribution.name()
    }

    fn infer(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let layout = Layout::dense(&self.shape, self.order)?;
        self.distribution.check(self.dtype, layout.len())?;
        if let Distribution::Weighted { replace } = self.distribution {
            let [weights] = operands(inputs)?;
            let (shape, dtype, len) = (weights.shape(), weights.dtype(), layout.len());
            ensure!(shape.len() == 1, Shape, "the weights have shape {shape:?}; a vector is needed");
            ensure!(!dtype.is_complex(), DType, "the weights are {dtype}; real numbers are needed");
            ensure!(
                replace || len <= shape[0],
                Value,
                "{len} different items cannot be drawn from {}",
                shape[0]
            );
        } else {
            let [] = operands(inputs)?;
        }
        Ok(Output { layout, dtype: self.dtype }.alone())
    }
}
