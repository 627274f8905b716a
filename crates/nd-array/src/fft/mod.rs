//! Discrete Fourier transforms of any length, with NumPy's conventions.
//!
//! `f32`, `complex64` and the half types are transformed in single precision, and every other dtype in double.
//! A result has the same bits at any thread count. Plans for the latest 32 kinds and lengths are kept, as far as
//! their signals add up to 64 MiB.
//!
//! ```
//! # use nd_array::{Complex, NDArray, fft};
//! let signal = NDArray::from_vec(vec![1.0, 0.0, -1.0, 0.0], 4)?;
//! let spectrum = fft::rfft(&signal, -1, &fft::Options::new())?;
//! assert_eq!(spectrum.get::<Complex<f64>>(1)?, Complex::new(2.0, 0.0));
//! # Ok::<(), nd_array::Error>(())
//! ```

mod frequencies;

pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
use nd_buffer::{Result, ensure};
use nd_ops::fft::{FftOp, Fourier};
use nd_shape::{IntList, Integer, IntoShape, Shape, resolve_axis};

use crate::NDArray;
use crate::dispatch::dispatch;

/// Which direction of a transform is divided by the signal's length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse.
    #[default]
    Backward,
    /// Both, by the square root, so that they keep the sum of squares.
    Ortho,
    /// The forward transform.
    Forward,
}

/// The lengths and scaling of a transform.
#[derive(Clone, Debug, Default)]
pub struct Options {
    lengths: Option<Shape>,
    norm: Norm,
}

impl Options {
    /// The input's own lengths, and [`Norm::Backward`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The signal's length along each transformed axis: NumPy's `n` or `s`. The input is cut, or padded with
    /// zeros, to fit. A length of 0 is an error.
    #[doc(alias = "n", alias = "s")]
    pub fn lengths(self, lengths: impl IntoShape) -> Self {
        Self { lengths: Some(lengths.into_shape()), ..self }
    }

    /// The scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }
}

macro_rules! transforms {
    ($($(#[$doc:meta])* $one:ident, $(#[$many_doc:meta])* $many:ident = $kind:ident;)+) => {$(
        $(#[$doc])*
        pub fn $one(x: impl AsRef<NDArray>, axis: impl Integer, options: &Options) -> Result<NDArray> {
            transform(Fourier::$kind, x.as_ref(), &[axis.to_i64()], options).map_err(|error| error.in_op(stringify!($one)))
        }

        $(#[$many_doc])*
        pub fn $many(x: impl AsRef<NDArray>, axes: impl IntList, options: &Options) -> Result<NDArray> {
            let axes: Vec<_> = axes.ints().collect();
            transform(Fourier::$kind, x.as_ref(), &axes, options).map_err(|error| error.in_op(stringify!($many)))
        }
    )+};
}

transforms! {
    /// The spectrum of each lane along `axis`, in the order of [`fftfreq`].
    fft,
    /// [`fft`] along each of `axes`, of which there must be at least one.
    #[doc(alias = "fft2")]
    fftn = Forward;

    /// The inverse of [`fft`].
    ifft,
    /// The inverse of [`fftn`].
    #[doc(alias = "ifft2")]
    ifftn = Inverse;

    /// [`fft`] of a real signal of length `n`: only frequencies 0 to `n / 2`, since the others mirror them.
    rfft,
    /// [`rfft`] along the last of `axes`, and then [`fft`] along the others.
    #[doc(alias = "rfft2")]
    rfftn = RealForward;

    /// The inverse of [`rfft`]. From `m` frequencies it gives `2 * (m - 1)` reals, so a signal of odd length
    /// needs [`Options::lengths`]. Imaginary parts that no real signal has are ignored.
    irfft,
    /// The inverse of [`rfftn`], with the length along the last of `axes` as for [`irfft`].
    #[doc(alias = "irfft2")]
    irfftn = RealInverse;
}

fn transform(kind: Fourier, x: &NDArray, axes: &[i64], options: &Options) -> Result<NDArray> {
    let count = axes.len();
    ensure!(count > 0, Axis, "at least one axis is needed");
    if let Some(lengths) = &options.lengths {
        ensure!(lengths.len() == count, Value, "{count} axes need as many lengths, not {lengths:?}");
    }
    let step = |x: &NDArray, number: usize, axis: usize| {
        let complex = if kind.is_inverse() { Fourier::Inverse } else { Fourier::Forward };
        let (kind, own) = (if number + 1 == count { kind } else { complex }, x.shape()[axis]);
        let natural = if kind == Fourier::RealInverse { 2 * own.saturating_sub(1) } else { own };
        let len = options.lengths.as_ref().map_or(natural, |lengths| lengths[number]);
        let scale = match (options.norm, kind.is_inverse()) {
            (Norm::Ortho, _) => (len as f64).sqrt().recip(),
            (Norm::Backward, true) | (Norm::Forward, false) => (len as f64).recip(),
            _ => 1.0,
        };
        dispatch(FftOp { kind, axis, len, scale }, &[x])
    };
    let axes = axes.iter().map(|&axis| resolve_axis(axis, x.rank())).collect::<Result<Shape>>()?;
    // The real transform is next to the signal: first on the way to the spectrum, and last on the way back.
    let number = |turn: usize| if kind == Fourier::RealInverse { turn } else { count - 1 - turn };
    let first = step(x, number(0), axes[number(0)])?;
    (1..count).map(number).try_fold(first, |x, number| step(&x, number, axes[number]))
}
