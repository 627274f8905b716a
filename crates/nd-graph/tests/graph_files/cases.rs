//! Graphs that hold every op, and inputs for them.

use std::sync::LazyLock;

use nd_array::dispatch::{dispatch, dispatch_all};
use nd_array::nn::{self, BatchNorm, Conv, LayerNorm, Pool, Reduction::Mean};
use nd_array::random::{Generator, Replacement};
use nd_array::{Metric::*, *};
use nd_graph::{Graph, Results, cond, while_loop};
use nd_linalg::linalg::{Diagonal, Triangle};
use nd_linalg::{blas, linalg};
use nd_ops::index::IndexOp;
use nd_ops::order::OrderOp;

pub struct Case {
    pub name: String,
    pub graph: Graph,
    pub inputs: Vec<NDArray>,
    /// Whether ND4J must run it.
    pub is_portable: bool,
}

impl Case {
    pub fn run(&self, graph: &Graph) -> Vec<NDArray> {
        graph.clone().run(self.inputs.iter().collect::<Vec<_>>()).expect(&self.name)
    }

    /// The inputs and the outputs of `graph`, by name.
    pub fn recorded(&self, graph: &Graph) -> Results {
        let mut names: Vec<_> = graph.inputs().collect();
        names.extend(graph.outputs().filter(|&name| graph.inputs().all(|input| input != name)));
        graph.select(names).unwrap().execute(graph.inputs().zip(&self.inputs).collect::<Vec<_>>()).unwrap()
    }
}

type Method = fn(&NDArray) -> Result<NDArray>;
type Methods = &'static [(&'static str, Method)];

macro_rules! methods {
    ($x:ident => $($case:expr;)+) => { &[$((stringify!($case), |$x| $case)),+] };
}

/// The same values within a trace too.
pub fn normal(shape: &[usize]) -> NDArray {
    trace::paused(|| rng().normal(0.0, 1.0, shape, DType::F64)).unwrap()
}

fn rng() -> Generator {
    Generator::new(5)
}

fn rows(x: &NDArray) -> usize {
    x.shape()[0]
}

fn gram(x: &NDArray) -> Result<NDArray> {
    Ok(x.t().matmul(x)? + NDArray::eye(6, DType::F64)?)
}

fn cube(x: &NDArray) -> Result<NDArray> {
    x.reshape([2, 3, 4])
}

fn images(x: &NDArray) -> Result<NDArray> {
    x.reshape([1, 2, 3, 4])
}

fn whole(x: &NDArray) -> Result<NDArray> {
    (x * 9).cast(DType::I32)
}

fn holes(x: &NDArray) -> Result<NDArray> {
    x.greater(1)?.select(f64::NAN, x)
}

fn changed(x: &NDArray, change: impl Fn(&mut NDArray) -> Result<()>) -> Result<NDArray> {
    let mut y = x.clone();
    change(&mut y).map(|()| y)
}

fn first<const N: usize>(arrays: Result<[NDArray; N]>) -> Result<NDArray> {
    arrays.map(|arrays| arrays[0].clone())
}

fn collatz(x: &NDArray) -> Result<NDArray> {
    let step = |[steps, n]: [&NDArray; 2]| {
        Ok([steps + 1, cond((n % 2).equal(0)?, || n.floor_divide(2), || Ok(n * 3 + 1))?])
    };
    first(while_loop([&NDArray::scalar(0)?, &(x.argmax(..)? + 3)], |[_, n]| n.greater(1), step))
}

fn nested_loops(x: &NDArray) -> Result<NDArray> {
    let (zero, step) = (NDArray::scalar(0)?, x.exp()?);
    let outer = |[total, i]: [&NDArray; 2]| {
        let inner = |[total, j]: [&NDArray; 2]| Ok([total * 0.5 + &step * j + x, j + 1]);
        Ok([first(while_loop([total, &zero], |[_, j]| j.less(i), inner))?, i + 1])
    };
    first(while_loop([x, &zero], |[_, i]| i.less(4), outer))
}

fn shrunk(x: &NDArray) -> Result<NDArray> {
    first(while_loop([x], |[x]| x.norm2(keep(..))?.greater(1), |[x]| Ok([x.sin()? / rows(x) as f64])))
}

