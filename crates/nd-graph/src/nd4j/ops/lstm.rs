//! `lstmLayer`, unrolled in time.

use nd_array::NDArray;
use nd_buffer::{Result, bail, ensure, error};

use super::transform::hard_sigmoid;
use crate::nd4j::arguments::Arguments;

#[derive(Clone, Copy)]
struct Activation {
    kind: i64,
    alpha: f64,
    beta: f64,
}

impl Activation {
    /// It takes as many of the floats as it needs.
    fn new(kind: i64, floats: &mut std::slice::Iter<f64>) -> Result<Self> {
        let mut next = |is_needed: bool| match is_needed {
            true => {
                floats.next().copied().ok_or_else(|| error!(Value, "activation {kind} lacks a parameter"))
            }
            false => Ok(0.0),
        };
        Ok(Self { kind, alpha: next(matches!(kind, 3..=6 | 8))?, beta: next(matches!(kind, 3 | 6))? })
    }

    fn of(self, x: &NDArray) -> Result<NDArray> {
        match self.kind {
            0 => x.tanh(),
            1 => x.relu(),
            2 => x.sigmoid(),
            3 => x.try_mul(self.alpha)?.try_add(self.beta),
            4 => x.leaky_relu(self.alpha),
            5 => x.greater(self.alpha)?.select(x, 0),
            6 => x.try_mul(self.beta)?.tanh()?.try_mul(self.alpha),
            7 => hard_sigmoid(x),
            8 => x.elu(self.alpha),
            9 => x.softsign(),
            10 => x.softplus(),
            kind => bail!(Value, "activation {kind} is unknown"),
        }
    }
}

/// What the two directions share.
struct Layer<'a> {
    /// `[time, batch, in]`
    x: NDArray,
    lengths: Option<&'a NDArray>,
    gate: Activation,
    candidate: Activation,
    output: Activation,
    /// 0 for none.
    clip: f64,
}

/// The parameters of one direction. Gates are in the order input, forget, candidate, output.
struct Side {
    weights: NDArray,
    recurrent: NDArray,
    bias: Option<NDArray>,
    hidden: Option<NDArray>,
    cell: Option<NDArray>,
    peepholes: Option<NDArray>,
}

/// The order of the steps, and where a sequence that is shorter than the time axis lies.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    Forward,
    BackwardAtStart,
    BackwardAtEnd,
}

pub fn lstm(arguments: &Arguments) -> Result<Vec<NDArray>> {
    let (layout, direction) = (arguments.integer(0)?, arguments.integer(1)?);
    let is_known = matches!((layout, direction), (0..=2, 0..=3) | (3, 4));
    ensure!(is_known, Value, "layout {layout} with direction {direction} is unknown");
    let has = |flag| arguments.flag(flag) == Some(true);
    let needed = 3 + (0..5).filter(|&flag| has(flag)).count();
    ensure!(
        arguments.inputs.len() == needed,
        Value,
        "the flags call for {needed} inputs, not {}",
        arguments.inputs.len()
    );
    let mut optional = arguments.inputs[3..].iter().copied();
    let [bias, lengths, hidden, cell, peepholes] =
        std::array::from_fn(|flag| has(flag).then(|| optional.next()).flatten());

    let (to_time_first, back) = match layout {
        1 => ([1, 0, 2], [1, 0, 2]),
        2 => ([2, 0, 1], [1, 2, 0]),
        _ => ([0, 1, 2], [0, 1, 2]),
    };
    let mut floats = arguments.call.floats.get(1..).unwrap_or_default().iter();
    let mut activation = |position| Activation::new(arguments.integer(position)?, &mut floats);
    let layer = Layer {
        x: arguments.as_float(&arguments[0])?.permute(to_time_first)?,
        lengths,
        gate: activation(2)?,
        candidate: activation(3)?,
        output: activation(4)?,
        clip: arguments.float_or(0, 0.0),
    };
    ensure!(layer.clip >= 0.0, Value, "the cell's clip must not be negative, not {}", layer.clip);
    let side = |number: usize| -> Result<Side> {
        let part = |array: &NDArray| match direction {
            0 | 1 => array.cast(layer.x.dtype()),
            _ => array.slice_at(number, 0)?.cast(layer.x.dtype()),
        };
        let [bias, hidden, cell, peepholes] =
            [bias, hidden, cell, peepholes].map(|array| array.map(part).transpose());
        let (weights, recurrent) = (part(&arguments[1])?, part(&arguments[2])?);
        Ok(Side { weights, recurrent, bias: bias?, hidden: hidden?, cell: cell?, peepholes: peepholes? })
    };

    let first = layer.run(side(0)?, if direction == 1 { Course::BackwardAtEnd } else { Course::Forward })?;
    let [sequence, hidden, cell] = if direction < 2 {
        first
    } else {
        let second = layer.run(side(1)?, Course::BackwardAtStart)?;
        let both = |part: usize| [&first[part], &second[part]];
        let sequence = match direction {
            2 => first[0].try_add(&second[0])?,
            3 => NDArray::concat(&both(0), 2)?,
            _ => NDArray::stack(&both(0), 1)?,
        };
        [sequence, NDArray::stack(&both(1), 0)?, NDArray::stack(&both(2), 0)?]
    };
    let sequence = if layout == 3 { sequence } else { sequence.permute(back)? };
    Ok([sequence, hidden, cell]
        .into_iter()
        .zip(5..)
        .filter(|&(_, flag)| has(flag))
        .map(|(part, _)| part)
        .collect())
}

