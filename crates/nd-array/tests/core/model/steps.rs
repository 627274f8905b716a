//! What can happen to a population of arrays. Each step does the same to an array and to its model.

use fastrand::Rng;
use nd_array::{Binary, DType, NDArray, Order, Result, SliceItem, ViewMut};

use super::part::{Part, draw_order};
use super::plain::Plain;

pub type Pair = (NDArray, Plain);

pub struct World {
    pub random: Rng,
    /// About how many elements a new array has.
    pub size: usize,
    pub pairs: Vec<Pair>,
}

/// A step is given one array, which has left the population, and gives it back or another in its place.
pub type Step = fn(&mut World, Pair) -> Result<Pair>;

macro_rules! steps {
    ($($name:ident),+) => { pub const STEPS: &[(&str, Step)] = &[$((stringify!($name), World::$name)),+]; };
}
steps!(
    renew,
    share,
    share_part,
    permute,
    reshape,
    broadcast,
    cast,
    reduce,
    take,
    operate,
    update,
    write_part,
    write_element,
    write_halves,
    write_tads,
    write_result,
    copy_within
);

const DTYPES: [DType; 12] = {
    use DType::*;
    [Bool, U8, I16, U32, I64, F16, BF16, F32, F32, F64, F64, C64]
};

impl World {
    pub fn fresh(&mut self) -> Result<Pair> {
        let (len, dtype) = (self.random.usize(self.size / 2..=2 * self.size), self.dtype());
        let rank = self.random.choice([0, 1, 2, 2, 2, 3, 3, 5]).unwrap();
        let (mut shape, mut left) = (Vec::new(), len);
        for later in (0..rank).rev() {
            let even = (left as f64).powf(1.0 / f64::from(later + 1)) as usize;
            shape.push(if later == 0 {
                left
            } else {
                self.random.usize(1..=2 * even.max(1)).min(left.max(1))
            });
            left /= shape[shape.len() - 1].max(1);
        }
        self.random.shuffle(&mut shape);
        self.filled(shape, dtype)
    }

    fn filled(&mut self, shape: Vec<usize>, dtype: DType) -> Result<Pair> {
        let plain = Plain::from_fn(shape, dtype, |_| self.random.i64(0..4));
        let array = NDArray::from_vec(plain.values.clone(), &plain.shape)?.cast(dtype)?;
        Ok((if self.random.usize(..4) == 0 { array.dup(Order::F)? } else { array }, plain))
    }

    fn dtype(&mut self) -> DType {
        self.random.choice(DTYPES).unwrap()
    }

    fn op(&mut self, dtype: DType) -> Binary {
        match self.random.usize(..3) {
            0 if dtype != DType::Bool => Binary::Sub,
            1 if !dtype.is_complex() => Binary::Maximum,
            _ => Binary::Add,
        }
    }

    fn axis(&mut self, plain: &Plain) -> Option<usize> {
        self.random.choice(0..plain.shape.len())
    }

    /// An array that broadcasts and promotes to `like`. It often shares its storage with a live one.
    fn operand(&mut self, like: &Plain) -> Result<Pair> {
        let suits = |(_, other): &&Pair| {
            other.broadcasts_to(&like.shape)
                && other.dtype.promote(like.dtype).is_ok_and(|to| to == like.dtype)
        };
        if let Some(pair) = self.pairs.iter().find(suits).filter(|_| self.random.bool()) {
            return Ok(pair.clone());
        }
        let mut shape = like.shape.clone();
        if self.random.usize(..3) == 0 {
            shape.drain(..self.random.usize(..=shape.len()));
            shape.iter_mut().filter(|_| self.random.usize(..4) == 0).for_each(|len| *len = 1);
        }
        let dtype = if self.random.usize(..4) == 0 { DType::Bool } else { like.dtype };
        self.filled(shape, dtype)
    }

    /// Puts an array in the place of another.
    fn keep(&mut self, pair: Pair) {
        let place = self.random.usize(..self.pairs.len());
        self.pairs[place] = pair;
    }

    /// Keeps the old array, or else lets the new one be the only handle to any storage that they share.
    fn derived(&mut self, old: Pair, new: Pair) -> Result<Pair> {
        if self.random.bool() {
            self.keep(old);
        }
        Ok(new)
    }

    fn renew(&mut self, _: Pair) -> Result<Pair> {
        self.fresh()
    }

    fn share(&mut self, pair: Pair) -> Result<Pair> {
        self.keep(pair.clone());
        Ok(pair)
    }

    fn share_part(&mut self, (array, plain): Pair) -> Result<Pair> {
        let part = Part::draw(&mut self.random, &plain);
        let new = (part.view(&array)?.clone(), plain.gather(&part.positions));
        self.derived((array, plain), new)
    }