const PORTABLE: Methods = methods![x =>
    Ok(x.clone()); Ok(x + normal(&[6, 4]).t()); x.dup(Order::F); x.clip(-0.5, x.abs()?); x.greater(0)?.select(x, 2);
    x.sum(..)?.greater(0)?.select(x.max(..)?, 2); x.row(0)?.greater(0)?.select(x, x.sum(keep(1))?);
    holes(x)?.is_nan(); (1.0 / x.trunc()?).is_infinite(); holes(x)?.is_finite(); x.trunc()?.signbit();
    x.sum(0); x.sum(..); x.sum(keep(..)); x.sum(..)?.sum(..); x.prod(1); x.mean(keep(1)); x.var(.., 1); x.std(0, 0);
    x.min(0); x.max(1); x.argmax(1); x.argmin(keep(0)); x.argmax(..); images(x)?.argmin([1, 3]); x.trunc()?.argmax(1);
    whole(x)?.sum(1); whole(x)?.mean(0); whole(x)?.max(..); x.greater(0)?.sum(0); x.greater(1)?.any(1);
    x.trunc()?.all(0); x.trunc()?.count_nonzero(..); x.norm1(0); x.norm2(..); x.norm_max(1); x.norm_p(1, 3.0);
    (x * 500).logsumexp(1); x.logsumexp(keep(0)); holes(x)?.nansum(0); holes(x)?.nanprod(1);
    x.sum(keep(1))?.max(1); x.sum(keep(0))?.var(keep(0), 0); x.sum(keep(1))?.argmax(1); x.sum(keep(1))?.softmax(1);
    x.row(0)?.take(array![[1, 0], [2, 2]], 0); x.row(0)?.take(NDArray::scalar(2)?, 0); x.take(array![1], 1);
    x.sum(keep(0))?.take(array![[1, 0]], 1); x.sum(keep(1))?.matmul(x.sum(keep(0))?); x.sum(keep(0))?.cumsum(0);
    x.sum(keep(..))?.matmul(x.sum(keep(0))?); x.sum(keep(0))?.matmul(x.t()); x.sum(keep(..))?.reshape(1)?.matmul(array![2.0]);
    NDArray::stack(&[&x.sum(..)?, &x.max(..)?], 0); x.sum(keep(0))?.flip(..); x.sum(keep(0))?.pad_constant(&[(1, 0)], 3);
    Ok((x.t().exp()?.sin()?.cos()? * 2 + 1) * 3); x.sum(keep(..))?.tanh()?.pairwise_distances(x.max(keep(..))?, Manhattan, 1);
    cube(x)?.sum(keep(0)); cube(x)?.mean(keep(1)); cube(x)?.max(keep(2)); cube(x)?.min(keep([0, 2])); cube(x)?.sum(1);
    cube(x)?.var([0, 1], 1); cube(x)?.prod([1, 2]); cube(x)?.argmax(keep(1)); cube(x)?.argmin(keep([0, 2]));
    cube(x)?.softmax(1); cube(x)?.log_softmax(0); cube(x)?.cumsum(1); cube(x)?.flip([0, 2]); cube(x)?.permute([2, 0, 1]);
    cube(x)?.take(array![[2], [0]], 1); Ok(cube(x)?.top_k(2, 1)?.values); Ok(cube(x)? - x.slice(s![..1, ..3])?.t());
    cube(x)?.slice(s![1.., ..;2, 1..2])?.exp(); x.reshape([2, 1, 3, 1, 4])?.norm2(keep([1, 2]));
    Ok(nn::batch_norm_training(x.reshape([2, 2, 2, 3])?, normal(&[2]), normal(&[2]), None, &BatchNorm::new())?.output);
    x.cumsum(1); x.cumprod(0); whole(x)?.cumsum(0); x.diff(1, 2); x.softmax(0); x.softmax(1); (x * 500).log_softmax(1);
    x.distance(x.exp()?, CosineDistance, 1); x.distance(x.row(0)?, Manhattan, 1); x.vecdot(x, 0);
    x.pairwise_distances(x, Euclidean, 1); x.pairwise_distances(x.sin()?, Manhattan, 1);
    x.trunc()?.pairwise_distances(x.floor()?, Hamming, 1); x.abs()?.pairwise_distances(x.exp()?, Jaccard, 1);
    Ok(x.top_k(2, 1)?.values); Ok(x.top_k(3, 0)?.indices);
    x.t().reshape([3, 8]); x.slice(s![1..3, ..;2])?.exp(); x.slice(s![1..2, 2..3])?.exp(); x.row(-1)?.exp();
    x.row(1)?.slice(s![2..3])?.reshape(()); x.slice(s![..;-1, 1..;-2])?.exp(); x.flip(..); x.tile([2, 1]);
    x.sum(..)?.broadcast_to([2, 3]); x.sliding_windows(3, 1); x.greater(0)?.t().reshape(-1); x.repeat(2, 1);
    NDArray::concat(&[x, &x.exp()?], 1); NDArray::stack(&[x, x], 1); NDArray::concat(&[&whole(x)?, x], 0);
    x.roll(2, 1); x.pad_constant(&[(1, 0), (2, 1)], 7); x.pad(&[(1, 2)], Padding::Reflect);
    x.pad(&[(1, 2)], Padding::Edge); x.pad(&[(0, 7)], Padding::Symmetric); x.pad(&[(3, 0)], Padding::Wrap);
    x.tril(0); x.diag(1); x.row(1)?.diag(-1); x.trace(0, 0, 1); x.argmax(1)?.one_hot(6, DType::F32);
    x.take(array![3, -1, 0], 1); x.take(NDArray::scalar(2)?, 0); x.take(array![[1, 0], [2, 2]], 0);
    x.take_along_axis(x.argmax(keep(1))?, 1); x.gather(&[&array![0, 1], &array![5, -2]], [0, 1]);
    images(x)?.gather(&[&array![[0], [1]], &array![3, 1, 0]], [1, 3]);
    images(x)?.gather(&[&array![0, 1], &array![2, 2]], [1, 2]);
    changed(x, |y| y.put(array![0, 7, -1], 5)); changed(x, |y| y.scatter_add(&[&array![1, 1, 3]], x.row(0)?, 0));
    changed(x, |y| y.scatter(&[&array![2, 0, 2]], x.slice(s![.., 3..])?, 1));
    x.matmul(x.t()); x.row(0)?.matmul(x.t()); x.matmul(x.row(0)?); x.row(0)?.matmul(x.row(1)?);
    images(x)?.matmul(x); images(x)?.matmul(images(x)?.swap_axes(2, 3)?); images(x)?.matmul(x.column(0)?);
    images(x)?.matmul(x.reshape([3, 1, 4, 2])?); whole(x)?.matmul(whole(x)?.t()); x.kron(x);
    NDArray::einsum("ij,kj,kl->li", &[x, x, x]); x.row(0)?.outer(x.column(1)?); x.cov(0, 1);
    blas::dot(&x.row(0)?, &x.row(1)?); blas::nrm2(x.row(0)?); blas::asum(x.row(0)?); blas::iamax(x.row(0)?);
    linalg::solve(gram(x)?, x.t()); linalg::solve(gram(x)?, x.row(0)?); linalg::inv(gram(x)?);
    linalg::det(x.slice(s![.., ..4])?); linalg::det(x.reshape([6, 2, 2])?); linalg::det(x.slice(s![1.., ..3])?);
    linalg::cholesky(gram(x)?.tril(0)?); linalg::cholesky_with(gram(x)?, Triangle::Upper);
    linalg::solve_triangular(gram(x)?, Triangle::Lower, Diagonal::NonUnit, x.t());
    linalg::solve_triangular(gram(x)?, Triangle::Upper, Diagonal::NonUnit, x.t());
    nn::conv(images(x)?, normal(&[3, 2, 2, 2]), Some(&normal(&[3])), &Conv::new().same());
    nn::conv(images(x)?, normal(&[3, 4, 2, 2]), None, &Conv::new().channels_last(true).padding(1).stride([2, 1]));
    nn::conv(images(x)?, normal(&[4, 1, 2, 2]), None, &Conv::new().groups(2).dilation([1, 2]));
    nn::conv(x.reshape([2, 2, 6])?, normal(&[3, 2, 3]), None, &Conv::new().stride(2).padding(1));
    nn::conv(x.reshape([1, 2, 2, 2, 3])?, normal(&[3, 2, 1, 2, 2]), None, &Conv::new().padding(1));
    nn::conv(x.reshape([1, 2, 2, 2, 3])?, normal(&[2, 3, 2, 1, 2]), None, &Conv::new().channels_last(true));
    nn::conv_backward_input(images(x)?, normal(&[2, 3, 2, 2]), [1, 3, 5, 6], &Conv::new().stride(2).padding(1));
    nn::max_pool(images(x)?, &Pool::new([2, 2]).same()); nn::avg_pool(images(x)?, &Pool::new([1, 2]));
    nn::avg_pool(images(x)?, &Pool::new([2, 3]).padding(1).channels_last(true).count_padding(false));
    nn::avg_pool(x.reshape([2, 2, 6])?, &Pool::new(3).padding(1).count_padding(true));
    nn::max_pool(x.reshape([1, 2, 2, 2, 3])?, &Pool::new([2, 1, 2]).stride(1));
    nn::avg_pool(x.reshape([1, 2, 2, 2, 3])?, &Pool::new([2, 1, 2]).channels_last(true));
    nn::layer_norm(x, Some(&x.sum(0)?), None, &LayerNorm::new());
    nn::batch_norm(x, x.row(0)?, x.row(1)?, x.row(2)?, x.row(3)?.exp()?, &BatchNorm::new());
    Ok(nn::batch_norm_training(x, x.row(0)?, x.row(1)?, None, &BatchNorm::new())?.output);
    nn::cross_entropy(x, x.argmin(1)?, 1, Mean); nn::cross_entropy(x, x.abs()?, 0, Mean);
    nn::cross_entropy_backward(x.sum(..)?, x, x.argmin(1)?, 1, Mean); nn::softmax_backward(x, x.softmax(1)?, 1);
    nn::log_softmax_backward(x, x.log_softmax(0)?, 0); nn::dropout_backward(x, x.greater(0)?, 0.25);
    cond(x.sum(..)?.greater(-99)?, || x.exp(), || x.sin()); cond(x.sum(..)?.less(-99)?, || x.exp(), || Ok(x.clone()));
    cond(x.any(keep(..))?, || Ok(normal(&[2])), || Ok(array![1.0, 2.0]));
    cond(x.all(..)?, || cond(x.max(..)?.less(0)?, || x.exp(), || shrunk(&x.cos()?)), || x.sin());
    collatz(x); nested_loops(x); shrunk(x); shrunk(&(x / 99));
];