impl Layer<'_> {
    /// The outputs of all steps, the last output and the last cell.
    fn run(&self, side: Side, course: Course) -> Result<[NDArray; 3]> {
        let (steps, batch) = (self.x.shape()[0], self.x.shape()[1]);
        let units = side.recurrent.shape().first().copied().unwrap_or(0);
        let gates = units.saturating_mul(4);
        ensure!(!self.x.is_empty() && units > 0, Shape, "the input and the weights must not be empty");
        let (weights, recurrent) = (side.weights.shape(), side.recurrent.shape());
        let fit = weights == [self.x.shape()[2], gates] && recurrent == [units, gates];
        ensure!(
            fit,
            Shape,
            "weights of shapes {weights:?} and {recurrent:?} do not fit {} features",
            self.x.shape()[2]
        );

        let mut projected = self.x.reshape((-1, self.x.shape()[2]))?.matmul(&side.weights)?;
        if let Some(bias) = &side.bias {
            projected = projected.try_add(bias.reshape(gates)?)?;
        }
        let projected = projected.reshape([steps, batch, gates])?;
        let peepholes = side.peepholes.map(|peepholes| peepholes.reshape([3, units])).transpose()?;
        let lengths = self.lengths.map(|lengths| lengths.reshape([batch, 1])).transpose()?;
        let start = |state: Option<NDArray>| match state {
            Some(state) => state.reshape([batch, units]),
            None => NDArray::zeros([batch, units], self.x.dtype()),
        };
        let (mut hidden, mut cell) = (start(side.hidden)?, start(side.cell)?);

        let mut outputs = Vec::new();
        for step in 0..steps {
            let time = if course == Course::Forward { step } else { steps - 1 - step };
            let sums = hidden.matmul(&side.recurrent)?.try_add(projected.slice_at(time, 0)?)?;
            let [new_hidden, new_cell] = self.step(&sums, &cell, peepholes.as_ref())?;
            let Some(lengths) = &lengths else {
                (hidden, cell) = (new_hidden, new_cell);
                outputs.push(hidden.try_clone()?);
                continue;
            };
            let is_within = lengths.greater(if course == Course::BackwardAtEnd { step } else { time })?;
            outputs.push(is_within.select(&new_hidden, 0)?);
            (hidden, cell) = (is_within.select(new_hidden, hidden)?, is_within.select(new_cell, cell)?);
        }
        if course != Course::Forward {
            outputs.reverse();
        }
        if let Some(lengths) = &lengths {
            // An empty sequence ends in zeros, not in its first state.
            (hidden, cell) = (lengths.select(hidden, 0)?, lengths.select(cell, 0)?);
        }
        Ok([NDArray::stack(&outputs.iter().collect::<Vec<_>>(), 0)?, hidden, cell])
    }

    fn step(&self, sums: &NDArray, cell: &NDArray, peepholes: Option<&NDArray>) -> Result<[NDArray; 2]> {
        let sums = sums.split(4, 1)?;
        let gate = |sum: usize, peephole: usize, cell: &NDArray| match peepholes {
            Some(peepholes) => self.gate.of(&cell.try_mul(peepholes.row(peephole)?)?.try_add(&sums[sum])?),
            None => self.gate.of(&sums[sum]),
        };
        let added = gate(0, 0, cell)?.try_mul(self.candidate.of(&sums[2])?)?;
        let mut cell = gate(1, 1, cell)?.try_mul(cell)?.try_add(added)?;
        if self.clip != 0.0 {
            cell = cell.clip(-self.clip, self.clip)?;
        }
        Ok([gate(3, 2, &cell)?.try_mul(self.output.of(&cell)?)?, cell])
    }
}
