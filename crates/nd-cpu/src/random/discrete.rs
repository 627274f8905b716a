//! The distributions of integers and truth values.

use nd_ops::random::{Binomial, needs_long_words};

use super::binomial;
use super::sampler::{Sink, Span};
use super::variates::long_words;

/// Lemire's method: the top of a word times the count, unless the bottom shows one of the surplus words.
#[inline(always)]
pub fn below(count: u64, surplus: u64, word: u64) -> Option<u64> {
    let product = u128::from(word) * u128::from(count);
    (product as u64 >= surplus).then_some((product >> 64) as u64)
}

/// How many long words are left over when they are shared equally among `count` values.
pub fn surplus(count: u64) -> u64 {
    count.wrapping_neg() % count
}

/// `first` plus an offset of at most `last_offset`, wrapping.
pub fn integers(span: Span, first: i64, last_offset: u64, sink: Sink<i64>) {
    let Some(count) = last_offset.checked_add(1) else {
        return span.map(|block| long_words(block).map(|word| word as i64), sink);
    };
    // One past the last value marks a rejection.
    let is_rejected = move |value: i64| value == first.wrapping_add_unsigned(count);
    if needs_long_words(last_offset) {
        let surplus = surplus(count);
        let draw = move |word| first.wrapping_add_unsigned(below(count, surplus, word).unwrap_or(count));
        return span.map_or_retry(move |block| long_words(block).map(draw), is_rejected, sink);
    }
    let count = count as u32;
    let surplus = count.wrapping_neg() % count;
    let draw = move |word: u32| {
        let product = u64::from(word) * u64::from(count);
        first.wrapping_add_unsigned(if product as u32 >= surplus { product >> 32 } else { count.into() })
    };
    span.map_or_retry(
        #[inline(always)]
        move |[a, b, c, d]| [draw(a), draw(b), draw(c), draw(d)],
        is_rejected,
        sink,
    );
}

pub fn bernoulli(span: Span, p: f64, sink: Sink<bool>) {
    let successes = (p * (1u64 << 32) as f64).round() as u64;
    let (is_certain, limit) = (successes >> 32 != 0, successes as u32);
    let draw = move |word: u32| is_certain | (word < limit);
    span.map(
        #[inline(always)]
        move |[a, b, c, d]| [draw(a), draw(b), draw(c), draw(d)],
        sink,
    );
}

pub fn binomial(span: Span, trials: u64, p: f64, sink: Sink<i64>) {
    let draw = Binomial::new(trials, p);
    span.map_or_retry(|block| [binomial::attempt(&draw, block)], |count| count == binomial::REJECTED, sink);
}
