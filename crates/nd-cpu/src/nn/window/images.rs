//! Batches of images in any layout, seen with the same five axes.

use nd_buffer::host::{Isa, Shared};
use nd_buffer::{Buffer, DType, Element, Result};
use nd_ops::Tensor;
use nd_shape::{LoopAxis, LoopPlan};

use crate::staging::{Scratch, convert, tile};

/// The axes that tell pixels apart: the batch, then three of space.
pub const PIXEL_AXES: usize = 4;
/// The first axis. Weights have their filters here.
pub const BATCH: usize = 0;
/// The last axis.
pub const CHANNELS: usize = 4;

/// Where the elements of `[batch, depth, height, width, channels]` are.
#[derive(Clone, Copy)]
pub struct Images {
    data: Shared<u8>,
    dtype: DType,
    pub shape: [usize; 5],
    pub strides: [isize; 5],
}

impl Images {
    /// A tensor with up to three spatial axes. A vector is a batch of single values.
    pub fn of(tensor: &Tensor, channels_last: bool) -> Self {
        let (mut shape, mut strides, rank) = ([1; 5], [0; 5], tensor.rank());
        for (axis, both) in tensor.layout().axes().enumerate() {
            let place = match axis {
                0 => BATCH,
                1 if !channels_last => CHANNELS,
                _ => axis + 4 + usize::from(channels_last) - rank,
            };
            (shape[place], strides[place]) = both;
        }
        Self { data: Shared::new(tensor.data()), dtype: tensor.dtype(), shape, strides }
    }

    /// Images in working memory.
    pub fn at<T: Element>(data: *mut T, shape: [usize; 5], strides: [usize; 5]) -> Self {
        Self {
            data: Shared::new(data.cast()),
            dtype: T::DTYPE,
            shape,
            strides: strides.map(|by| by as isize),
        }
    }

    /// Images whose pixels follow each other `pixel` elements apart, and whose channels are `channel` apart.
    pub fn packed<T: Element>(data: *mut T, shape: [usize; 5], pixel: usize, channel: usize) -> Self {
        let [_, depth, height, width, _] = shape;
        let row = width * pixel;
        Self::at(data, shape, [depth * height * row, height * row, row, pixel, channel])
    }

    /// Weights as rows of filters, `row` elements apart: one for each tap of each channel.
    pub fn panel<T: Element>(data: *mut T, shape: [usize; 5], row: usize) -> Self {
        let mut panel = Self::packed(data, shape, row, 1);
        panel.strides.swap(BATCH, CHANNELS);
        panel
    }

    pub fn channels(&self) -> usize {
        self.shape[CHANNELS]
    }

    /// Whether each pixel is a contiguous run of `T`.
    pub fn has_runs_of<T: Element>(&self) -> bool {
        self.dtype == T::DTYPE && self.strides[CHANNELS] == 1
    }

    /// The address of a pixel, if the elements are of type `T`.
    #[inline(always)]
    pub fn pixel<T>(&self, index: [usize; PIXEL_AXES]) -> *mut T {
        let mut offset = 0;
        for (index, stride) in index.into_iter().zip(self.strides) {
            offset += index as isize * stride;
        }
        self.data.get().cast::<T>().wrapping_offset(offset)
    }

    /// The step that walks all the pixels in C order, if there is one and it is not negative.
    pub fn pixel_step(&self) -> Option<usize> {
        let axes = (0..PIXEL_AXES)
            .rev()
            .map(|axis| LoopAxis { len: self.shape[axis], strides: [self.strides[axis]] });
        let plan = LoopPlan::from_axes(axes, [0]).merged();
        usize::try_from(plan.axis(0).strides[0]).ok().filter(|_| plan.axes().len() <= 1)
    }

    /// Whether neighbours in memory are neighbouring pixels of one channel.
    pub fn is_planar(&self) -> bool {
        let step = |axis: usize| self.strides[axis].unsigned_abs();
        self.channels() == 1
            || (1..PIXEL_AXES).any(|axis| self.shape[axis] > 1 && step(axis) < step(CHANNELS))
    }

    /// The channels to copy at once. The caches follow only a few streams, and each plane is one.
    pub fn channels_per_copy(&self) -> usize {
        if self.is_planar() { 8 } else { self.channels() }
    }

    /// Each channel as an image of its own, if one stride walks them all.
    pub fn as_planes(mut self) -> Option<Self> {
        let (channels, step) = (self.channels(), self.strides[CHANNELS]);
        if channels > 1 {
            if self.shape[BATCH] > 1 && self.strides[BATCH] != step * channels as isize {
                return None;
            }
            (self.shape[BATCH], self.strides[BATCH], self.shape[CHANNELS]) =
                (self.shape[BATCH] * channels, step, 1);
        }
        Some(self)
    }