    fn permute(&mut self, (array, plain): Pair) -> Result<Pair> {
        let order = draw_order(&mut self.random, array.rank());
        let mut new = (array.permute(&order)?, plain.permute(&order));
        if let Some(axis) = self.axis(&plain) {
            let backwards: Vec<_> = (0..new.1.shape[axis]).rev().collect();
            new = (new.0.flip(axis)?, new.1.take(axis, &backwards));
        }
        self.derived((array, plain), new)
    }

    fn reshape(&mut self, (array, plain): Pair) -> Result<Pair> {
        let divisors: Vec<_> = (1..20).filter(|&rows| array.len().is_multiple_of(rows)).collect();
        let rows = self.random.choice(divisors).unwrap();
        let mut shape = vec![rows, array.len() / rows];
        self.random.shuffle(&mut shape);
        let new = (array.reshape(&shape)?, Plain { shape, ..plain.clone() });
        self.derived((array, plain), new)
    }

    fn broadcast(&mut self, (array, plain): Pair) -> Result<Pair> {
        if array.len() > 2 * self.size || array.rank() > 5 {
            return Ok((array, plain));
        }
        let shape = [&[self.random.usize(1..4)], array.shape()].concat();
        let new = (array.broadcast_to(&shape)?, plain.broadcast_to(&shape));
        self.derived((array, plain), new)
    }

    fn cast(&mut self, (array, plain): Pair) -> Result<Pair> {
        let (part, dtype) = (Part::draw(&mut self.random, &plain), self.dtype());
        self.keep((part.view(&array)?.cast(dtype)?, plain.gather(&part.positions).cast(dtype)));
        Ok((array, plain))
    }

    fn reduce(&mut self, (array, plain): Pair) -> Result<Pair> {
        let part = Part::draw(&mut self.random, &plain);
        let (view, seen) = (part.view(&array)?, plain.gather(&part.positions));
        if let Some(axis) = self.axis(&seen) {
            // A half cannot hold every sum.
            let is_half = matches!(seen.dtype, DType::F16 | DType::BF16);
            let takes_maximum = !seen.dtype.is_complex() && (is_half || self.random.bool());
            if takes_maximum && seen.shape[axis] > 0 {
                self.keep((view.max(axis)?, seen.reduce(axis, seen.dtype, i64::max)));
            } else if !is_half {
                let dtype = if seen.dtype.is_inexact() { seen.dtype } else { DType::I64 };
                self.keep((view.sum(axis)?.cast(dtype)?, seen.reduce(axis, dtype, |a, b| a + b)));
            }
        }
        Ok((array, plain))
    }

    fn take(&mut self, (array, plain): Pair) -> Result<Pair> {
        if let Some(axis) = self.axis(&plain) {
            let len = plain.shape[axis];
            let picks: Vec<_> = (0..len).map(|_| self.random.usize(..len)).collect();
            let indices: NDArray = picks.iter().map(|&pick| pick as i64).collect();
            self.keep((array.take(indices, axis)?, plain.take(axis, &picks)));
        }
        Ok((array, plain))
    }

    /// Operators that own an operand, and so may write over it.
    fn operate(&mut self, (array, plain): Pair) -> Result<Pair> {
        let (right, model) = self.operand(&plain)?;
        let (sum, difference) = (plain.binary(Binary::Add, &model), plain.binary(Binary::Sub, &model));
        let negated = |plain: &Plain| plain.map(plain.dtype, |value| -value);
        Ok(match self.random.usize(..if plain.dtype == DType::Bool { 2 } else { 6 }) {
            0 => (array + right, sum),
            1 => (right.view() + array, sum),
            2 => (array - &right, difference),
            3 => (&right - array, negated(&difference)),
            4 => (-array, negated(&plain)),
            _ => (2 * array, plain.map(plain.dtype, |value| 2 * value)),
        })
    }

    /// In-place operators on a whole array, sometimes with its own mirror image.
    fn update(&mut self, (mut array, plain): Pair) -> Result<Pair> {
        let (right, model) = match self.axis(&plain).filter(|_| self.random.usize(..3) == 0) {
            Some(axis) => {
                (array.flip(axis)?, plain.take(axis, &Vec::from_iter((0..plain.shape[axis]).rev())))
            }
            None => self.operand(&plain)?,
        };
        let op = self.op(plain.dtype);
        array.apply_binary(op, right)?;
        Ok((array, plain.binary(op, &model)))
    }