/// Each is run on other numbers of rows than it was traced for.
const FREE: Methods = methods![x =>
    x.matmul(normal(&[6, 2]))?.relu()?.mean(0); x.reshape([rows(x), 2, 3])?.swap_axes(0, 1)?.reshape(-1);
    Ok(x * (1.0 / (rows(x) as f64 + 1.0)) / (rows(x) as f64).sqrt()); Ok(x.argmax(1)? + rows(x).pow(2) as i64);
    x.pad_constant(&[(2, 0)], 1)?.slice(s![1..-1])?.exp(); x.row(-1)?.try_mul(x.slice(s![..;2])?); x.matmul(x.t())?.tril(0);
    NDArray::concat(&[x, &NDArray::ones([rows(x), 1], DType::F64)?], 1); x.leaky_relu(0.1); x.var(0, 1);
    x.column(0)?.try_add(NDArray::linspace(0.0, 1.0, rows(x) + 1)?.slice(s![1..])?); x.sliding_windows(3, 1);
    x.pad_constant(&[(rows(x), 1), (0, 0)], 2); x.take_along_axis(x.argmax(keep(1))?, 1); x.take(array![-1, 0], 0);
    nn::conv(x.reshape([rows(x), 1, 2, 3])?, normal(&[2, 1, 2, 2]), None, &Conv::new().same());
    nn::cross_entropy(x, x.argmin(1)?, 1, Mean); shrunk(x);
];