    /// `len` positions of an axis, `step` apart from `start`.
    pub fn stepped(mut self, axis: usize, start: usize, len: usize, step: usize) -> Self {
        let bytes = start as isize * self.strides[axis] * self.dtype.size() as isize;
        self.data = Shared::new(self.data.get().wrapping_offset(bytes));
        self.shape[axis] = len;
        self.strides[axis] *= if len > 1 { step as isize } else { 1 };
        self
    }

    pub fn narrowed(self, axis: usize, start: usize, len: usize) -> Self {
        self.stepped(axis, start, len, 1)
    }

    /// The spatial axes running backwards. They must not be empty.
    pub fn flipped(self) -> Self {
        (1..PIXEL_AXES).fold(self, |images, axis| {
            let mut flipped = images.narrowed(axis, images.shape[axis] - 1, images.shape[axis]);
            flipped.strides[axis] *= -1;
            flipped
        })
    }

    /// Weights with their filters and channels exchanged.
    pub fn swapped(mut self) -> Self {
        self.shape.swap(BATCH, CHANNELS);
        self.strides.swap(BATCH, CHANNELS);
        self
    }

    /// Copies the elements to images of the same shape, converting their dtype.
    ///
    /// # Safety
    /// Both must be valid and disjoint, and `to` the caller's to write.
    pub unsafe fn copy_to(&self, isa: Isa, to: &Self, spare: &mut Scratch) {
        if to.shape.contains(&0) {
            return;
        }
        let axes = (0..5).rev().filter(|&axis| to.shape[axis] > 1);
        let axes = axes
            .map(|axis| LoopAxis { len: to.shape[axis], strides: [to.strides[axis], self.strides[axis]] });
        let mut plan = LoopPlan::from_axes(axes, [0; 2]).sorted().merged();
        // Each tile spans the axis along which the target is closest packed, and the source's own.
        let step = |depth: usize| plan.axis(depth).strides[1].unsigned_abs().wrapping_sub(1);
        let closest = (1..plan.axes().len()).min_by_key(|&depth| step(depth));
        let depth = closest.filter(|&depth| step(depth) < step(0)).unwrap_or(1);
        let (across, down) = (plan.axis(0), plan.axis(depth));
        plan.block(0, across.len);
        plan.block(depth, down.len);
        let [to, from] = [(to, 0), (self, 1)].map(|(images, i)| {
            tile(
                images.data.get(),
                images.dtype,
                (down.len, down.strides[i]),
                (across.len, across.strides[i]),
            )
        });
        plan.for_each(0..plan.len(), |offsets, _| {
            // SAFETY: these are tiles of the caller's images.
            unsafe { convert(isa, from.shifted(offsets[1]), to.shifted(offsets[0]), spare) }
        });
    }

    /// Sets every element to zero.
    ///
    /// # Safety
    /// The images must be valid, and the caller's to write.
    pub unsafe fn clear(&self, isa: Isa, spare: &mut Scratch) {
        let mut zero = 0_u64;
        let zeros = Self { data: Shared::new((&raw mut zero).cast()), strides: [0; 5], ..*self };
        // SAFETY: the caller's promise, and no float is wider than the zero.
        unsafe { zeros.copy_to(isa, self, spare) }
    }
}

/// Working memory that starts as zeros.
pub struct Room<T> {
    buffer: Buffer,
    element: std::marker::PhantomData<T>,
}

impl<T: Element> Room<T> {
    /// Room for the product of `lens`.
    pub fn new(lens: &[usize]) -> Result<Self> {
        let len = lens.iter().fold(1, |product: usize, &len| product.saturating_mul(len));
        Ok(Self { buffer: Buffer::zeros(len, T::DTYPE)?, element: std::marker::PhantomData })
    }

    /// The address of an element. Tasks that share the room write different parts through it.
    pub fn at(&self, position: usize) -> *mut T {
        self.buffer.as_ptr().cast::<T>().wrapping_add(position)
    }
}

impl<T: Element> std::ops::Deref for Room<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the buffer holds this many initialised elements of `T`.
        unsafe { std::slice::from_raw_parts(self.at(0), self.buffer.len()) }
    }
}

impl<T: Element> std::ops::DerefMut for Room<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the buffer is never shared.
        unsafe { std::slice::from_raw_parts_mut(self.at(0), self.buffer.len()) }
    }
}
