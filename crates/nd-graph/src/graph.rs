//! The graph that users hold.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use nd_array::NDArray;
use nd_buffer::{DType, Error, Result, ensure, error};

use crate::definition::{Definition, Length, Source, Spec};
use crate::operation::Operation;
use crate::program::Program;
use crate::{Configuration, Returned};

/// Array code that was traced or loaded, with the values of its variables.
///
/// Any number of threads may run one graph at once. A clone is cheap, and has variables of its own.
#[doc(alias = "SameDiff", alias = "jit")]
pub struct Graph {
    pub(crate) program: Arc<Program>,
    /// One for each of the definition's variables.
    pub(crate) variables: Vec<NDArray>,
    pub(crate) configuration: Configuration,
    /// The random stream of the next run.
    pub(crate) runs: AtomicU64,
    /// The program for another choice of what is returned.
    pub(crate) returning: [OnceLock<Arc<Program>>; 3],
}

/// What an input of a graph takes. A file from ND4J may leave either part open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputSpec {
    /// The dtype, if the graph states one.
    pub dtype: Option<DType>,
    /// The shape, if the graph states one. A length that may vary is `None`.
    pub shape: Option<Vec<Option<usize>>>,
}

impl Graph {
    pub(crate) fn new(definition: Definition, variables: Vec<NDArray>) -> Result<Self> {
        Ok(Self {
            program: Program::new(definition)?,
            variables,
            configuration: Configuration::default(),
            runs: AtomicU64::new(0),
            returning: Default::default(),
        })
    }

    /// Another graph with this one's configuration and random stream.
    pub(crate) fn derive(&self, definition: Definition, variables: Vec<NDArray>) -> Result<Self> {
        let runs = self.runs.load(Relaxed).into();
        Ok(Self { configuration: self.configuration.clone(), runs, ..Self::new(definition, variables)? })
    }

    pub(crate) fn definition(&self) -> &Definition {
        &self.program.definition
    }

    /// The names of the inputs, in the order that [`run`](Self::run) takes them.
    #[doc(alias = "placeholders")]
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        let definition = self.definition();
        definition.inputs.iter().map(|input| definition.values[input.value].name.as_str())
    }

    /// What each input takes, in the order of [`inputs`](Self::inputs).
    pub fn input_specs(&self) -> impl ExactSizeIterator<Item = InputSpec> {
        let fixed = |length: &Length| if let Length::Fixed(len) = length { Some(*len) } else { None };
        (self.definition().inputs.iter()).map(move |input| InputSpec {
            dtype: input.dtype,
            shape: input.shape.as_ref().map(|shape| shape.iter().map(fixed).collect()),
        })
    }

    /// The names of the outputs, in the order that [`run`](Self::run) gives them.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.definition().outputs.iter().map(|(name, _)| name.as_str())
    }

    /// The trainable variables, with their names.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = (&str, &NDArray)> {
        let definition = self.definition();
        definition.variables.iter().map(|&id| definition.values[id].name.as_str()).zip(&self.variables)
    }

    /// The constants, with their names.
    pub fn constants(&self) -> impl Iterator<Item = (&str, &NDArray)> {
        self.definition().values.iter().filter_map(|value| match &value.source {
            Source::Constant(array) => Some((value.name.as_str(), array)),
            _ => None,
        })
    }

    /// The value of a variable.
    #[doc(alias = "getArr")]
    pub fn variable(&self, name: &str) -> Result<&NDArray> {
        Ok(&self.variables[self.position_of_variable(name)?])
    }

    /// Gives a variable another value, of the same shape and dtype.
    #[doc(alias = "associateArrayWithVariable")]
    pub fn set_variable(&mut self, name: &str, value: impl AsRef<NDArray>) -> Result<()> {
        let (position, value) = (self.position_of_variable(name)?, value.as_ref());
        let (own, given) = (Spec::of(&self.variables[position]), Spec::of(value));
        ensure!(!value.is_traced(), Value, "a traced array cannot be the value of variable {name:?}");
        ensure!(own.dtype == given.dtype, DType, "variable {name:?} is {own}, not {given}");
        ensure!(own.shape == given.shape, Shape, "variable {name:?} is {own}, not {given}");
        self.variables[position] = value.try_clone()?;
        Ok(())
    }

    pub(crate) fn position_of_variable(&self, name: &str) -> Result<usize> {
        let names = || self.variables().map(|(name, _)| name);
        names().position(|own| own == name).ok_or_else(|| no_such("variable", name, names()))
    }

    /// How the graph runs.
    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    /// The configuration, to change it.
    pub fn configuration_mut(&mut self) -> &mut Configuration {
        &mut self.configuration
    }

    /// The graph whose outputs are the values of these names. It has only the nodes, inputs and variables that
    /// they need.
    pub fn select(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let whole = self.definition();
        let values = whole.values.iter().enumerate().map(|(id, value)| (value.name.as_str(), id));
        let ids: HashMap<_, _> =
            values.chain(whole.outputs.iter().map(|(name, id)| (&**name, *id))).collect();
        let find = |name: &str| match ids.get(name) {
            Some(&id) => Ok((name.to_owned(), id)),
            None => Err(no_such("output", name, self.outputs())),
        };
        let outputs = names.into_iter().map(|name| find(name.as_ref())).collect::<Result<_>>()?;

        let mut part = Definition { outputs, ..whole.clone() };
        let mut kept = part.needed();
        keep_an_input_for_each_length(&part, &mut kept);
        let variables = whole.variables.iter().zip(&self.variables).filter(|(id, _)| kept[**id]);
        let variables = variables.map(|(_, array)| array.clone()).collect();
        part.keep(&kept);
        let mut graph = self.derive(part, variables)?;
        graph.configuration.returned = Returned::Outputs;
        Ok(graph)
    }
}

/// A node may need a free length, though it needs the elements of no input that has it.
fn keep_an_input_for_each_length(definition: &Definition, kept: &mut [bool]) {
    fn uses(operation: &Operation, axis: usize) -> bool {
        let within =
            |program: &Arc<Program>| program.definition.nodes.iter().any(|n| uses(&n.operation, axis));
        matches!(operation, Operation::Sized(resizable) if resizable.uses(axis))
            || operation.programs().into_iter().any(within)
    }
    for axis in 0..definition.free_axes.len() {
        let with_axis = (definition.inputs.iter())
            .filter(|input| input.shape.iter().flatten().any(|&length| length == Length::Free(axis)))
            .map(|input| input.value);
        let mut nodes =
            definition.nodes.iter().filter(|node| node.outputs.iter().any(|&output| kept[output]));
        if !with_axis.clone().any(|input| kept[input]) && nodes.any(|node| uses(&node.operation, axis)) {
            with_axis.take(1).for_each(|input| kept[input] = true);
        }
    }
}

impl Clone for Graph {
    fn clone(&self) -> Self {
        Self {
            program: self.program.clone(),
            variables: self.variables.clone(),
            configuration: self.configuration.clone(),
            runs: self.runs.load(Relaxed).into(),
            returning: self.returning.clone(),
        }
    }
}

/// The error for a name that is not one of `known`.
pub(crate) fn no_such<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    const MOST_LISTED: usize = 20;
    let mut known: Vec<_> = known.take(MOST_LISTED + 1).collect();
    let more = if known.len() > MOST_LISTED { " and more" } else { "" };
    known.truncate(MOST_LISTED);
    error!(Value, "there is no {what} {name:?}: there are {known:?}{more}")
}