/// They are portable, but ND4J draws other values.
pub const DRAWS: Methods = methods![x =>
    Ok(rng().uniform(1.0, 4.0, [200, 100], DType::F64)? + x.sum(..)?);
    Ok(rng().normal(2.0, 0.5, [200, 100], DType::F32)? + x.sum(..)?);
    Ok(rng().log_normal(0.5, 0.25, [200, 100], DType::F64)? + x.sum(..)?);
    Ok(rng().exponential(0.5, [200, 100], DType::F64)? + x.sum(..)?);
    Ok(rng().bernoulli(0.75, [200, 100])? + x.sum(..)?);
];

const OWN: Methods = methods![x =>
    x.cummin(0); x.cummax(1); holes(x)?.nanmax(0); x.sort(1); x.argsort_descending(0); x.isin(x.row(0)?);
    Ok(x.bottom_k(2, 1)?.values); x.row(0)?.sort(0)?.searchsorted(x, Side::Left);
    x.row(0)?.sort(0)?.searchsorted(x, Side::Right); quantiles(x); Ok(x.histogram(Bins::between(4, -1.0, 1.0))?.counts);
    dispatch(nd_ops::Tally::Integers { bins: 6 }, &[&x.argmax(1)?]);
    dispatch(IndexOp::Nonzero { count: 24 }, &[&x.is_finite()?]);
    Ok(dispatch_all(OrderOp::Tally { count: 4 }, &[&dispatch(OrderOp::Rank, &[x])?])?.remove(0));
    x.masked_select(array![true, false, true, true]); (x * Complex::new(0.5, -2.0)).imag();
    (x * x.cast(DType::C64)?.sum(0)? * normal(&[2, 1, 1]).cast(DType::C128)?.sqrt()?).abs();
    fft::irfft(fft::rfft(x, 1, &fft::Options::new())?, 1, &fft::Options::new());
    fft::ifft(fft::fft(x, 0, &fft::Options::new())?.square()?, 0, &fft::Options::new())?.real();
    nn::conv(x.reshape([1, 4, 6])?, normal(&[2, 2, 3]), None, &Conv::new().groups(2));
    nn::conv_backward_weights(images(x)?, images(x)?, [2, 2, 1, 1], &Conv::new());
    nn::max_pool_backward(images(x)?, images(x)?, &Pool::new([1, 1]));
    Ok(nn::layer_norm_backward(x, x.exp()?, None, &LayerNorm::new())?.input);
    Ok(nn::batch_norm_backward(x, x, x.row(0)?, x.row(1)?, x.row(2)?.exp()?, &BatchNorm::new())?.input);
    Ok(linalg::slogdet(gram(x)?)?.sign); x.argmax(1)?.cumsum(0); Ok(linalg::lu(x)?.u); Ok(linalg::qr(x)?.q); Ok(linalg::qr_full(x)?.q); linalg::svdvals(x);
    linalg::eigvalsh(gram(x)?); linalg::eigvals(gram(x)?)?.abs()?.sort(0);
    linalg::solve_triangular(gram(x)?, Triangle::Upper, Diagonal::Unit, x.t());
    Ok(rng().truncated_normal(0.0, 1.0, -1.0..=f64::INFINITY, 6, DType::F64)? * x);
    Ok(rng().integers(0.., 6, DType::U64)? * x); Ok(rng().binomial(9, 0.3, 6)? * x);
    Ok(rng().choice(9999, 6, Replacement::Without)? * x); rng().weighted_choice(x.row(0)?.abs()?, 3, Replacement::With);
    x.take(array![1], 0)?.slice(s![..0])?.exp();
    x.argmax(0)?.take(array![0], 0).and_then(|i| NDArray::from_strings(["é"; 4], 4)?.take(i, 0)?.sort(0));
];

