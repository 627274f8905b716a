//! What every executor must agree on to draw the same stream. The structs are the twins of those in rejection.cu.

use nd_buffer::DType;

use super::{Distribution, RandomOp};

/// Whether integers up to `last_offset` from the first take a long word each. Up to this many, fewer than 1 in 64
/// short words are rejected.
pub fn needs_long_words(last_offset: u64) -> bool {
    last_offset >= 1 << 26
}

impl RandomOp {
    /// Keeps apart the streams of draws that use a block's words in different ways. These numbers are part of
    /// every stream, so they never change.
    pub fn tag(&self) -> u32 {
        let is_double = self.dtype == DType::F64;
        let (number, has_long_words) = match self.distribution {
            Distribution::Uniform { .. } => (0, is_double),
            Distribution::Normal { .. } | Distribution::LogNormal { .. } => (1, is_double),
            Distribution::Exponential { .. } => (2, is_double),
            Distribution::TruncatedNormal { .. } => (3, true),
            Distribution::Integers { first, last } => (4, needs_long_words((last - first) as u64)),
            Distribution::Bernoulli { .. } => (5, false),
            Distribution::Binomial { .. } => (6, true),
            Distribution::Distinct { .. } => (7, true),
            Distribution::Weighted { replace } => (8 + u32::from(replace), true),
        };
        2 * number + u32::from(has_long_words)
    }
}

/// The distribution that attempts at a truncated normal value are drawn from.
#[derive(Clone, Copy, Debug)]
#[repr(u64)]
pub enum Proposal {
    /// For a wide range about the mean.
    Normal,
    /// For a narrow range.
    Uniform,
    /// For a tail.
    Exponential,
}

/// The constants of Robert's method. Values are `origin + scale * t`, for `t` in `start..=end`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TruncatedNormal {
    /// The point of the range that is nearest to the mean.
    pub origin: f64,
    /// The standard deviation, with the sign that leads away from the mean.
    pub scale: f64,
    /// The least `t`.
    pub start: f64,
    /// The greatest `t`.
    pub end: f64,
    /// Standard deviations from the mean to the origin.
    pub gap: f64,
    /// The best rate for an exponential proposal.
    pub rate: f64,
    /// The least and greatest values of the dtype within the range.
    pub limits: [f64; 2],
    /// The one that succeeds most often.
    pub proposal: Proposal,
}

impl TruncatedNormal {
    /// The width, in standard deviations, from which a range about the mean is better sampled by normal values.
    const WIDE: f64 = 2.5;

    /// For the range from `low` to `high`.
    pub fn new(mean: f64, std: f64, (low, high): (f64, f64), limits: (f64, f64)) -> Self {
        let origin = mean.clamp(low, high);
        let scale = if origin < mean { -std } else { std };
        let [from, to] = [low, high].map(|bound| (bound - origin) / scale);
        // Any gap past the cap gives the origin itself, and the cap keeps the sums below finite.
        let (start, end, gap) = (from.min(to), from.max(to), ((origin - mean) / scale).min(f64::MAX / 4.0));
        let rate = gap / 2.0 + libm::hypot(gap / 2.0, 1.0);
        let proposal = match start < 0.0 {
            true if end - start >= Self::WIDE => Proposal::Normal,
            false if end * rate > 1.0 => Proposal::Exponential,
            _ => Proposal::Uniform,
        };
        Self { origin, scale, start, end, gap, rate, limits: limits.into(), proposal }
    }
}

/// The constants of a binomial draw, which counts the rarer outcome.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Binomial {
    /// The number of trials.
    pub trials: f64,
    /// The chance of the rarer outcome.
    pub p: f64,
    /// `p / (1 - p)`
    pub odds: f64,
    /// The chance that it never comes.
    pub chance_of_none: f64,
    /// Its likeliest count.
    pub mode: f64,
    /// The standard deviation of its count.
    pub deviation: f64,
    /// 1 if it is failure, so that the count is taken from the number of trials.
    pub counts_failures: u64,
}

impl Binomial {
    /// For a chance `p` of success.
    pub fn new(trials: u64, p: f64) -> Self {
        let (trials, counts_failures, p) = (trials as f64, u64::from(p > 0.5), p.min(1.0 - p));
        Self {
            trials,
            p,
            odds: p / (1.0 - p),
            chance_of_none: libm::exp(trials * libm::log1p(-p)),
            mode: (trials * p + p).floor(),
            deviation: (trials * p * (1.0 - p)).sqrt(),
            counts_failures,
        }
    }
}
