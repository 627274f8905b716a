//! Each method is traced, or refuses by name.

use nd_array::nn::{self, Conv, LayerNorm, Pool, Reduction};
use nd_array::*;
use nd_graph::Graph;
use nd_linalg::linalg;

use crate::{assert_close, assert_fails, normal, run_both_ways};

type Method = fn(&NDArray) -> Result<NDArray>;

macro_rules! cases {
    ($x:ident => $($case:expr;)+) => { [$((stringify!($case), (|$x| $case) as Method)),+] };
}

fn gram(x: &NDArray) -> Result<NDArray> {
    Ok(x.matmul(x.t())? + NDArray::eye(4, DType::F64)?)
}

fn images(x: &NDArray) -> Result<NDArray> {
    x.reshape([1, 2, 3, 4])
}

fn changed(x: &NDArray, change: fn(&mut NDArray) -> Result<()>) -> Result<NDArray> {
    let mut y = x.clone();
    change(&mut y)?;
    Ok(y - x)
}

#[test]
fn traced_methods_match_eager_ones() {
    let cases = cases![x =>
        x.cast(DType::I8); x.dup(Order::F); x.clip(-0.5, 0.5); x.greater(0)?.select(x, 2); Ok(1.0 / -x.exp()?);
        x.sum(0); x.mean(keep(1)); x.var(.., 1); x.argmax(1); x.nanmax(0); x.norm2(..); x.logsumexp(1);
        x.cumsum(1); x.cummax(0); x.diff(1, 2); x.softmax(0); x.log_softmax(1); x.cov(0, 1); x.corrcoef(1);
        x.distance(x.exp()?, Metric::CosineDistance, 1); x.distance(x.row(0)?, Metric::Manhattan, 1);
        x.pairwise_distances(x, Metric::Euclidean, 1); x.pairwise_distances(x, Metric::CosineSimilarity, 1);
        x.first_where(Condition::greater(0.5), 1); x.last_where(Condition::less(0), 0);
        x.replace_where(Condition::abs_less(0.5), 0); x.count_where(Condition::near(0, 0.5), ..);
        x.sort(1); x.argsort_descending(0); Ok(x.top_k(2, 1)?.values); x.median(1); x.isin(x.row(0)?);
        x.quantile(array![0.1, 0.9], 0, QuantileMethod::Linear); x.row(0)?.sort(0)?.searchsorted(x, Side::Left);
        Ok(x.histogram(Bins::between(4, -1.0, 1.0))?.counts);
        NDArray::concat(&[x, &x.exp()?], 1); NDArray::stack(&[x, x], 1); x.roll(2, 1); x.flip(..); x.tile([2, 1]);
        x.repeat(2, 1); x.repeat_each(array![1, 0, 2, 1], 0); x.pad(&[(1, 2)], Padding::Reflect);
        x.pad_constant(&[(1, 0)], 7); x.tril(0); x.triu(1); x.diag(1); x.row(1)?.diag(-1); x.trace(0, 0, 1);
        x.sliding_windows(3, 1); x.argmax(1)?.one_hot(6, DType::F32); x.split(2, 1)?[1].exp();
        x.take(array![3, -1, 0], 1); x.take_along_axis(x.argsort(1)?, 1); x.pull_rows(array![2, 0], 1);
        x.masked_select(array![true, false, true, true]); x.gather(&[&array![0, 1], &array![5, 2]], [0, 1]);
        x.matmul(x.t()); NDArray::einsum("ij,kj,kl->li", &[x, x, x]); x.row(0)?.outer(x.column(1)?); x.kron(x);
        x.inner(x); x.vecdot(x, 0); fft::rfft(x, 1, &fft::Options::new())?.abs();
        fft::fft(x, 0, &fft::Options::new())?.imag(); fft::fftshift(x, ..);
        nn::conv(images(x)?, normal(&[3, 2, 2, 2]), None, &Conv::new().same());
        nn::max_pool(images(x)?, &Pool::new([2, 2])); nn::avg_pool(images(x)?, &Pool::new([1, 2]));
        nn::layer_norm(x, Some(&x.sum(0)?), None, &LayerNorm::new());
        nn::cross_entropy(x, x.argmin(1)?, 1, Reduction::Mean);
        linalg::solve(gram(x)?, x); linalg::cholesky(gram(x)?); linalg::inv(gram(x)?); linalg::det(gram(x)?);
        linalg::eigvalsh(gram(x)?); linalg::svdvals(x); linalg::matrix_rank(x); linalg::matrix_power(gram(x)?, 3);
        changed(x, |y| y.try_mul_assign(3)); changed(x, |y| y.fill(2)); changed(x, |y| y.apply(Unary::Tanh));
        changed(x, |y| y.assign(y.row(0)?.exp()?)); changed(x, |y| y.masked_assign(y.less(0)?, 0));
        changed(x, |y| y.put(array![0, 7], 5)); changed(x, |y| y.scatter_add(&[&array![1, 1]], 2, 0));
    ];
    let (example, other) = (NDArray::zeros([4, 6], DType::F64).unwrap(), normal(&[4, 6]));
    let layouts = [other.clone(), other.dup(Order::F).unwrap(), other.flip(..).unwrap()];
    for (name, method) in cases {
        let graph = Graph::trace([&example], |[x]| method(x)).expect(name);
        for x in &layouts {
            assert_close(&run_both_ways(&graph, &[x], name), &method(x).unwrap(), name);
        }
    }
}

