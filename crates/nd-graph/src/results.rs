//! What a run by name gives.

use std::ops::Index;
use std::time::Duration;
use std::vec;

use nd_array::NDArray;
use nd_buffer::Result;

use crate::graph::no_such;

/// Named arrays, and the time that each step took. Indexing by a name that is not there panics.
#[doc(alias = "FlatResult")]
#[derive(Clone, Debug)]
pub struct Results {
    pub(crate) arrays: Vec<(String, NDArray)>,
    pub(crate) timings: Vec<Timing>,
}

/// The time of one step of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The step's first result.
    pub name: String,
    /// How long it took.
    pub duration: Duration,
}

impl Results {
    /// The array of this name.
    pub fn get(&self, name: &str) -> Result<&NDArray> {
        let found = self.iter().find(|&(own, _)| own == name).map(|(_, array)| array);
        found.ok_or_else(|| no_such("result", name, self.iter().map(|(name, _)| name)))
    }

    /// The names and arrays.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &NDArray)> {
        self.arrays.iter().map(|(name, array)| (name.as_str(), array))
    }

    /// The steps in the order that they ran. There are none unless the configuration asks for timings.
    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }
}

impl Index<&str> for Results {
    type Output = NDArray;

    #[track_caller]
    fn index(&self, name: &str) -> &NDArray {
        match self.get(name) {
            Ok(array) => array,
            Err(error) => panic!("{error}"),
        }
    }
}

impl IntoIterator for Results {
    type Item = (String, NDArray);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.arrays.into_iter()
    }
}

impl<'a> IntoIterator for &'a Results {
    type Item = (&'a str, &'a NDArray);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.iter()).into_iter()
    }
}
