//! N-dimensional arrays with run-time dtypes and strided views, and the numerics around them.
//!
//! ```
//! use nd4j::{NDArray, array, keep, s};
//!
//! let mut x = array![[1.0, 2.0], [3.0, 5.0], [4.0, 9.0]];
//! x.slice_mut(s![.., 1])?.try_mul_assign(2.0)?;
//! let z = (&x - x.mean(keep(0))?) / x.std(keep(0), 1)?;
//! let correlation = z.t().matmul(&z)? / 2;
//! assert!(correlation.all_close(x.corrcoef(0)?, 1e-12, 0.0)?);
//! # Ok::<(), nd4j::Error>(())
//! ```
//!
//! Start at [`NDArray`]: most ops are its methods. They follow NumPy 2 and return [`Result`]. Searching these
//! pages for a name from NumPy or ND4J finds its counterpart.

#[cfg(not(any(feature = "cpu", feature = "cuda")))]
compile_error!("nd4j needs an executor: turn on its feature `cpu` or `cuda`");

// The whole API is named here, so that no plumbing of the layers comes along.
pub use nd_array::{
    Axes, Binary, Bins, Buffer, ByteOrder, Check, Complex, Condition, DType, Destination, Device, Element,
    Ellipsis, Error, ErrorKind, FromElement, Grid, Histogram, IntList, Integer, IntoAxes, IntoShape, Iter,
    Kind, MAX_RANK, Metric, NDArray, Nested, NewAxis, Number, Operand, Order, Padding, QuantileMethod,
    Result, Scalar, Side, SliceItem, StorageId, Tads, TadsMut, TopK, Unary, Unique, View, ViewMut, array,
    bf16, checked, device, f16, fft, keep, nn, random, s,
};
pub use nd_buffer::{Workspace, pool};
pub use nd_io::compress;
pub use nd_linalg::{blas, linalg, sparse};
pub use nd_ops::profile;

pub mod graph {
    //! Graphs: ordinary array code, traced once and then fused, differentiated, trained and saved.
    //!
    //! ```
    //! use nd4j::{array, graph::Graph};
    //!
    //! let (x, y) = (array![1.0, 2.0], array![3.0, 4.0]);
    //! let graph = Graph::trace([&x, &y], |[x, y]| (x * y + 1.0).sum(..))?;
    //! assert_eq!(graph.run([&y, &y])?[0].item::<f64>()?, 27.0);
    //! # Ok::<(), nd4j::Error>(())
    //! ```

    pub use nd_graph::{
        Argument, Arrays, Builder, Configuration, Execution, Graph, InputSpec, Results, Returned, Scope,
        Timing, cond, train, while_loop,
    };
}

pub mod io {
    //! Reading and writing arrays.
    //!
    //! [`load`] and [`save`] handle one array, [`load_all`] and [`save_all`] named sets. They find the
    //! [`Format`] themselves; its methods of the same names skip that, and also take readers and writers.
    //!
    //! ```
    //! use nd4j::{array, io};
    //!
    //! let mut bytes = Vec::new();
    //! io::Format::Npy.write(&mut bytes, array![[1.0, 2.0], [3.0, 4.0]])?;
    //! assert_eq!(io::read(bytes.as_slice())?.shape(), [2, 2]);
    //! # Ok::<(), nd4j::Error>(())
    //! ```

    pub use nd_io::{
        CsvOptions, CsvTable, DecimalMark, Format, NamedArrays, load, load_all, load_named, map, map_all,
        read, read_all, save, save_all,
    };
}
