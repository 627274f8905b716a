//! The state of training as an npz file, whose checksums show any damage.

use std::collections::HashMap;
use std::path::Path;

use nd_array::{DType, Device, NDArray, array, device};
use nd_buffer::{Result, ensure, error};
use nd_io::Format;

use super::fit::Position;
use super::{Optimizer, Trainer};
use crate::definition::Spec;

/// The array that marks a checkpoint, and holds the version of its format.
const MARK: &str = "nd4j_checkpoint";
const VERSION: u64 = 1;

/// npz has no `bf16`, and `f32` holds each exactly.
fn stored_dtype(dtype: DType) -> DType {
    if dtype == DType::BF16 { DType::F32 } else { dtype }
}

fn variable_key(name: &str) -> String {
    format!("variable/{name}")
}

fn moment_key(number: usize, name: &str) -> String {
    format!("moment_{number}/{name}")
}

impl Trainer {
    /// Saves the variables, the optimiser with its state, and how far training has come, as npz whatever the
    /// extension. If that fails, an old file stays as it was.
    #[doc(alias = "checkpoint")]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let entries = device::with_default(Device::Cpu, || self.entries())?;
        nd_array::file::replace(path.as_ref(), |file| {
            Format::Npz.write_all(&mut *file, entries)?;
            // The old checkpoint must not give way to one that a power cut would lose.
            if file.metadata()?.is_file() { Ok(file.sync_all()?) } else { Ok(()) }
        })
    }

    fn entries(&self) -> Result<Vec<(String, NDArray)>> {
        let Position { epoch, used, loss, samples, seed } = self.position;
        let counts = array![
            self.steps,
            epoch,
            used as u64,
            samples as u64,
            u64::from(seed.is_some()),
            seed.unwrap_or(0)
        ];
        let settings: Vec<_> = self.optimizer.settings().iter().map(|setting| setting.1).collect();
        let mut entries = vec![
            (MARK.to_owned(), NDArray::scalar(VERSION)?),
            ("position".into(), counts),
            ("epoch_loss".into(), NDArray::scalar(loss)?),
            ("optimizer".into(), NDArray::from_strings([self.optimizer.name()], ())?),
            ("settings".into(), NDArray::from_slice(&settings, settings.len())?),
        ];
        let variables: Vec<_> = self.graph.variables().collect();
        for (name, value) in &variables {
            entries.push((variable_key(name), value.cast(stored_dtype(value.dtype()))?));
        }
        for (variable, moments) in &self.trained {
            let entry = |(number, moment): (usize, &NDArray)| {
                (moment_key(number, variables[*variable].0), moment.clone())
            };
            entries.extend(moments.iter().enumerate().map(entry));
        }
        Ok(entries)
    }

    /// Goes back to what [`save`](Self::save) wrote, for a trainer of the same graph and variables. The saved
    /// optimiser takes the place of this one's. After an error nothing has changed.
    ///
    /// On the same machine and version, training then goes on to the same bits as if it had never stopped.
    #[doc(alias = "resume")]
    pub fn restore(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let entries = device::with_default(Device::Cpu, || nd_io::load_all(path))?;
        let entries = Entries(entries.into_iter().collect());
        *self = self.restored(entries).map_err(|error| error.at(path.display()))?;
        Ok(())
    }

    fn restored(&self, mut entries: Entries) -> Result<Self> {
        ensure!(entries.0.contains_key(MARK), Format, "it is not a checkpoint: it has no array {MARK:?}");
        let version: u64 = entries.take(MARK, &[], DType::U64)?.item()?;
        ensure!(
            version == VERSION,
            Format,
            "the checkpoint has version {version}, and only {VERSION} is known"
        );

        let mut trainer = self.clone();
        let counts = entries.take("position", &[6], DType::U64)?.to_vec::<u64>()?;
        let [steps, epoch, used, samples, has_seed, seed] = std::array::from_fn(|position| counts[position]);
        let is_sound = steps < u64::MAX / 2 && used <= samples && usize::try_from(samples).is_ok();
        ensure!(is_sound, Format, "the position {counts:?} cannot be reached");
        let (loss, seed) =
            (entries.take("epoch_loss", &[], DType::F64)?.item()?, (has_seed != 0).then_some(seed));
        trainer.position = Position { epoch, used: used as usize, loss, samples: samples as usize, seed };
        trainer.steps = steps;
        *trainer.graph.runs.get_mut() = steps;

        let name = entries.take("optimizer", &[], DType::Utf8)?;
        trainer.optimizer =
            Optimizer::from_settings(name.get_str(())?, &entries.take_any("settings")?.to_vec()?)?;
        let variables: Vec<_> = self.graph.variables().collect();
        for ((name, old), new) in variables.iter().zip(&mut trainer.graph.variables) {
            let stored = entries.take(&variable_key(name), old.shape(), stored_dtype(old.dtype()))?;
            *new = stored.cast(old.dtype())?.to_device(old.device())?;
        }
        for (variable, moments) in &mut trainer.trained {
            let (name, value) = variables[*variable];
            let moment = |number| {
                entries
                    .take(&moment_key(number, name), value.shape(), value.dtype().working())?
                    .to_device(value.device())
            };
            *moments = (0..trainer.optimizer.moments()).map(moment).collect::<Result<_>>()?;
        }
        match entries.0.keys().min() {
            Some(extra) => {
                Err(error!(Value, "the checkpoint has {extra:?}, and this trainer has no such array"))
            }
            None => Ok(trainer),
        }
    }
}

/// The arrays of a file that are yet to be used.
struct Entries(HashMap<String, NDArray>);

impl Entries {
    fn take_any(&mut self, key: &str) -> Result<NDArray> {
        self.0.remove(key).ok_or_else(|| error!(Value, "the checkpoint has no array {key:?}"))
    }

    fn take(&mut self, key: &str, shape: &[usize], dtype: DType) -> Result<NDArray> {
        let (array, needed) = (self.take_any(key)?, Spec { shape: shape.into(), dtype });
        ensure!(
            needed.describes(&array),
            Value,
            "{key:?} is {} in the checkpoint, but must be {needed}",
            Spec::of(&array)
        );
        Ok(array)
    }
}
