//! Cutting an array into views, and sliding windows.

use std::ops::Range;

use nd_buffer::{Result, ensure, try_with_capacity};
use nd_shape::{IntList, Integer, IntoShape, resolve_axis};

use super::composed;
use crate::{NDArray, View};

impl NDArray {
    /// Views of `parts` equal pieces along `axis`, whose length must be a multiple of `parts`.
    #[doc(alias = "chunk", alias = "hsplit", alias = "vsplit")]
    pub fn split(&self, parts: usize, axis: impl Integer) -> Result<Vec<View<'_>>> {
        composed("split", || {
            let axis = resolve_axis(axis.to_i64(), self.rank())?;
            let len = self.shape()[axis];
            ensure!(
                parts > 0 && len.is_multiple_of(parts),
                Shape,
                "axis {axis} of length {len} does not divide into {parts} equal parts"
            );
            self.pieces(axis, parts, &mut |part| part * (len / parts)..(part + 1) * (len / parts))
        })
    }

    /// Views of the pieces before, between and after the positions `cuts` of `axis`. As in a slice, a negative
    /// position counts from the end and one past the end is cut to fit, so a piece may be empty.
    #[doc(alias = "tensor_split")]
    pub fn split_at_indices(&self, cuts: impl IntList, axis: impl Integer) -> Result<Vec<View<'_>>> {
        composed("split_at_indices", || {
            let axis = resolve_axis(axis.to_i64(), self.rank())?;
            let len = self.shape()[axis] as i64;
            let mut ends = cuts.ints().map(|cut| if cut < 0 { cut + len } else { cut }.clamp(0, len));
            let mut end = 0;
            self.pieces(axis, ends.len() + 1, &mut |_| {
                let start = std::mem::replace(&mut end, ends.next().unwrap_or(len) as usize);
                start..end.max(start)
            })
        })
    }

    /// A view of the part at each position of `axis`, without that axis.
    #[doc(alias = "unbind", alias = "tear")]
    pub fn unstack(&self, axis: impl Integer) -> Result<Vec<View<'_>>> {
        composed("unstack", || {
            let axis = resolve_axis(axis.to_i64(), self.rank())?;
            self.views(self.shape()[axis], |index| self.slice_at(index, axis))
        })
    }

    /// Every block of neighbours with the given `sizes` along `axes`, without a copy. Those axes count the
    /// blocks, and new last ones walk each block. A size must be at least 1 and fit its axis.
    #[doc(alias = "sliding_window_view", alias = "unfold")]
    pub fn sliding_windows(&self, sizes: impl IntoShape, axes: impl IntList) -> Result<Self> {
        let (sizes, count) = (sizes.into_shape(), axes.ints().len());
        let slide = |layout: &nd_shape::Layout| {
            ensure!(sizes.len() == count, Value, "{count} axes need as many sizes, not {sizes:?}");
            let mut windows = axes.ints().zip(&sizes);
            windows.try_fold(layout.clone(), |so_far, (axis, &size)| {
                so_far.windows(resolve_axis(axis, layout.rank())?, size)
            })
        };
        // SAFETY: windows name only the elements that they slide over.
        unsafe { self.rearranged("sliding_windows", slide) }
    }

    fn pieces(
        &self,
        axis: usize,
        count: usize,
        range: &mut dyn FnMut(usize) -> Range<usize>,
    ) -> Result<Vec<View<'_>>> {
        self.views(count, |number| self.view().narrowed(axis, range(number)))
    }

    fn views<'a>(
        &self,
        count: usize,
        mut view: impl FnMut(usize) -> Result<View<'a>>,
    ) -> Result<Vec<View<'a>>> {
        let mut views = try_with_capacity(count)?;
        for number in 0..count {
            views.push(view(number)?);
        }
        Ok(views)
    }
}
