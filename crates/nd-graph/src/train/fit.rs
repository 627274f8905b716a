//! The loop over epochs and minibatches.

use std::ops::ControlFlow;

use nd_array::random::Generator;
use nd_buffer::{Result, ensure};

use super::{Batches, DataSet, Trainer};
use crate::run::check_inputs;

/// How [`Trainer::fit`] goes through a data set.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Schedule {
    epochs: u64,
    batch_size: usize,
    seed: u64,
    shuffles: bool,
    drops_short_batch: bool,
}

impl Schedule {
    /// Passes over the data, each in another order, in batches of which the last may be short.
    pub fn new(epochs: u64, batch_size: usize) -> Self {
        Self { epochs, batch_size, seed: 0, shuffles: true, drops_short_batch: false }
    }

    /// The seed of the orders, which is 0 at first.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether each epoch has an order of its own, as at first, or takes the samples as they come.
    pub fn shuffle(self, shuffles: bool) -> Self {
        Self { shuffles, ..self }
    }

    /// Whether to leave out the samples that do not fill a last batch, as a graph with no free axis needs.
    #[doc(alias = "drop_last")]
    pub fn whole_batches(self, only_whole: bool) -> Self {
        Self { drops_short_batch: only_whole, ..self }
    }

    /// `None` keeps the samples in order.
    fn order_seed(&self) -> Option<u64> {
        self.shuffles.then_some(self.seed)
    }

    fn batches<'a>(&self, data: &'a DataSet, epoch: u64) -> Result<Batches<'a>> {
        let Some(seed) = self.order_seed() else { return data.batches(self.batch_size) };
        data.shuffled_batches(
            self.batch_size,
            Generator::new(seed).set_position(epoch.wrapping_mul(data.len() as u64)),
        )
    }

    /// How many batches can still be taken from `left` samples.
    fn count(&self, left: usize) -> usize {
        if self.drops_short_batch { left / self.batch_size } else { left.div_ceil(self.batch_size) }
    }
}

/// What [`Trainer::fit`] reports after each step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The epoch of the step, counted from 0.
    pub epoch: u64,
    /// How many of the epoch's batches are done, with this one.
    pub batch: usize,
    /// How many batches the epoch has.
    pub batches: usize,
    /// The loss of this batch, before its step.
    pub loss: f64,
    /// The mean of the epoch's losses so far, each weighted by its number of samples.
    pub mean_loss: f64,
}

/// How far `fit` has come.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub epoch: u64,
    /// How many of the epoch's samples have been used.
    pub used: usize,
    /// The sum of each loss times its number of samples.
    pub loss: f64,
    /// What the epoch's order was made from, once it has begun.
    pub samples: usize,
    pub seed: Option<u64>,
}

type Callback<'a> = &'a mut dyn FnMut(&mut Trainer, &Progress) -> Result<ControlFlow<()>>;

impl Trainer {
    /// Takes steps until the schedule's number of [`epochs`](Self::epochs) are done, counting those of earlier
    /// calls. The graph is given each batch's inputs and then its outputs.
    ///
    /// `report` is called after each step, and may evaluate, save or change the learning rate. If it breaks or
    /// fails, this returns, and a later call goes on from the next batch. A loss that is NaN is an error, unless
    /// `report` breaks or restores an earlier step.
    pub fn fit(
        &mut self,
        data: &DataSet,
        schedule: &Schedule,
        mut report: impl FnMut(&mut Trainer, &Progress) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.check_batches(data, schedule).map_err(|error| error.at("fit"))?;
        self.fit_checked(data, schedule, &mut report)
    }

    /// How many epochs [`fit`](Self::fit) has finished.
    pub fn epochs(&self) -> u64 {
        self.position.epoch
    }

    /// Refuses now what would otherwise fail at the end of an epoch.
    fn check_batches(&self, data: &DataSet, schedule: &Schedule) -> Result<()> {
        let (batches, len, size) = (data.batches(schedule.batch_size)?, data.len(), schedule.batch_size);
        ensure!(schedule.count(len) > 0, Value, "{len} samples do not make a batch of {size}");
        let check = |first| check_inputs(self.graph.definition(), &batches.starting_at(first)?.arrays());
        check(0)?;
        let hint = "the last batch is short, which needs a free axis or whole_batches";
        check((schedule.count(len) - 1) * size).map(drop).map_err(|error| error.at(hint))
    }

    fn fit_checked(&mut self, data: &DataSet, schedule: &Schedule, report: Callback) -> Result<()> {
        let (samples, seed) = (data.len(), schedule.order_seed());
        let mut order = (self.position.epoch, schedule.batches(data, self.position.epoch)?);
        // The position is read anew each time, since the callback may have restored another.
        while self.position.epoch < schedule.epochs {
            let Position { epoch, used, loss: earlier, .. } = self.position;
            ensure!(
                used == 0 || (self.position.samples, self.position.seed) == (samples, seed),
                Value,
                "epoch {epoch} began with {} samples and the seed {:?}, so it cannot go on with {samples} and {seed:?}",
                self.position.samples,
                self.position.seed
            );
            let next_epoch = Position { epoch: epoch + 1, ..Position::default() };
            if schedule.count(samples - used) == 0 {
                self.position = next_epoch;
                continue;
            }
            if order.0 != epoch {
                order = (epoch, schedule.batches(data, epoch)?);
            }
            let batch = order.1.starting_at(used)?;
            let loss: f64 = self.step(batch.arrays())?[0].item()?;
            let (used, total) = (used + batch.len(), earlier + loss * batch.len() as f64);
            let (done, left) = (used.div_ceil(schedule.batch_size), schedule.count(samples - used));
            self.position =
                if left == 0 { next_epoch } else { Position { epoch, used, loss: total, samples, seed } };
            let progress =
                Progress { epoch, batch: done, batches: done + left, loss, mean_loss: total / used as f64 };
            let steps = self.steps;
            if report(self, &progress)?.is_break() {
                break;
            }
            ensure!(
                !loss.is_nan() || self.steps != steps,
                NonFinite,
                "fit: the loss of batch {done} in epoch {epoch} is NaN: lower the learning rate, or look for NaN in the data"
            );
        }
        Ok(())
    }
}
