//! Random parts of an array, which a view, a mutable view and the model can each take.

use fastrand::Rng;
use nd_array::{NDArray, Result, SliceItem, View, ViewMut};

use super::plain::Plain;

/// A slice, and then an order of the axes that are left.
pub struct Part {
    items: Vec<SliceItem>,
    order: Vec<usize>,
    /// Where the elements are in the C order of the whole.
    pub positions: Plain,
}

impl Part {
    pub fn draw(random: &mut Rng, whole: &Plain) -> Self {
        let (mut items, mut positions) = (Vec::new(), whole.positions());
        for (axis, &len) in whole.shape.iter().enumerate().rev() {
            if len > 0 && random.usize(..8) == 0 {
                let index = random.usize(..len);
                items.push(index.into());
                positions = positions.take(axis, &[index]).without_axis(axis);
                continue;
            }
            // Mostly a large share, so that clones of views share storage too.
            let margin = random.choice([0, 0, 1, len / 4, len]).unwrap().min(len);
            let range = random.usize(..=margin)..len - random.usize(..=margin);
            let step = random.choice([1, 1, 1, 1, -1, 2, -2, 3_isize]).unwrap();
            let mut picks: Vec<_> = range.clone().collect();
            if step < 0 {
                picks.reverse();
            }
            let picks: Vec<_> = picks.into_iter().step_by(step.unsigned_abs()).collect();
            items.push(SliceItem::from(range).step(step));
            positions = positions.take(axis, &picks);
        }
        items.reverse();
        let order = draw_order(random, positions.shape.len());
        Self { items, positions: positions.permute(&order), order }
    }

    pub fn view<'a>(&self, array: &'a NDArray) -> Result<View<'a>> {
        array.slice(&self.items)?.permute(&self.order)
    }

    pub fn view_mut<'a>(&self, array: &'a mut NDArray) -> Result<ViewMut<'a>> {
        array.slice_mut(&self.items)?.permute(&self.order)
    }
}

/// As often as not, the axes as they are.
pub fn draw_order(random: &mut Rng, rank: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..rank).collect();
    if random.bool() {
        random.shuffle(&mut order);
    }
    order
}
