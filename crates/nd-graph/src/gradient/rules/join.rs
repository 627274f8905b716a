//! Arrays put together from others.

use nd_array::dispatch::dispatch;
use nd_array::{NDArray, Result};
use nd_ops::index::Picks;
use nd_ops::join::{Border, JoinOp};
use nd_shape::AxisSet;

use super::index::scattered;
use crate::gradient::step::{Slopes, Step, accumulate, part, positions};

pub fn reverse(op: &JoinOp, step: &Step) -> Result<Slopes> {
    let (g, shape) = (step.upstream(), step.inputs[0].shape());
    match *op {
        JoinOp::Concat(axis) => {
            let mut borders = vec![0];
            for input in step.inputs {
                borders.push(borders[borders.len() - 1] + input.shape()[axis]);
            }
            step.each(|input| part(g, axis, borders[input]..borders[input + 1]))
        }
        JoinOp::Stack(axis) => step.each(|input| g.slice_at(input, axis)?.try_clone()),
        JoinOp::Roll(ref shifts) => {
            let back = shifts.iter().zip(shape).map(|(shift, len)| (len - shift % len) % len).collect();
            step.only(dispatch(JoinOp::Roll(back), &[g])?)
        }
        JoinOp::Pad { ref widths, border: Border::Constant } => step.each(|input| {
            let (mut inside, mut outside) = (g.try_clone()?, None);
            for (axis, &(before, after)) in widths.iter().enumerate() {
                let end = before + shape[axis];
                for side in
                    [0..before, end..end + after].into_iter().filter(|side| input == 1 && !side.is_empty())
                {
                    accumulate(&mut outside, part(&inside, axis, side)?.sum(..)?)?;
                }
                inside = part(&inside, axis, before..end)?;
            }
            Ok(if input == 0 { Some(inside) } else { outside })
        }),
        JoinOp::Pad { ref widths, border } => {
            let fold = |g: NDArray, (axis, &pair): (usize, &(usize, usize))| {
                let sources =
                    dispatch(JoinOp::Pad { widths: vec![pair], border }, &[&positions(&[shape[axis]])?])?;
                let mut folded = g.shape().to_vec();
                folded[axis] = shape[axis];
                scattered(Picks::Axes(AxisSet::one(axis)), &folded, &[&sources], &g)
            };
            step.only(
                widths
                    .iter()
                    .enumerate()
                    .filter(|(_, pair)| **pair != (0, 0))
                    .try_fold(g.try_clone()?, fold)?,
            )
        }
    }
}
