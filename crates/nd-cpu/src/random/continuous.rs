//! The floating-point distributions.

use nd_buffer::{DType, bf16, f16};
use nd_ops::random::{Proposal, TruncatedNormal};

use super::sampler::{Sink, Span};
use super::truncated;
use super::variates::{Variate, exponential, long_words, normal_pair};
use crate::math::Real;

/// A float of which a block gives `N`.
pub trait Packed<const N: usize>: Variate {
    fn words(block: [u32; 4]) -> [Self::Word; N];
    /// The same on every machine.
    fn portable_exp(self) -> Self;
}

impl Packed<4> for f32 {
    #[inline(always)]
    fn words(block: [u32; 4]) -> [u32; 4] {
        block
    }

    fn portable_exp(self) -> Self {
        libm::expf(self)
    }
}

impl Packed<2> for f64 {
    #[inline(always)]
    fn words(block: [u32; 4]) -> [u64; 2] {
        long_words(block)
    }

    fn portable_exp(self) -> Self {
        libm::exp(self)
    }
}

/// `array::map` is not always inlined, and then nothing is vectorised.
#[inline(always)]
fn each_word<T: Packed<N>, const N: usize>(block: [u32; 4], draw: impl Fn(T::Word) -> T) -> [T; N] {
    let (words, mut values) = (T::words(block), [T::ZERO; N]);
    for index in 0..N {
        values[index] = draw(words[index]);
    }
    values
}

/// Values in `low..high`, clamped to `limits`.
pub fn uniform<T: Packed<N>, const N: usize>(
    span: Span,
    low: f64,
    high: f64,
    limits: (f64, f64),
    sink: Sink<T>,
) {
    // A range too wide for the type is drawn at half size.
    let size = if T::from_f64(high - low).is_finite() { 1.0 } else { 2.0 };
    let [start, width, size, least, greatest] =
        [low / size, high / size - low / size, size, limits.0, limits.1].map(T::from_f64);
    span.map(
        #[inline(always)]
        move |block| {
            each_word(
                block,
                #[inline(always)]
                |word| ((start + width * T::uniform(word)) * size).at_least(least).at_most(greatest),
            )
        },
        sink,
    );
}

/// Rounds down to a half type, so that each of its values has the chance of the interval that it starts.
pub fn round_down(span: Span, dtype: DType, values: &mut [f32]) {
    let (epsilon, least_normal) = match dtype {
        DType::F16 => (f16::EPSILON.to_f32(), f16::MIN_POSITIVE.to_f32()),
        DType::BF16 => (bf16::EPSILON.to_f32(), bf16::MIN_POSITIVE.to_f32()),
        _ => return,
    };
    span.isa.run_widest(
        #[inline(always)]
        |_| {
            for value in values {
                let step = f32::from_bits(value.to_bits() & f32::INFINITY.to_bits()).at_least(least_normal)
                    * epsilon;
                *value = (*value / step).floor() * step;
            }
        },
    );
}

pub fn normal<T: Packed<N>, const N: usize>(span: Span, mean: f64, std: f64, sink: Sink<T>) {
    let (mean, std) = (T::from_f64(mean), T::from_f64(std));
    span.map(
        #[inline(always)]
        move |block| {
            let (words, mut values) = (T::words(block), [T::ZERO; N]);
            let [x, y] = normal_pair::<T>(words[0], words[1]);
            (values[0], values[1]) = (mean + std * x, mean + std * y);
            if N == 4 {
                let [x, y] = normal_pair::<T>(words[N - 2], words[N - 1]);
                (values[N - 2], values[N - 1]) = (mean + std * x, mean + std * y);
            }
            values
        },
        sink,
    );
}

pub fn log_normal<T: Packed<N>, const N: usize>(span: Span, mean: f64, std: f64, sink: Sink<T>) {
    normal::<T, N>(span, mean, std, &mut |offset, values| {
        values.iter_mut().for_each(|value| *value = value.portable_exp());
        sink(offset, values);
    });
}

pub fn scaled_exponential<T: Packed<N>, const N: usize>(span: Span, scale: f64, sink: Sink<T>) {
    let scale = T::from_f64(scale.abs());
    span.map(
        #[inline(always)]
        move |block| {
            each_word(
                block,
                #[inline(always)]
                |word| scale * exponential(word),
            )
        },
        sink,
    );
}

pub fn truncated_normal(span: Span, normal: TruncatedNormal, sink: Sink<f64>) {
    let [least, greatest] = normal.limits;
    macro_rules! propose {
        ($($proposal:ident),+) => {
            match normal.proposal {
                $(Proposal::$proposal => span.map_or_retry(
                    #[inline(always)]
                    move |block| [truncated::attempt(&normal, Proposal::$proposal, block).at_least(least).at_most(greatest)],
                    f64::is_nan,
                    sink,
                ),)+
            }
        };
    }
    propose!(Normal, Uniform, Exponential);
}
