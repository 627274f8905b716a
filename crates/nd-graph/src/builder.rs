//! Making graphs from closures.

use std::collections::{HashMap, HashSet};
use std::ops::Index;

use nd_array::NDArray;
use nd_array::trace::catching;
use nd_buffer::{Result, ensure};
use nd_shape::{Integer, resolve_axis};

use crate::capture::capture;
use crate::definition::{Definition, FreeAxis, Length, Source, Spec};
use crate::graph::no_such;
use crate::{Arrays, Graph, free};

impl Graph {
    /// The graph of what `body` does to arrays with the shapes and dtypes of `examples`.
    ///
    /// The closure is called once, on arrays that have no elements: reading one is an error. Other arrays that it
    /// uses become constants. The inputs are named `input_0` and so on, and the outputs `output_0`.
    pub fn trace<const N: usize, R: Arrays>(
        examples: [&NDArray; N],
        body: impl FnOnce([&NDArray; N]) -> Result<R>,
    ) -> Result<Self> {
        let body = |symbols: &[&NDArray]| body(std::array::from_fn(|position| symbols[position]));
        let capture = capture(&examples.map(Spec::of), false, |symbols| body(symbols).map(R::into_vec))?;
        let mut definition = capture.closed()?;
        name_values(&mut definition, Vec::new())?;
        Self::new(definition, Vec::new())
    }

    /// The way to a graph with names, variables and free axes.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

/// Declares a graph's arrays, and then traces it.
///
/// ```
/// # use {nd_array::array, nd_graph::Graph};
/// let graph = Graph::builder()
///     .input("x", array![[0.0, 0.0]])
///     .free_axis("batch", [("x", 0)])
///     .variable("w", array![1.0, 10.0])
///     .outputs(["y"])
///     .trace(|arrays| arrays["x"].matmul(&arrays["w"]))?;
/// let results = graph.execute([("x", &array![[1.0, 2.0], [3.0, 4.0]])])?;
/// assert_eq!(results["y"], array![21.0, 43.0]);
/// # Ok::<(), nd_array::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    inputs: Vec<(String, Spec)>,
    variables: Vec<(String, NDArray)>,
    constants: Vec<(String, NDArray)>,
    free_axes: Vec<(String, Vec<(String, i64)>)>,
    outputs: Option<Vec<String>>,
}

/// The traced arrays of a graph that is being built. Indexing by a name that was not declared panics.
#[derive(Debug)]
pub struct Scope<'a>(HashMap<&'a str, &'a NDArray>);

impl Builder {
    /// An input with the shape and dtype of `example`.
    #[doc(alias = "placeHolder")]
    pub fn input(mut self, name: impl Into<String>, example: impl AsRef<NDArray>) -> Self {
        self.inputs.push((name.into(), Spec::of(example.as_ref())));
        self
    }

    /// A trainable variable and its first value.
    #[doc(alias = "var")]
    pub fn variable(mut self, name: impl Into<String>, value: impl AsRef<NDArray>) -> Self {
        self.variables.push((name.into(), value.as_ref().clone()));
        self
    }

    /// A constant with a name.
    pub fn constant(mut self, name: impl Into<String>, value: impl AsRef<NDArray>) -> Self {
        self.constants.push((name.into(), value.as_ref().clone()));
        self
    }

    /// Lets these axes of these inputs have any length, which is the same for all of them.
    ///
    /// The closure is then called several times, with different lengths, and must do the same each time. It may
    /// compute shapes and numbers from a length by sums, products and quotients, but must not branch on it.
    pub fn free_axis<'a>(
        mut self,
        name: impl Into<String>,
        axes: impl IntoIterator<Item = (&'a str, impl Integer)>,
    ) -> Self {
        let axes = axes.into_iter().map(|(input, axis)| (input.to_owned(), axis.to_i64())).collect();
        self.free_axes.push((name.into(), axes));
        self
    }

    /// Names the arrays that the closure returns.
    pub fn outputs(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.outputs = Some(names.into_iter().map(|name| name.as_ref().to_owned()).collect());
        self
    }

    /// The graph of what `body` does to the declared arrays. See [`Graph::trace`].
    pub fn trace<R: Arrays>(self, mut body: impl FnMut(&Scope) -> Result<R>) -> Result<Graph> {
        self.build(&mut |scope| body(scope).map(R::into_vec))
    }

