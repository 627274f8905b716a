//! Binomial values in constant expected time.

use nd_ops::random::Binomial;

use super::variates::{Variate, long_words};

/// What [`attempt`] gives when it must be repeated.
pub const REJECTED: i64 = -1;

/// The least mean for which Hörmann's hat function holds.
const LEAST_MEAN_FOR_REJECTION: f64 = 10.0;
/// With a smaller mean, only rounding takes the search past this count.
const END_OF_SEARCH: f64 = 100.0;

pub fn attempt(draw: &Binomial, block: [u32; 4]) -> i64 {
    let [u, v] = long_words(block).map(f64::positive);
    let is_small = draw.trials * draw.p < LEAST_MEAN_FOR_REJECTION;
    let count = if is_small { by_inversion(draw, u) } else { by_rejection(draw, u - 0.5, v) };
    count.map_or(REJECTED, |count| if draw.counts_failures == 1 { draw.trials - count } else { count } as i64)
}

fn by_inversion(draw: &Binomial, mut u: f64) -> Option<f64> {
    let (mut count, mut chance) = (0.0, draw.chance_of_none);
    while u > chance {
        if count >= draw.trials.min(END_OF_SEARCH) {
            return None;
        }
        u -= chance;
        chance *= draw.odds * (draw.trials - count) / (count + 1.0);
        count += 1.0;
    }
    Some(count)
}

/// Algorithm BTRS of Hörmann, "The generation of binomial random variates" (1993), with its letters.
fn by_rejection(draw: &Binomial, u: f64, v: f64) -> Option<f64> {
    let b = 1.15 + 2.53 * draw.deviation;
    let a = -0.0873 + 0.0248 * b + 0.01 * draw.p;
    let us = 0.5 - u.abs();
    // Working from the mode keeps the fraction when the mean is huge.
    let step = ((2.0 * a / us + b) * u + (draw.trials * draw.p - draw.mode + 0.5)).floor();
    if step < -draw.mode || step > draw.trials - draw.mode {
        return None;
    }
    let alpha = (2.83 + 5.1 / b) * draw.deviation;
    let is_accepted = (us >= 0.07 && v <= 0.92 - 4.2 / b)
        || libm::log(v * alpha / (a / (us * us) + b)) <= log_chance_ratio(draw, step);
    is_accepted.then_some(draw.mode + step)
}

/// The logarithm of the chance of `mode + step` over that of the mode, with no large terms that cancel.
fn log_chance_ratio(draw: &Binomial, step: f64) -> f64 {
    let (hits, misses) = (draw.mode, draw.trials - draw.mode);
    step * libm::log(draw.odds * (misses - step + 1.0) / (hits + step + 1.0))
        - (hits + 0.5) * libm::log1p(step / (hits + 1.0))
        - (misses + 0.5) * libm::log1p(-step / (misses + 1.0))
        + (stirling_error(hits) - stirling_error(hits + step))
        + (stirling_error(misses) - stirling_error(misses - step))
}

/// What `ln k!` has beyond `(k + 1/2) ln(k + 1) - (k + 1) + ln(2 pi) / 2`.
fn stirling_error(k: f64) -> f64 {
    let next = k + 1.0;
    if k < 10.0 {
        let factorial: u32 = (1..=k as u32).product();
        let half_log_tau = 0.918_938_533_204_672_8;
        return libm::log(factorial.into()) - (k + 0.5) * libm::log(next) + next - half_log_tau;
    }
    let square = next * next;
    (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / square) / square) / next
}
