//! Truncated normal values, by the rejection methods of Robert, "Simulation of truncated normal variables"
//! (1995). Whatever the bounds, about half of the attempts or more succeed.

use nd_ops::random::{Proposal, TruncatedNormal};

use super::variates::{Variate, exponential, long_words, normal_pair};

/// A value, or NaN if the attempt must be repeated.
#[inline(always)]
pub fn attempt(normal: &TruncatedNormal, proposal: Proposal, block: [u32; 4]) -> f64 {
    let [first, second] = long_words(block);
    let is_within = |t: f64| (normal.start <= t) & (t <= normal.end);
    let (t, is_accepted) = match proposal {
        Proposal::Normal => {
            let [x, y] = normal_pair::<f64>(first, second);
            (if is_within(x) { x } else { y }, is_within(x) | is_within(y))
        }
        Proposal::Uniform => {
            let t = normal.start + (normal.end - normal.start) * f64::uniform(first);
            (t, t * (normal.gap + t / 2.0) <= exponential(second))
        }
        Proposal::Exponential => {
            let t = exponential::<f64>(first) / normal.rate;
            let from_peak = t - 1.0 / normal.rate;
            (t, (t <= normal.end) & (from_peak * from_peak / 2.0 <= exponential(second)))
        }
    };
    if is_accepted { normal.origin + normal.scale * t } else { f64::NAN }
}
