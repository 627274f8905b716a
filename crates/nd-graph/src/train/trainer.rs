//! A graph with the state of its training.

use std::fmt;
use std::sync::Arc;

use nd_array::{NDArray, trace};
use nd_buffer::{Result, ensure};

use super::Optimizer;
use super::fit::Position;
use crate::definition::Spec;
use crate::graph::no_such;
use crate::program::Program;
use crate::{Argument, Graph};

/// Changes a graph's variables to lower its first output, the loss.
///
/// Each step draws other random values, which depend only on its number: running the graph between steps does
/// not change the training.
#[doc(alias = "TrainingConfig")]
#[derive(Clone)]
pub struct Trainer {
    pub(super) graph: Graph,
    /// The graph's program with a gradient for each trained variable.
    gradients: Arc<Program>,
    pub(super) optimizer: Optimizer,
    /// The position of each trained variable, and the optimiser's arrays for it.
    pub(super) trained: Vec<(usize, Vec<NDArray>)>,
    /// The position of a variable, and of the output that is its next value.
    assigned: Vec<(usize, usize)>,
    pub(super) steps: u64,
    pub(super) position: Position,
}

impl Trainer {
    /// A trainer of all the variables that are not integers, `bool` or strings.
    pub fn new(graph: Graph, optimizer: impl Into<Optimizer>) -> Result<Self> {
        let inexact = graph.variables().filter(|(_, value)| value.dtype().is_inexact());
        let names: Vec<_> = inexact.map(|(name, _)| name.to_owned()).collect();
        Self::of_variables(graph, optimizer, names)
    }

    /// A trainer of only the named variables, which must be real floats.
    pub fn of_variables(
        graph: Graph,
        optimizer: impl Into<Optimizer>,
        variables: impl IntoIterator<Item = impl Argument>,
    ) -> Result<Self> {
        let wanted = graph.positions_of(variables)?;
        Self::of_arguments(graph, optimizer.into().checked()?, wanted)
    }

    fn of_arguments(graph: Graph, optimizer: Optimizer, wanted: Vec<usize>) -> Result<Self> {
        ensure!(!wanted.is_empty(), Value, "there is no variable to train");
        let (inputs, variables): (Vec<_>, Vec<_>) = (graph.inputs().collect(), graph.variables().collect());
        let mut trained = Vec::new();
        for &argument in &wanted {
            ensure!(
                argument >= inputs.len(),
                Value,
                "{:?} is an input, and only variables are trained",
                inputs[argument]
            );
            let (name, value) = variables[argument - inputs.len()];
            ensure!(
                value.dtype().is_float(),
                DType,
                "{name:?} is {}: only real floats are trained",
                value.dtype()
            );
            let moment = |_| value.on_own_device(|| NDArray::zeros(value.shape(), value.dtype().working()));
            let moments = (0..optimizer.moments()).map(moment);
            trained.push((argument - inputs.len(), moments.collect::<Result<_>>()?));
        }
        let gradients = graph.differentiate(wanted)?.program;
        Ok(Self {
            graph,
            gradients,
            optimizer,
            trained,
            assigned: Vec::new(),
            steps: 0,
            position: Position::default(),
        })
    }

    /// Has each step set a variable to one of the graph's outputs, as running statistics need. That variable is
    /// then not trained.
    pub fn assigning(mut self, variable: &str, output: &str) -> Result<Self> {
        let position = self.graph.position_of_variable(variable)?;
        let source = self.graph.outputs().position(|name| name == output);
        let source = source.ok_or_else(|| no_such("output", output, self.graph.outputs()))?;
        ensure!(
            self.assigned.iter().all(|&(other, _)| other != position),
            Value,
            "{variable:?} is assigned twice"
        );
        self.assigned.push((position, source));
        self.trained.retain(|&(other, _)| other != position);
        let wanted = self.trained.iter().map(|(variable, _)| self.graph.inputs().len() + variable).collect();
        self.gradients = self.graph.differentiate(wanted)?.program;
        Ok(self)
    }

