//! Tensor lists, which their ops change in place.

use std::collections::BTreeMap;

use nd_array::NDArray;
use nd_buffer::{DType, Result, bail, ensure, error};

use crate::nd4j::arguments::{integers, length};
use crate::nd4j::ops::shape::pieces;

/// A list takes memory for each element, however small. This bounds what one op can add.
const MOST_ADDED: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::nd4j) enum ListOp {
    Create,
    Size,
    Read,
    Gather,
    Concat,
    Write,
    Scatter,
    Split,
}

/// It grows as it is written, and has only the elements that were.
pub(super) struct List {
    len: usize,
    elements: BTreeMap<usize, NDArray>,
}

impl List {
    pub fn new(len: Option<&NDArray>) -> Result<Self> {
        Ok(Self { len: len.map_or(Ok(0), |len| length(len.item()?))?, elements: BTreeMap::new() })
    }

    /// `inputs` are those after the list. An op that writes gives nothing.
    pub fn apply(
        &mut self,
        op: ListOp,
        inputs: &[&NDArray],
        declared: Option<DType>,
    ) -> Result<Option<NDArray>> {
        match op {
            ListOp::Create => bail!(Value, "the list exists already"),
            ListOp::Size => return NDArray::scalar(self.len)?.cast(declared.unwrap_or(DType::I32)).map(Some),
            ListOp::Read => return self.read(inputs[0].item()?)?.try_clone().map(Some),
            ListOp::Gather => return self.gather(&integers(inputs[0])?, declared).map(Some),
            ListOp::Concat => {
                return NDArray::concat(&self.elements.values().collect::<Vec<_>>(), 0).map(Some);
            }
            ListOp::Write => self.write(length(inputs[0].item()?)?, inputs[1].try_clone()?),
            ListOp::Scatter => self.scatter(integers(inputs[0])?, inputs[1])?,
            ListOp::Split => {
                ensure!(inputs[0].rank() > 0, Shape, "a scalar cannot be split");
                let lengths = integers(inputs[1])?.into_iter().map(length).collect::<Result<Vec<_>>>()?;
                let parts = pieces(inputs[0], 0, lengths.into_iter())?;
                parts.into_iter().enumerate().for_each(|(index, part)| self.write(index, part));
            }
        }
        Ok(None)
    }

    fn read(&self, index: i64) -> Result<&NDArray> {
        let found = self.elements.get(&length(index)?);
        found.ok_or_else(|| error!(Index, "element {index} of a list of {} was not written", self.len))
    }

    fn write(&mut self, index: usize, element: NDArray) {
        self.len = self.len.max(index + 1);
        self.elements.insert(index, element);
    }

    /// A lone -1 stands for all the elements.
    fn gather(&self, indices: &[i64], declared: Option<DType>) -> Result<NDArray> {
        let elements: Vec<_> = match indices {
            [-1] => self.elements.values().collect(),
            _ => indices.iter().map(|&index| self.read(index)).collect::<Result<_>>()?,
        };
        if elements.is_empty() {
            NDArray::zeros(0, declared.unwrap_or(DType::F32))
        } else {
            NDArray::stack(&elements, 0)
        }
    }

    /// A lone -1 puts each row at its own index.
    fn scatter(&mut self, indices: Vec<i64>, rows: &NDArray) -> Result<()> {
        let &[count, ..] = rows.shape() else { bail!(Shape, "a scalar has no rows") };
        ensure!(count <= MOST_ADDED, Shape, "{count} rows are over the limit of {MOST_ADDED}");
        let indices = if indices == [-1] { (0..count as i64).collect() } else { indices };
        ensure!(indices.len() == count, Shape, "{count} rows have {} indices", indices.len());
        for (row, index) in indices.into_iter().enumerate() {
            self.write(length(index)?, rows.slice_at(row, 0)?.try_clone()?);
        }
        Ok(())
    }
}