/// These need free axes to be in a graph at all.
const OWN_FREE: Methods = methods![x =>
    x.try_mul(NDArray::full([rows(x), 1], Complex::new(rows(x) as f64, 2.0), DType::C128)?)?.abs();
    NDArray::full([rows(x), 1], true, DType::Bool)?.logical_and(x)?.roll(1, 0);
];

fn quantiles(x: &NDArray) -> Result<NDArray> {
    use QuantileMethod::*;
    let discrete = [InvertedCdf, AveragedInvertedCdf, ClosestObservation, Lower, Higher, Nearest, Midpoint];
    let smooth = [InterpolatedInvertedCdf, Hazen, Weibull, Linear, MedianUnbiased, NormalUnbiased];
    let all = discrete.into_iter().chain(smooth).map(|method| x.quantile(array![0.1, 0.55], 1, method));
    NDArray::stack(&all.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>(), 0)
}

/// The graph has a free axis unless it is run on 4 rows.
fn traced(&(name, method): &(&str, Method), rows: usize, is_portable: bool) -> Case {
    let builder = Graph::builder().input("x", normal(&[4, 6]));
    let builder = if rows == 4 { builder } else { builder.free_axis("n", [("x", 0)]) };
    let graph = builder.trace(|arrays| method(&arrays["x"])).expect(name);
    Case { name: name.to_owned(), graph, inputs: vec![normal(&[rows, 6])], is_portable }
}

