//! Sets of named arrays.

use std::collections::HashSet;
use std::ops::Index;
use std::{iter, vec};

use nd_array::NDArray;
use nd_buffer::{Result, bail, ensure, error};

/// The name of an array that was given none, as in `numpy.savez`.
pub(crate) const UNNAMED: &str = "arr_0";

/// Arrays with distinct names, in the order of their file. Indexing by a name that is not there panics.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedArrays {
    names: Vec<String>,
    arrays: Vec<NDArray>,
}

impl NamedArrays {
    /// The array of this name. The error lists the names that there are.
    pub fn get(&self, name: &str) -> Result<&NDArray> {
        Ok(&self.arrays[position(&self.names, name)?])
    }

    /// Takes the array of this name out of the set.
    pub fn remove(&mut self, name: &str) -> Result<NDArray> {
        let position = position(&self.names, name)?;
        self.names.remove(position);
        Ok(self.arrays.remove(position))
    }

    /// The names.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The number of arrays.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no arrays.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Each name with its array.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &NDArray)> {
        self.names().zip(&self.arrays)
    }

    /// For a set that was collected for one wanted array.
    pub(crate) fn onto_default_device(self) -> Result<Self> {
        let arrays = self.arrays.into_iter().map(NDArray::onto_default_device).collect::<Result<_>>()?;
        Ok(Self { arrays, ..self })
    }

    pub(crate) fn into_first(mut self) -> NDArray {
        self.arrays.swap_remove(0)
    }
}

impl Index<&str> for NamedArrays {
    type Output = NDArray;

    #[track_caller]
    fn index(&self, name: &str) -> &NDArray {
        match self.get(name) {
            Ok(array) => array,
            Err(error) => panic!("{error}"),
        }
    }
}

impl IntoIterator for NamedArrays {
    type Item = (String, NDArray);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(iter::zip(self.names, self.arrays)).into_iter()
    }
}

impl<'a> IntoIterator for &'a NamedArrays {
    type Item = (&'a str, &'a NDArray);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.iter()).into_iter()
    }
}

fn position(names: &[String], name: &str) -> Result<usize> {
    let found = names.iter().position(|other| other == name);
    found.ok_or_else(|| error!(Value, "no array is named {name:?}; the names are {}", listed(names)))
}

/// The first few names, for a message.
pub(crate) fn listed(names: &[String]) -> String {
    match names.split_at_checked(20) {
        Some((first, rest @ [_, ..])) => format!("{first:?} and {} more", rest.len()),
        _ => format!("{names:?}"),
    }
}

/// Which of a file's arrays the caller asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    All,
    /// The file must hold exactly one.
    Only,
    Named(&'a str),
}

/// Takes the arrays that a reader finds.
pub(crate) struct Collector<'a> {
    wanted: Wanted<'a>,
    offered: Vec<String>,
    distinct: HashSet<String>,
    kept: NamedArrays,
}

impl<'a> Collector<'a> {
    pub fn new(wanted: Wanted<'a>) -> Self {
        Self { wanted, offered: Vec::new(), distinct: HashSet::new(), kept: NamedArrays::default() }
    }

    /// Calls `read` only if the array is wanted. A reader that cannot skip an array reads it beforehand.
    pub fn offer(&mut self, name: &str, read: impl FnOnce() -> Result<NDArray>) -> Result<()> {
        ensure!(self.distinct.insert(name.into()), Format, "two arrays are named {name:?}");
        let is_wanted = match self.wanted {
            Wanted::All => true,
            Wanted::Only => self.offered.is_empty(),
            Wanted::Named(wanted) => name == wanted,
        };
        self.offered.push(name.into());
        if is_wanted {
            self.kept.arrays.push(read()?);
            self.kept.names.push(name.into());
        }
        Ok(())
    }

    pub fn finish(self) -> Result<NamedArrays> {
        match (self.wanted, self.offered.len()) {
            (Wanted::Named(name), _) => drop(position(&self.offered, name)?),
            (Wanted::Only, 0) => bail!(Value, "it holds no array"),
            (Wanted::Only, count @ 2..) => {
                bail!(Value, "it holds {count} arrays, {}: use load_all or load_named", listed(&self.offered))
            }
            _ => {}
        }
        Ok(self.kept)
    }
}