    fn build(self, body: &mut dyn FnMut(&Scope) -> Result<Vec<NDArray>>) -> Result<Graph> {
        let stored = || self.variables.iter().chain(&self.constants);
        let names: Vec<&str> =
            self.inputs.iter().map(|(name, _)| &**name).chain(stored().map(|s| &*s.0)).collect();
        for (name, value) in stored() {
            ensure!(!value.is_traced(), Value, "a traced array cannot be the value of {name:?}");
        }
        let (shapes, free_axes) = self.declared_shapes()?;

        let mut trace_at = |lengths: &[usize]| {
            let resolve = |(length, &example): (&Length, &usize)| match *length {
                Length::Free(axis) => lengths[axis],
                _ => example,
            };
            let inputs = self.inputs.iter().zip(&shapes).map(|((_, example), shape)| Spec {
                shape: shape.iter().zip(&example.shape).map(resolve).collect(),
                dtype: example.dtype,
            });
            let specs: Vec<_> = inputs.chain(stored().map(|(_, value)| Spec::of(value))).collect();
            let call =
                |symbols: &[&NDArray]| body(&Scope(names.iter().copied().zip(symbols.to_vec()).collect()));
            catching(|| capture(&specs, !lengths.is_empty(), call))?.closed()
        };
        let mut definition =
            if free_axes.is_empty() { trace_at(&[])? } else { free::trace(&free_axes, &mut trace_at)? };
        definition.free_axes = free_axes;

        let named = definition.arguments().zip(names.iter().map(|&name| name.to_owned())).collect();
        let mut rest = definition.inputs.split_off(self.inputs.len()).into_iter().map(|input| input.value);
        definition.inputs.iter_mut().zip(shapes).for_each(|(input, shape)| input.shape = Some(shape));
        definition.variables = rest.by_ref().take(self.variables.len()).collect();
        definition.variables.iter().for_each(|&id| definition.values[id].source = Source::Variable);
        for (id, (_, value)) in rest.zip(self.constants) {
            definition.values[id].source = Source::Constant(value);
        }
        if let Some(outputs) = self.outputs {
            let (given, returned) = (outputs.len(), definition.outputs.len());
            ensure!(
                given == returned,
                Value,
                "{given} outputs are named, but the closure returns {returned}"
            );
            definition.outputs.iter_mut().zip(outputs).for_each(|(output, name)| output.0 = name);
        }
        name_values(&mut definition, named)?;
        Graph::new(definition, self.variables.into_iter().map(|(_, value)| value).collect())
    }

    fn declared_shapes(&self) -> Result<(Vec<Vec<Length>>, Vec<FreeAxis>)> {
        let fixed = |(_, spec): &(String, Spec)| spec.shape.iter().copied().map(Length::Fixed).collect();
        let mut shapes: Vec<Vec<Length>> = self.inputs.iter().map(fixed).collect();
        let mut free_axes: Vec<FreeAxis> = Vec::new();
        for (name, axes) in &self.free_axes {
            ensure!(
                free_axes.iter().all(|axis| axis.name != *name),
                Value,
                "two free axes are named {name:?}"
            );
            ensure!(!axes.is_empty(), Value, "free axis {name:?} is an axis of no input");
            let mut example = None;
            for (input, axis) in axes {
                let names = || self.inputs.iter().map(|(name, _)| name.as_str());
                let position =
                    names().position(|own| own == input).ok_or_else(|| no_such("input", input, names()))?;
                let axis = resolve_axis(*axis, shapes[position].len()).map_err(|error| error.at(input))?;
                let old = std::mem::replace(&mut shapes[position][axis], Length::Free(free_axes.len()));
                ensure!(
                    matches!(old, Length::Fixed(_)),
                    Value,
                    "axis {axis} of input {input:?} is freed twice"
                );
                example.get_or_insert(self.inputs[position].1.shape[axis]);
            }
            free_axes.push(FreeAxis { name: name.clone(), example: example.unwrap_or(1) });
        }
        Ok((shapes, free_axes))
    }
}

/// Gives the declared values their names, and each result that is an output the name of that.
pub(crate) fn name_values(definition: &mut Definition, mut names: Vec<(usize, String)>) -> Result<()> {
    let mut owners = HashMap::new();
    for (id, name) in &names {
        ensure!(owners.insert(name.as_str(), *id).is_none(), Value, "two arrays are named {name:?}");
    }
    let (mut seen, mut renamed, mut results) = (HashSet::new(), HashSet::new(), Vec::new());
    for (name, id) in &definition.outputs {
        let is_free = seen.insert(name) && owners.get(name.as_str()).is_none_or(|owner| owner == id);
        ensure!(is_free, Value, "two arrays are named {name:?}");
        if matches!(definition.values[*id].source, Source::Node) && renamed.insert(id) {
            results.push((*id, name.clone()));
        }
    }
    names.append(&mut results);
    definition.rename(names);
    Ok(())
}

impl Scope<'_> {
    /// The input, variable or constant of this name.
    pub fn get(&self, name: &str) -> Result<&NDArray> {
        self.0.get(name).copied().ok_or_else(|| {
            let mut known: Vec<_> = self.0.keys().copied().collect();
            known.sort_unstable();
            no_such("input, variable or constant", name, known.into_iter())
        })
    }
}

impl Index<&str> for Scope<'_> {
    type Output = NDArray;

    #[track_caller]
    fn index(&self, name: &str) -> &NDArray {
        match self.get(name) {
            Ok(array) => array,
            Err(error) => panic!("{error}"),
        }
    }
}
