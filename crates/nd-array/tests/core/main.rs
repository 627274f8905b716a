//! The array types and their core methods, as a user sees them.

mod callers;
mod errors;
mod extreme_shapes;
mod hard_cases;
mod large;
mod model;
mod numpy;
mod shortcuts;
mod strings;
mod values;
mod writes;