    /// Changes a view that holds `old` in some way, and gives what it then holds.
    fn write(&mut self, view: &mut ViewMut, old: &Plain) -> Result<Plain> {
        if self.random.usize(..8) == 0 {
            self.keep((NDArray::clone(view), old.clone()));
        }
        let ((right, model), op) = (self.operand(old)?, self.op(old.dtype));
        Ok(match self.random.usize(..5) {
            0 => view.fill(1).map(|()| old.map(old.dtype, |_| 1))?,
            1 => view.assign(right).map(|()| model.broadcast_to(&old.shape).cast(old.dtype))?,
            2 if old.dtype == DType::F32 => {
                view.map_in_place(|x: f32| 3.0 - x).map(|()| old.map(old.dtype, |value| 3 - value))?
            }
            2 if old.dtype != DType::Bool => {
                view.try_add_assign(1).map(|()| old.map(old.dtype, |value| value + 1))?
            }
            _ => view.apply_binary(op, &right).map(|()| old.binary(op, &model))?,
        })
    }

    fn write_part(&mut self, (mut array, mut plain): Pair) -> Result<Pair> {
        let part = Part::draw(&mut self.random, &plain);
        let new = self.write(&mut part.view_mut(&mut array)?, &plain.gather(&part.positions))?;
        plain.scatter(&part.positions, &new);
        Ok((array, plain))
    }

    fn write_element(&mut self, (mut array, mut plain): Pair) -> Result<Pair> {
        if !array.is_empty() {
            let index: Vec<_> = plain.shape.iter().map(|&len| self.random.usize(..len)).collect();
            let position = plain.positions().at(|axis| index[axis]) as usize;
            assert_eq!(array.get::<i64>(&index)?, plain.values[position]);
            plain.values[position] = i64::from(plain.values[position] == 0);
            array.set(&index, plain.values[position])?;
        }
        Ok((array, plain))
    }

    /// Updates one half of a part from the other, whose elements may lie between its own.
    fn write_halves(&mut self, (mut array, mut plain): Pair) -> Result<Pair> {
        let part = Part::draw(&mut self.random, &plain);
        if let Some(axis) = self.axis(&part.positions) {
            let (len, op) = (part.positions.shape[axis], self.op(plain.dtype));
            let (mut front, rest) = part.view_mut(&mut array)?.split_at(len / 2, axis)?;
            let (mut back, _) = rest.split_at(len / 2, axis)?;
            let [first, second] =
                [0, len / 2].map(|start| part.positions.take(axis, &Vec::from_iter(start..start + len / 2)));
            front.apply_binary(op, &back)?;
            plain.scatter(&first, &plain.gather(&first).binary(op, &plain.gather(&second)));
            let new = self.write(&mut back, &plain.gather(&second))?;
            plain.scatter(&second, &new);
        }
        Ok((array, plain))
    }

    /// Writes a few sub-arrays, which are all borrowed at once.
    fn write_tads(&mut self, (mut array, mut plain): Pair) -> Result<Pair> {
        let part = Part::draw(&mut self.random, &plain);
        if let Some(axis) = self.axis(&part.positions) {
            let kept: Vec<_> = (0..part.positions.shape.len()).filter(|&other| other != axis).collect();
            let mut whole = part.view_mut(&mut array)?;
            let mut tads: Vec<_> = whole.tads_mut(kept)?.enumerate().collect();
            self.random.shuffle(&mut tads);
            for (number, tad) in tads.iter_mut().take(4) {
                let positions = part.positions.take(axis, &[*number]).without_axis(axis);
                let new = self.write(tad, &plain.gather(&positions))?;
                plain.scatter(&positions, &new);
            }
        }
        Ok((array, plain))
    }

    fn write_result(&mut self, (mut array, mut plain): Pair) -> Result<Pair> {
        let part = Part::draw(&mut self.random, &plain);
        let (left, first) = self.filled(part.positions.shape.clone(), plain.dtype)?;
        let ((right, second), op) = (self.operand(&first)?, self.op(plain.dtype));
        left.binary_into(op, right, part.view_mut(&mut array)?)?;
        plain.scatter(&part.positions, &first.binary(op, &second));
        Ok((array, plain))
    }

    fn copy_within(&mut self, (mut array, mut plain): Pair) -> Result<Pair> {
        if let Some(axis) = self.axis(&plain) {
            let whole = plain.shape[axis];
            let len = self.random.usize(..=whole);
            let [(from, source), (to, target)] = [(); 2].map(|()| {
                let start = self.random.usize(..=whole - len);
                let mut items = vec![SliceItem::from(..); axis];
                items.push((start..start + len).into());
                (items, plain.positions().take(axis, &Vec::from_iter(start..start + len)))
            });
            array.copy_within(from, to)?;
            plain.scatter(&target, &plain.gather(&source));
        }
        Ok((array, plain))
    }
}
