//! `DataSet.save` and `MultiDataSet.save`: a few streams, one after another. Metadata at the end is in Java's
//! own serialisation, and is not read.

use std::io::Write;

use nd_array::{NDArray, array};
use nd_buffer::{DType, Result, bail, ensure};

use super::record::size;
use super::stream;
use crate::format::{Entries, Probe};
use crate::named::Collector;
use crate::sink::Sink;
use crate::source::Source;

/// The arrays in the order of a file, with the bit that says that a `DataSet` has each.
const ROLES: [(&str, u8); 4] = [("features", 1), ("labels", 2), ("features_mask", 8), ("labels_mask", 16)];
const LABELS_ARE_FEATURES: u8 = 4;
const MOST_ARRAYS: usize = 1 << 16;

pub(crate) fn is_dataset(probe: &Probe) -> bool {
    matches!(&probe.head[..], [1..64, rest @ ..] if stream::starts(rest))
}

pub(crate) fn is_multi_dataset(probe: &Probe) -> bool {
    let are_counts = |counts: &[u8]| counts.chunks(4).all(|count| count[..2] == [0, 0]);
    probe.head.split_at_checked(16).is_some_and(|(counts, rest)| are_counts(counts) && stream::starts(rest))
}

fn read_named(source: &mut Source, name: &str) -> Result<NDArray> {
    stream::read(source).map_err(|error| error.at(format_args!("array {name:?}")))
}

pub(crate) fn read(source: &mut Source, collector: &mut Collector) -> Result<()> {
    let [flags] = source.field("the flags")?;
    ensure!(flags < 64, Format, "{flags:#x} are not the flags of a DataSet");
    for (name, _) in ROLES.into_iter().filter(|(_, bit)| flags & bit != 0) {
        let array = read_named(source, name)?;
        collector.offer(name, || array.try_clone())?;
        if name == ROLES[0].0 && flags & (LABELS_ARE_FEATURES | ROLES[1].1) == LABELS_ARE_FEATURES {
            collector.offer(ROLES[1].0, || Ok(array))?;
        }
    }
    Ok(())
}

pub(crate) fn write(sink: &mut Sink, entries: &Entries) -> Result<()> {
    let roles = sort_by_role(entries, |rest| rest.is_empty().then_some(0))?;
    sink.write_all(&[roles
        .iter()
        .zip(ROLES)
        .filter(|(arrays, _)| !arrays.is_empty())
        .map(|(_, (_, bit))| bit)
        .sum()])?;
    roles.iter().flatten().flatten().try_for_each(|array| stream::write(sink, array))
}

pub(crate) fn read_multi(source: &mut Source, collector: &mut Collector) -> Result<()> {
    let counts: [u8; 16] = source.field("the numbers of arrays")?;
    for ((role, _), count) in ROLES.into_iter().zip(counts.as_chunks().0) {
        for number in 0..size(i32::from_be_bytes(*count), "a number of arrays")? {
            let name = format!("{role}_{number}");
            let array = read_named(source, &name)?;
            let stands_for_no_mask = role.ends_with("mask")
                && array.dtype() == DType::F32
                && array.item::<f32>().is_ok_and(|value| value == -1.0);
            if !stands_for_no_mask {
                collector.offer(&name, || Ok(array))?;
            }
        }
    }
    Ok(())
}

pub(crate) fn write_multi(sink: &mut Sink, entries: &Entries) -> Result<()> {
    let number = |rest: &str| {
        if rest.is_empty() { Some(0) } else { rest.strip_prefix('_')?.parse().ok() }
    };
    let mut roles = sort_by_role(entries, number)?;
    for (data, masks) in [(0, 2), (1, 3)] {
        let count = roles[data].len();
        if let Some(gap) =
            (0..count.max(roles[masks].len())).find(|&at| roles[data].get(at).is_none_or(Option::is_none))
        {
            bail!(Value, "there is no array named \"{}_{gap}\"", ROLES[data].0);
        }
        if !roles[masks].is_empty() {
            roles[masks].resize(count, None);
        }
    }
    roles.iter().try_for_each(|arrays| sink.write_all(&(arrays.len() as i32).to_be_bytes()))?;
    let no_mask = array![-1_f32];
    roles.iter().flatten().try_for_each(|array| stream::write(sink, array.unwrap_or(&no_mask)))
}

/// The arrays of each role, at the places that `number` finds in the rest of their names. An array that is
/// alone and has no such name is the features.
fn sort_by_role<'a>(
    entries: &Entries<'a>,
    number: impl Fn(&str) -> Option<usize>,
) -> Result<[Vec<Option<&'a NDArray>>; 4]> {
    let mut roles: [Vec<_>; 4] = Default::default();
    for &(name, array) in entries {
        let place = ROLES
            .iter()
            .enumerate()
            .find_map(|(role, (start, _))| Some((role, number(name.strip_prefix(start)?)?)));
        let Some((role, number)) = place.or((entries.len() == 1).then_some((0, 0))) else {
            bail!(
                Value,
                "{name:?} is not a name in a data set: they are {}",
                ROLES.map(|role| role.0).join(", ")
            );
        };
        ensure!(number < MOST_ARRAYS, Value, "{name:?} is past the limit of {MOST_ARRAYS} arrays in a role");
        let arrays = &mut roles[role];
        arrays.resize(arrays.len().max(number + 1), None);
        ensure!(
            arrays[number].replace(array).is_none(),
            Value,
            "{name:?} names an array that is there already"
        );
    }
    Ok(roles)
}