    /// Runs the graph on one batch and updates the variables in place. Gives the outputs from before the update.
    pub fn step<'a>(&mut self, inputs: impl AsRef<[&'a NDArray]>) -> Result<Vec<NDArray>> {
        self.step_on(inputs.as_ref())
    }

    fn step_on(&mut self, inputs: &[&NDArray]) -> Result<Vec<NDArray>> {
        ensure!(
            !trace::is_open() && !trace::any_traced(inputs),
            Unsupported,
            "a training step cannot be traced"
        );
        *self.graph.runs.get_mut() = self.steps;
        let mut outputs = self.graph.with_context(&self.gradients, inputs, None, Program::run)?;
        let gradients = outputs.split_off(self.graph.outputs().len());
        for &(variable, output) in &self.assigned {
            let (own, given) = (Spec::of(&self.graph.variables[variable]), Spec::of(&outputs[output]));
            let name = &self.graph.definition().outputs[output].0;
            ensure!(own == given, Shape, "output {name:?} is {given}, but its variable is {own}");
        }
        self.steps += 1;
        for ((variable, moments), gradient) in self.trained.iter_mut().zip(gradients) {
            let variable = &mut self.graph.variables[*variable];
            // A variable of rank 0 may stay on the CPU while the graph runs on a GPU.
            let gradient = gradient.to_device(variable.device())?;
            self.optimizer.update(self.steps, variable, moments, &gradient)?;
        }
        for &(variable, output) in &self.assigned {
            self.graph.variables[variable] = outputs[output].try_clone()?;
        }
        Ok(outputs)
    }

    /// Each trained variable, followed by the optimiser's arrays for it. With [`set_state`](Self::set_state), this
    /// lets several trainers be averaged.
    #[doc(hidden)]
    pub fn state(&self) -> Vec<Vec<NDArray>> {
        let of = |(variable, moments): &(usize, Vec<NDArray>)| {
            [&self.graph.variables[*variable..=*variable], moments].concat()
        };
        self.trained.iter().map(of).collect()
    }

    /// Takes on a [`state`](Self::state) and a number of [`steps`](Self::steps). After an error nothing has changed.
    #[doc(hidden)]
    pub fn set_state(&mut self, state: &[Vec<impl AsRef<NDArray>>], steps: u64) -> Result<()> {
        let given =
            |arrays: &Vec<_>| arrays.iter().map(|array| NDArray::try_clone(AsRef::as_ref(array))).collect();
        let state = state.iter().map(given).collect::<Result<Vec<Vec<NDArray>>>>()?;
        let specs = |state: &[Vec<NDArray>]| -> Vec<Vec<String>> {
            state
                .iter()
                .map(|arrays| arrays.iter().map(|array| Spec::of(array).to_string()).collect())
                .collect()
        };
        let (own, given) = (specs(&self.state()), specs(&state));
        ensure!(own == given, Shape, "the state must be {own:?}, not {given:?}");
        for ((variable, moments), mut arrays) in self.trained.iter_mut().zip(state) {
            *moments = arrays.split_off(1);
            self.graph.variables[*variable] = arrays.remove(0);
        }
        self.steps = steps;
        Ok(())
    }

    /// The graph, with the variables as they are now.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The graph, once training is over.
    pub fn into_graph(self) -> Graph {
        self.graph
    }

    /// The optimiser, with its present learning rate.
    pub fn optimizer(&self) -> Optimizer {
        self.optimizer
    }

    /// Sets the learning rate of the steps from now on.
    pub fn set_learning_rate(&mut self, learning_rate: f64) -> Result<()> {
        self.optimizer = self.optimizer.with_learning_rate(learning_rate).checked()?;
        Ok(())
    }

    /// How many steps have been taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }
}

impl fmt::Debug for Trainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer")
            .field("optimizer", &self.optimizer)
            .field("steps", &self.steps)
            .finish_non_exhaustive()
    }
}
