//! How a graph runs.

use nd_array::Check;

/// A graph's settings, which its file keeps.
#[doc(alias = "ExecutorConfiguration", alias = "FlatConfiguration")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Configuration {
    /// Whether runs are planned.
    pub execution: Execution,
    /// The values that stop a run, with an error that names the node. Nothing is fused while there are any.
    #[doc(alias = "profilingMode")]
    pub check: Option<Check>,
    /// Which values [`Graph::execute`](crate::Graph::execute) gives.
    pub returned: Returned,
    /// Whether [`Graph::execute`](crate::Graph::execute) times each step.
    #[doc(alias = "gatherTimings")]
    pub timings: bool,
    /// How often one loop may run its body before the run fails: ten million at first.
    pub iteration_limit: usize,
}

/// How a graph's nodes are run.
#[doc(alias = "ExecutionMode")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Execution {
    /// By a plan that is made once for each set of input shapes, with nodes fused.
    #[default]
    Automatic,
    /// One by one, in order, as they were written.
    Sequential,
}

/// Which of a graph's values are returned by name.
#[doc(alias = "OutputMode")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Returned {
    /// The graph's outputs.
    #[default]
    #[doc(alias = "EXPLICIT", alias = "OPTIMIZED")]
    Outputs,
    /// The results that no node uses.
    #[doc(alias = "IMPLICIT")]
    Leaves,
    /// Both of those.
    #[doc(alias = "EXPLICIT_AND_IMPLICIT")]
    OutputsAndLeaves,
    /// Every value, with the inputs, variables and constants.
    #[doc(alias = "VARIABLE_SPACE")]
    All,
}

impl Default for Configuration {
    fn default() -> Self {
        Self {
            execution: Execution::default(),
            check: None,
            returned: Returned::default(),
            timings: false,
            iteration_limit: 10_000_000,
        }
    }
}