#[test]
fn every_elementwise_op_is_traced_on_every_dtype() {
    let numbers = array![[1, 2, 3], [2, 1, 1]];
    for x in DType::NUMERIC.iter().filter_map(|&dtype| numbers.cast(dtype).ok()) {
        let check = |name: String, method: &dyn Fn(&NDArray) -> Result<NDArray>| {
            let traced = Graph::trace([&x], |[x]| method(x)).and_then(|graph| graph.run([&x]));
            // As text, NaNs are equal.
            let [traced, eager] = [traced.map(|mut all| all.remove(0)), method(&x)].map(|r| format!("{r:?}"));
            assert_eq!(traced, eager, "{name} of {}", x.dtype());
        };
        Unary::ALL.iter().for_each(|&op| check(format!("{op:?}"), &|x| x.unary(op)));
        Binary::ALL.iter().for_each(|&op| check(format!("{op:?}"), &|x| x.binary(op, x.row(1)?)));
    }
}

#[test]
fn methods_that_need_elements_refuse_by_name() {
    let cases: [(&str, Method); 11] = [
        ("masked_select", |x| x.masked_select(x.greater(0)?)),
        ("argwhere", |x| x.argwhere()),
        ("unique", |x| x.unique()),
        ("bincount", |x| x.argmax(0)?.bincount(0)),
        ("histogram", |x| Ok(x.histogram(3)?.counts)),
        ("repeat_each", |x| x.repeat_each(x.argmax(1)?, 0)),
        ("quantile", |x| x.quantile(x.row(0)?, 0, QuantileMethod::Linear)),
        ("nanargmax", |x| x.nanargmax(0)),
        ("map", |x| x.map(|value: f64| value + 1.0)),
        ("pinv", |x| linalg::pinv(x)),
        ("lstsq", |x| Ok(linalg::lstsq(x, x)?.x)),
    ];
    for (name, method) in cases {
        let error = Graph::trace([&normal(&[4, 6])], |[x]| method(x)).expect_err(name);
        assert!(error.to_string().starts_with(name), "{name}: {error}");
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    }
}

#[test]
fn a_negative_label_is_refused_when_the_graph_runs() {
    let graph = Graph::trace([&array![0]], |[labels]| labels.one_hot(3, DType::F32)).unwrap();
    assert_fails(graph.run([&array![-1]]), "out of range");
}

#[test]
fn strings_are_moved_and_compared() {
    let words = NDArray::from_strings(["b", "a", "c"], 3).unwrap();
    let graph = Graph::trace([&words], |[w]| Ok((w.sort(0)?.flip(0)?, w.less(w.slice(s![..1])?)?))).unwrap();
    let results = graph.run([&words]).unwrap();
    assert_eq!(results[0], NDArray::from_strings(["c", "b", "a"], 3).unwrap());
    assert_eq!(results[1], array![false, true, false]);
}
