//! A call for each primitive whose work is in step with the number of elements, or nearly.

use nd4j::fft::{self, Options};
use nd4j::random::Generator;
use nd4j::{Binary, DType, Metric, NDArray, Order, Padding, Result, Side, Unary, nn};

use crate::operands::Operands;

type Call = dyn Fn(&NDArray, &Operands) -> Result<NDArray> + Sync;

pub struct Case {
    pub name: String,
    call: Box<Call>,
}

impl Case {
    /// Nanoseconds for each element, unless the op refuses these operands.
    pub fn time(&self, operands: &Operands, samples: usize) -> Option<f64> {
        let first = operands.first().ok()?;
        _ = (self.call)(&first, operands).ok()?;
        Some(crate::nanoseconds(samples, || (self.call)(&first, operands)) / first.len() as f64)
    }
}

fn case(name: String, call: impl Fn(&NDArray, &Operands) -> Result<NDArray> + Sync + 'static) -> Case {
    Case { name: name.to_lowercase(), call: Box::new(call) }
}

macro_rules! cases {
    ($suffix:expr; |$x:ident, $with:ident| $($name:literal => $call:expr,)+) => {
        [$(case(format!("{}{}", $name, $suffix), move |$x, #[allow(unused)] $with| $call)),+]
    };
}

/// The matrix as one image of one channel.
fn image(x: &NDArray) -> Result<NDArray> {
    x.expand_dims(0)?.expand_dims(0)
}

/// The second operand, after a write to it.
fn written(with: &Operands, write: impl Fn(&mut NDArray) -> Result<()>) -> Result<NDArray> {
    let mut target = with.other.dup(Order::C)?;
    write(&mut target).map(|()| target)
}

pub fn all() -> Vec<Case> {
    let mut all = Vec::new();
    all.extend(Unary::ALL.iter().map(|&op| case(format!("unary {op:?}"), move |x, _| x.unary(op))));
    all.extend(
        Binary::ALL
            .iter()
            .map(|&op| case(format!("binary {op:?}"), move |x, with| x.binary(op, &with.other))),
    );
    all.extend(cases! { ""; |x, with|
        "copy" => x.dup(Order::C),
        "cast to a float" => x.cast(if x.dtype() == DType::F32 { DType::F16 } else { DType::F32 }),
        "cast to an integer" => x.cast(if x.dtype() == DType::U8 { DType::I32 } else { DType::U8 }),
        "select" => with.mask.select(x, &with.other),
        "clip" => x.clip(0, 1),
        "add in place" => written(with, |target| target.try_add_assign(x)),
        "sum" => x.sum(..),
        "max" => x.max(..),
        "argmax" => x.argmax(..),
        "var" => x.var(.., 0),
        "distance" => x.distance(&with.other, Metric::Euclidean, ..),
        "median" => x.median(..),
        "masked_select" => x.masked_select(&with.mask),
        "argwhere" => x.argwhere(),
        "histogram" => x.histogram(64).map(|histogram| histogram.counts),
        "searchsorted" => NDArray::arange(0, 64, 1)?.cast(x.dtype())?.searchsorted(x, Side::Left),
        "pad" => x.pad(&[(1, 1), (0, 0)], Padding::Edge),
        "tril" => x.tril(0),
        "gemv" => x.matmul(with.other.row(0)?),
        "gemv transposed" => x.t().matmul(with.other.column(0)?),
        "normal" => Generator::new(1).normal(0.0, 1.0, x.shape(), x.dtype()),
        "max_pool" => nn::max_pool(image(x)?, &nn::Pool::new(2)),
        "avg_pool" => nn::avg_pool(image(x)?, &nn::Pool::new(2)),
        "conv" => nn::conv(image(x)?, NDArray::ones([1, 1, 3, 3], x.dtype())?, None, &nn::Conv::new().padding(1)),
        "layer_norm" => nn::layer_norm(x, Some(&*with.other.row(0)?), Some(&*with.other.row(1)?), &nn::LayerNorm::new()),
        "batch_norm" => {
            let (scale, shift) = (with.other.row(0)?, with.other.row(1)?);
            nn::batch_norm_training(x, scale, shift, None, &nn::BatchNorm::new()).map(|norm| norm.output)
        },
    });
    for axis in [0, 1] {
        all.extend(cases! { format!(" axis {axis}"); |x, with|
            "sum" => x.sum(axis),
            "mean" => x.mean(axis),
            "prod" => x.prod(axis),
            "max" => x.max(axis),
            "argmax" => x.argmax(axis),
            "var" => x.var(axis, 0),
            "any" => x.any(axis),
            "norm2" => x.norm2(axis),
            "logsumexp" => x.logsumexp(axis),
            "softmax" => x.softmax(axis),
            "cumsum" => x.cumsum(axis),
            "cummax" => x.cummax(axis),
            "sort" => x.sort(axis),
            "argsort" => x.argsort(axis),
            "top_k" => x.top_k(2, axis).map(|top| top.values),
            "median" => x.median(axis),
            "take" => x.take(&with.positions[axis], axis),
            "scatter_add" => written(with, |target| target.scatter_add(&[&with.positions[axis]], x, axis)),
            "concat" => NDArray::concat(&[x, &with.other], axis),
            "repeat" => x.repeat(2, axis),
            "fft" => fft::fft(x, axis, &Options::new()),
            "rfft" => fft::rfft(x, axis, &Options::new()),
        });
    }
    all
}