/// Two graphs, with an output for each elementwise op and cast of this dtype that ND4J has, and that it lacks.
fn elementwise(dtype: DType) -> [Case; 2] {
    let numbers = match dtype.is_inexact() {
        true => array![-30.0, -2.5, -1.0, -0.5, 0.0, 0.25, 0.5, 1.0, 1.5, 3.0, 7.0].cast(dtype).unwrap(),
        false => array![i32::MIN, -128, -7, -2, -1, 0, 1, 2, 3, 9, 40, 127].cast(dtype).unwrap(),
    };
    let inputs = vec![numbers.expand_dims(1).unwrap(), numbers];
    type Function = Box<dyn Fn(&NDArray, &NDArray) -> Result<NDArray>>;
    let mut ops: Vec<(String, Function)> = Vec::new();
    ops.extend(
        Unary::ALL
            .iter()
            .map(|&op| (format!("{op:?}"), Box::new(move |_: &_, y: &NDArray| y.unary(op)) as _)),
    );
    ops.extend(
        Binary::ALL
            .iter()
            .map(|&op| (format!("{op:?}"), Box::new(move |x: &NDArray, y: &_| x.binary(op, y)) as _)),
    );
    for &to in &[DType::Bool, DType::I8, DType::I64, DType::F16, DType::F64] {
        ops.push((format!("to_{to}"), Box::new(move |_, y| y.cast(to))));
    }
    ops.push(("mixed".to_owned(), Box::new(|x, y| x.try_mul(y.cast(DType::F32)?))));
    ops.push(("power".to_owned(), Box::new(|x, _| x.pow(3))));
    ops.retain(|(_, op)| op(&inputs[0], &inputs[1]).is_ok());

    let lacks = |name: &str| {
        ["Hypot", "Copysign", "Nextafter"].contains(&name)
            || (["Pow", "power"].contains(&name) && !dtype.is_float())
            || dtype.is_complex()
            || matches!(dtype, DType::U32 | DType::U64)
    };
    [true, false].map(|is_portable| {
        let ops = ops.iter().filter(|(name, _)| lacks(name) != is_portable);
        let builder = Graph::builder().input("x", &inputs[0]).input("y", &inputs[1]);
        let graph = builder.outputs(ops.clone().map(|(name, _)| name)).trace(|arrays| {
            ops.clone().map(|(_, op)| op(&arrays["x"], &arrays["y"])).collect::<Result<Vec<_>>>()
        });
        Case {
            name: format!("elementwise {dtype}"),
            graph: graph.unwrap(),
            inputs: inputs.clone(),
            is_portable,
        }
    })
}

/// A network with names, variables of several layouts and a constant, and its gradients.
fn models(is_free: bool) -> [Case; 3] {
    let inputs = vec![normal(&[5, 3]), array![1, 0, 3, 3, 2]];
    let builder = (Graph::builder().input("in:put", &inputs[0]).input("labels", &inputs[1]))
        .variable("dense/w", normal(&[4, 3]).t())
        .variable("b", normal(&[4]))
        .constant("scale", normal(&[2, 1, 2]).permute([2, 0, 1]).unwrap())
        .outputs(["loss", "logits:1", "again", "b"]);
    let builder = if is_free { builder.free_axis("batch", [("in:put", 0), ("labels", 0)]) } else { builder };
    let network = |name: &str, last: Method| {
        let graph = builder.clone().trace(|arrays| {
            let hidden = (arrays["in:put"].matmul(&arrays["dense/w"])? + &arrays["b"]).tanh()?.relu()?;
            let logits = last(&(hidden * arrays["scale"].flatten()?))?;
            let loss = nn::cross_entropy(&logits, &arrays["labels"], 1, Mean)?;
            Ok((loss, logits.clone(), logits, arrays["b"].clone()))
        });
        let (name, inputs) = (format!("{name}, free: {is_free}"), inputs.clone());
        Case { name, graph: graph.unwrap(), inputs, is_portable: true }
    };
    let gradient = |case: Case| Case { graph: case.graph.grad(["dense/w", "b"]).unwrap(), ..case };
    let looping = Case { is_portable: false, ..gradient(network("gradient of a loop", shrunk)) };
    [network("network", NDArray::sigmoid), gradient(network("gradient", NDArray::sigmoid)), looping]
}

pub fn draws() -> impl Iterator<Item = Case> {
    DRAWS.iter().map(|method| traced(method, 4, true))
}

/// All but the [`draws`].
pub fn all() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let lists =
            [(PORTABLE, 4, true), (FREE, 7, true), (FREE, 1, true), (OWN, 4, false), (OWN_FREE, 7, false)];
        let each = |(list, rows, is_portable): (Methods, _, _)| {
            list.iter().map(move |method| traced(method, rows, is_portable))
        };
        (lists.into_iter().flat_map(each))
            .chain(
                DType::NUMERIC
                    .iter()
                    .copied()
                    .flat_map(elementwise)
                    .filter(|case| case.graph.outputs().len() > 0),
            )
            .chain([false, true].into_iter().flat_map(models))
            .collect()
    });
    &CASES
}
