//! File formats and compression. Programs use them as `nd4j::io` and `nd4j::compress`.
//!
//! A format is a row in `table.rs` and a module that reads from a `Source` and writes to a `Sink`.

mod archive;
mod arrow;
pub mod compress;
mod csv;
mod format;
mod front;
mod growing;
mod named;
mod nd4j;
mod npy;
mod npz;
#[doc(hidden)]
pub mod progress;
mod safetensors;
mod sink;
mod source;
mod table;

pub use csv::{CsvOptions, CsvTable, DecimalMark};
pub use front::{load, load_all, load_named, map, map_all, read, read_all, save, save_all};
pub use named::NamedArrays;
#[doc(hidden)]
pub use nd4j::flat_graph;
pub use table::Format;
