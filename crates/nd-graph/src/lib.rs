//! Tracing, fusion, gradients, training and graph files. Programs use them as `nd4j::graph`.

mod arrays;
mod builder;
mod capture;
mod configuration;
mod context;
mod control;
mod definition;
mod display;
mod flat;
mod free;
mod gradient;
mod graph;
mod interpret;
mod lower;
#[doc(hidden)]
pub mod nd4j;
mod operation;
mod placement;
mod plan;
mod program;
mod results;
mod run;
pub mod train;
mod view;

pub use arrays::Arrays;
pub use builder::{Builder, Scope};
pub use configuration::{Configuration, Execution, Returned};
pub use control::{cond, while_loop};
pub use gradient::Argument;
pub use graph::{Graph, InputSpec};
pub use results::{Results, Timing};
