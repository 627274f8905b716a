//! Tracing, running and differentiating graphs.

use std::path::PathBuf;

use nd4j::graph::Graph;
use nd4j::{Error, ErrorKind, NDArray};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::array::{In, Out, elements, outs, run_long};
use crate::dtype::Type;
use crate::error::Fallible;

/// A graph never changes: what would change it gives another.
#[pyclass(name = "Graph", module = "nd4j._native", frozen)]
pub struct Handle(pub Graph);

type Named<'py> = Vec<(String, In<'py>)>;
type Lengths = Vec<Option<usize>>;

#[pymethods]
impl Handle {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> Fallible<Self> {
        Ok(Self(run_long(py, || Graph::from_bytes(bytes))?))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run_long(py, || self.0.to_bytes())?))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Fallible<Self> {
        Ok(Self(run_long(py, || Graph::load(path))?))
    }

    fn save(&self, py: Python, path: PathBuf) -> Fallible<()> {
        Ok(run_long(py, || self.0.save(path))?)
    }

    /// `body` gets a symbol for each input and then each variable, and gives a list of arrays.
    #[staticmethod]
    fn trace(
        body: &Bound<PyAny>,
        inputs: Named,
        variables: Named,
        free_axes: Vec<(String, Vec<(String, i64)>)>,
        outputs: Option<Vec<String>>,
    ) -> Fallible<Self> {
        let mut builder = Graph::builder();
        for (name, example) in &inputs {
            builder = builder.input(name, &**example);
        }
        for (name, value) in &variables {
            builder = builder.variable(name, &**value);
        }
        for (name, axes) in &free_axes {
            builder = builder.free_axis(name, axes.iter().map(|(input, axis)| (input.as_str(), *axis)));
        }
        if let Some(names) = outputs {
            builder = builder.outputs(names);
        }
        let mut raised = None;
        let graph = builder.trace(|scope| {
            let symbols = inputs.iter().chain(&variables).map(|(name, _)| scope.get(name)?.try_clone());
            let results = body.call1((outs(symbols.collect::<nd4j::Result<Vec<_>>>()?),));
            raised = None;
            match results.and_then(|results| results.extract::<Vec<In>>()) {
                Ok(results) => {
                    results.iter().map(|result| result.try_clone()).collect::<nd4j::Result<Vec<_>>>()
                }
                Err(exception) => {
                    let error = Error::new(ErrorKind::Value, exception.to_string());
                    raised = Some(exception);
                    Err(error)
                }
            }
        });
        match (graph, raised) {
            (Err(_), Some(exception)) => Err(exception.into()),
            (graph, _) => Ok(Self(graph?)),
        }
    }

    fn run(&self, py: Python, inputs: Named) -> Fallible<Vec<(String, Out)>> {
        let inputs: Vec<_> = inputs.iter().map(|(name, array)| (name.as_str(), &**array)).collect();
        let results = run_long(py, || self.0.execute(inputs))?;
        let results: Vec<(String, NDArray)> =
            results.iter().map(|(name, array)| (name.to_owned(), array.clone())).collect();
        Ok(results.into_iter().map(|(name, array)| (name, Out(array))).collect())
    }

    fn call(&self, py: Python, inputs: Vec<In>) -> Fallible<Vec<Out>> {
        let inputs = elements(&inputs);
        Ok(outs(run_long(py, || self.0.run(inputs))?))
    }

    fn grad(&self, names: Vec<String>) -> Fallible<Self> {
        Ok(Self(self.0.grad(names)?))
    }

    fn select(&self, names: Vec<String>) -> Fallible<Self> {
        Ok(Self(self.0.select(names)?))
    }

    fn with_variables(&self, values: Named) -> Fallible<Self> {
        let mut graph = self.0.clone();
        values.iter().try_for_each(|(name, value)| graph.set_variable(name, &**value))?;
        Ok(Self(graph))
    }

    fn inputs(&self) -> Vec<&str> {
        self.0.inputs().collect()
    }

    fn outputs(&self) -> Vec<&str> {
        self.0.outputs().collect()
    }

    fn variables(&self) -> Vec<(&str, Out)> {
        self.0.variables().map(|(name, value)| (name, Out(value.clone()))).collect()
    }

    /// The dtype of each input that states one, and its shape if it states that, with `None` for a length that may vary.
    fn input_specs(&self) -> Vec<(Option<Type>, Option<Lengths>)> {
        self.0.input_specs().map(|spec| (spec.dtype.map(Type), spec.shape)).collect()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

crate::register!(; Handle);
