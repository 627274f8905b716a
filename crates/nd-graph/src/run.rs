//! Running a graph on given inputs.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use nd_array::{Destination, NDArray, checked};
use nd_buffer::{Result, ensure, error};

use crate::context::Context;
use crate::definition::{Definition, Length, Source};
use crate::display::declared;
use crate::graph::no_such;
use crate::program::Program;
use crate::{Execution, Graph, Results, Returned, Timing};

impl Graph {
    /// The outputs for these inputs, which must have the shapes and dtypes that the graph was made for. It runs on
    /// their device.
    ///
    /// The first run makes the draws that the traced code would have made, and each later one draws anew. Within
    /// a trace, a run adds this graph's nodes to that one, with the variables as constants.
    pub fn run<'a>(&self, inputs: impl AsRef<[&'a NDArray]>) -> Result<Vec<NDArray>> {
        self.with_context(&self.program, inputs.as_ref(), None, Program::run)
    }

    /// [`run`](Self::run), with each output written to a place of its shape and dtype. If the graph ends in one
    /// elementwise chain, as a stencil does, that writes there directly.
    ///
    /// ```
    /// # use {nd_array::{array, s}, nd_graph::Graph};
    /// let (u, mut next) = (array![0.0, 4.0, 8.0, 0.0], array![0.0, 0.0, 0.0, 0.0]);
    /// let smooth = Graph::trace([&u], |[u]| Ok((u.slice(s![..-2])? + u.slice(s![2..])?) / 2.0))?;
    /// smooth.run_into([&u], [next.slice_mut(s![1..-1])?])?;
    /// assert_eq!(next, array![0.0, 4.0, 2.0, 0.0]);
    /// # Ok::<(), nd_array::Error>(())
    /// ```
    pub fn run_into<'a>(
        &self,
        inputs: impl AsRef<[&'a NDArray]>,
        outputs: impl IntoIterator<Item = impl Destination>,
    ) -> Result<()> {
        let mut outputs: Vec<_> = outputs.into_iter().collect();
        let mut targets = outputs.iter_mut().map(Destination::writer).collect::<Result<Vec<_>>>()?;
        self.with_context(&self.program, inputs.as_ref(), None, |program, arguments, context| {
            program.run_into(arguments, &mut targets, context)
        })
    }

    /// Runs the graph on named inputs, and gives what its [configuration](crate::Configuration) asks for. An
    /// input with a stored value may be left out.
    #[doc(alias = "output", alias = "executeGraph")]
    pub fn execute<'a>(&self, inputs: impl AsRef<[(&'a str, &'a NDArray)]>) -> Result<Results> {
        let inputs = self.in_order(inputs.as_ref())?;
        let (program, timings) = (self.returning()?, Mutex::default());
        let run = |program: &Program, arguments: &[&NDArray], context: Context| match &program.dataflow {
            // Of the values that were not asked for by name, those on a branch not taken are left out.
            Some(dataflow) if self.configuration.returned != Returned::Outputs => {
                dataflow.run(&program.definition, arguments, context)
            }
            _ => Ok(program.run(arguments, context)?.into_iter().map(Some).collect()),
        };
        let arrays =
            self.with_context(program, &inputs, self.configuration.timings.then_some(&timings), run)?;
        let names = program.definition.outputs.iter().map(|(name, _)| name.clone());
        let timings = timings.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Results {
            arrays: names.zip(arrays).filter_map(|(name, array)| Some((name, array?))).collect(),
            timings,
        })
    }

    pub(crate) fn with_context<R>(
        &self,
        program: &Arc<Program>,
        inputs: &[&NDArray],
        timings: Option<&Mutex<Vec<Timing>>>,
        run: impl FnOnce(&Program, &[&NDArray], Context) -> Result<R>,
    ) -> Result<R> {
        let lengths = check_inputs(self.definition(), inputs)?;
        let configuration = &self.configuration;
        let context = Context {
            lengths: &lengths,
            stream: self.runs.fetch_add(1, Relaxed),
            iteration_limit: configuration.iteration_limit,
            is_sequential: configuration.execution == Execution::Sequential || configuration.check.is_some(),
            timings,
        };
        let arguments: Vec<_> = inputs.iter().copied().chain(&self.variables).collect();
        program.beside(&arguments, |program, arguments| match configuration.check {
            Some(check) => checked(check, || run(program, arguments, context)),
            None => run(program, arguments, context),
        })
    }

    fn in_order<'a>(&'a self, named: &[(&str, &'a NDArray)]) -> Result<Vec<&'a NDArray>> {
        let known: HashSet<_> = self.inputs().collect();
        let mut given = HashMap::new();
        for &(name, array) in named {
            if !known.contains(name) {
                return Err(no_such("input", name, self.inputs()));
            }
            ensure!(given.insert(name, array).is_none(), Value, "input {name:?} is given twice");
        }
        let inputs = self.inputs().zip(&self.definition().inputs);
        let found: Vec<_> = inputs
            .map(|(name, input)| given.get(name).copied().or(input.default.as_ref()).ok_or(name))
            .collect();
        let missing: Vec<_> = found.iter().filter_map(|input| input.err()).collect();
        ensure!(missing.is_empty(), Value, "the inputs {missing:?} are missing");
        Ok(found.into_iter().flatten().collect())
    }

    fn returning(&self) -> Result<&Arc<Program>> {
        let returned = self.configuration.returned;
        let cached = match returned {
            Returned::Outputs => return Ok(&self.program),
            Returned::Leaves => &self.returning[0],
            Returned::OutputsAndLeaves => &self.returning[1],
            Returned::All => &self.returning[2],
        };
        if let Some(program) = cached.get() {
            return Ok(program);
        }
        let program = Program::new(with_outputs(self.definition(), returned))?;
        Ok(cached.get_or_init(|| program))
    }
}

fn with_outputs(definition: &Definition, returned: Returned) -> Definition {
    let mut is_used = vec![false; definition.values.len()];
    definition.nodes.iter().flat_map(|node| &node.inputs).for_each(|&input| is_used[input] = true);
    let declared = if returned == Returned::Leaves { &[][..] } else { &definition.outputs };
    let names: HashSet<_> = declared.iter().map(|(name, _)| name).collect();
    let others = (definition.values.iter().enumerate())
        .filter(|&(id, value)| {
            returned == Returned::All || (!is_used[id] && matches!(value.source, Source::Node))
        })
        .filter(|(_, value)| !names.contains(&value.name))
        .map(|(id, value)| (value.name.clone(), id));
    Definition { outputs: declared.iter().cloned().chain(others).collect(), ..definition.clone() }
}

/// Gives the length of each free axis.
pub(crate) fn check_inputs(definition: &Definition, arrays: &[&NDArray]) -> Result<Vec<usize>> {
    let name_of = |id: usize| definition.values[id].name.as_str();
    ensure!(
        arrays.len() == definition.inputs.len(),
        Value,
        "the graph takes the inputs {:?}, but was given {}",
        definition.inputs.iter().map(|input| name_of(input.value)).collect::<Vec<_>>(),
        arrays.len()
    );
    let mut bound: Vec<Option<(usize, &str)>> = vec![None; definition.free_axes.len()];
    for (input, array) in definition.inputs.iter().zip(arrays) {
        let (name, dtype, shape) = (name_of(input.value), array.dtype(), array.shape());
        let misfit =
            || format!("input {name:?} must be {}, not {dtype}{shape:?}", declared(definition, input));
        ensure!(input.dtype.is_none_or(|own| own == dtype), DType, "{}", misfit());
        let Some(lengths) = &input.shape else { continue };
        ensure!(lengths.len() == shape.len(), Shape, "{}", misfit());
        for (&length, &len) in lengths.iter().zip(shape) {
            match length {
                Length::Fixed(own) => ensure!(own == len, Shape, "{}", misfit()),
                Length::Free(axis) => {
                    let (first, owner) = *bound[axis].get_or_insert((len, name));
                    let axis = &definition.free_axes[axis].name;
                    if first != len {
                        return Err(error!(
                            Shape,
                            "{axis:?} is {first} in input {owner:?}, but {len} in {name:?}"
                        ));
                    }
                }
                Length::Suggested(_) | Length::Any => {}
            }
        }
    }
    let axes = bound.into_iter().zip(&definition.free_axes);
    Ok(axes.map(|(bound, axis)| bound.map_or(axis.example, |(len, _)| len)).collect())
}
