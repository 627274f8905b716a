//! The walk over every op.

use nd_array::dispatch::dispatch;
use nd_array::fft::{self, Norm, Options};
use nd_array::{Binary, Bins, DType, Metric, NDArray, Padding, QuantileMethod, Side, array, keep};
use nd_graph::Graph;
use nd_ops::fft::Fourier;
use nd_ops::fused::Fused;
use nd_ops::index::{IndexOp, Picks};
use nd_ops::join::{Border, JoinOp};
use nd_ops::order::OrderOp;
use nd_ops::{Accumulation, Combine, Op, Pairwise, Reduce, Reduction, Tally};
use nd_shape::AxisSet;

use crate::differences::{Draw, check};
use crate::{check, elementwise, for_each_variant, layers, matrices};

/// A test for each family of ops. A new family does not compile until it has one.
macro_rules! families {
    ($($test:ident: $family:pat => $check:expr,)+) => {
        const _IS_EXHAUSTIVE: fn(&Op) = |op| match op { $($family => (),)+ };
        $(#[test] fn $test() { $check })+
    };
}

families! {
    cast: Op::Cast(_) => elementwise::casts(),
    unary: Op::Unary(_) => elementwise::unary(),
    binary: Op::Binary(_) => elementwise::binary(),
    ternary: Op::Ternary(_) => elementwise::ternary(),
    reduce: Op::Reduce(_) => reductions(),
    scan: Op::Scan(_) => scans(),
    pairwise: Op::Pairwise(_) => distances(),
    tally: Op::Tally(_) => tallies(),
    softmax: Op::Softmax(_) => check!([x = Draw::new(7).real(&[3, 4])] => x.softmax(0)?, x.log_softmax(1)?),
    matmul: Op::Matmul(_) => matrices::products(),
    index: Op::Index(_) => indexing(),
    join: Op::Join(_) => joins(),
    order: Op::Order(_) => orders(),
    fourier: Op::Fft(_) => transforms(),
    nn: Op::Nn(_) => layers::all(),
    blas: Op::Blas(_) => matrices::routines(),
    decompose: Op::Decompose(_) => matrices::decompositions(),
    // They have no inexact input, or no inexact result.
    sources: Op::Sequence(_) | Op::Random(_) => check!([x = array![0.3, 0.4]] => x * NDArray::arange(1.0, 3.0, 1.0)?),
    // Tracing refuses the last two.
    without_a_rule: Op::Fused(_) | Op::Sparse(_) | Op::Encode(_) => refusal(),
}

fn refusal() {
    let x = array![1.0];
    let op = Fused { inputs: vec![DType::F64], steps: Vec::new(), results: vec![0], reduce: None };
    let graph = Graph::trace([&x, &x], |[x, y]| (dispatch(op, &[x])? * y).sum(..)).unwrap();
    let error = graph.grad([0]).unwrap_err();
    assert!(error.to_string().contains("no rule to differentiate fused"), "{error}");
    assert!(graph.grad([1]).is_ok(), "the op is not on the way to the second input");
}

fn reduction(kind: Reduction, dtypes: &[DType]) {
    let mut draw = Draw::new(8);
    let holes = array![[0.0, f64::NAN, 0.0, 0.0], [0.0; 4], [0.0, 0.0, 0.0, f64::NAN]];
    let skips = !matches!(kind, Reduction::Norm { .. } | Reduction::LogSumExp);
    for &dtype in dtypes {
        for (axes, keep) in [(&[1][..], false), (&[0, 2], true), (&[0, 1, 2], false)] {
            let op = Reduce { keep, ..Reduce::new(kind, axes.iter().copied().collect()) };
            let (name, x) = (format!("{op:?}"), [draw.of(dtype, &[2, 3, 4])]);
            check(&name, &x, &|x| Ok(vec![dispatch(op, x)?]));
            if skips {
                check(&name, &x, &|x| {
                    Ok(vec![dispatch(Reduce { skip_nan: true, ..op }, &[&(x[0] + &holes)])?])
                });
            }
        }
    }
    for op in [Binary::Mul, Binary::Sub] {
        let op =
            Reduce { combine: Some(Combine { op, dtype: DType::F64 }), ..Reduce::new(kind, AxisSet::one(1)) };
        check(&format!("{op:?}"), &[draw.real(&[2, 3]), draw.real(&[3])], &|pair| {
            Ok(vec![dispatch(op, pair)?])
        });
    }
}

fn reductions() {
    use Reduction::*;
    let (real, both) = (&[DType::F64], &[DType::F64, DType::C128]);
    let x = Draw::new(9).real(&[2, 3]);
    for_each_variant!(Reduction {
        Sum => reduction(Sum, both),
        Prod => reduction(Prod, both),
        Mean => reduction(Mean, both),
        Var { .. } => reduction(Var { ddof: 1 }, both),
        Std { .. } => reduction(Std { ddof: 0 }, both),
        Min => reduction(Min, real),
        Max => reduction(Max, real),
        Norm { .. } => for p in [0.0, 1.0, 2.0, 3.5, 0.5, -2.0, f64::INFINITY, f64::NEG_INFINITY] {
            reduction(Norm { p }, both);
        },
        LogSumExp => reduction(LogSumExp, real),
        ArgMin | ArgMax => check!([x = x] => x * x.argmin(0)? * x.argmax(keep(1))?),
        Any | All | CountNonzero => check!([x = x] => x * x.any(0)? * x.all(0)? * x.count_nonzero(0)?),
    });
    let zeros = array![[2.0, 0.0, 3.0, 0.5], [0.0, 1.5, 0.0, 2.0], [0.0, 0.0, 0.0, 1.0]];
    check!([x = zeros] => x.prod(1)?, x.prod(0)?, x.cumprod(1)?);
    check!([x = Draw::new(9).real(&[3, 1])] => x.prod(1)?, x.max(1)?, x.sum(Vec::<usize>::new())?);
    check!([x = Draw::new(9).real(&[5, 3])] => x.cov(0, 1)?, x.diff(0, 2)?);
}

fn scans() {
    let mut draw = Draw::new(10);
    for shape in [[2, 1], [3, 4], [2, 7]] {
        let (x, z) = (draw.real(&shape), draw.of(DType::C128, &shape));
        for_each_variant!(Accumulation {
            Accumulation::Sum => check!([x = x, z = z] => x.cumsum(0)?, z.cumsum(1)?),
            Accumulation::Prod => check!([x = x, z = z] => x.cumprod(0)?, x.cumprod(1)?, z.cumprod(1)?),
            Accumulation::Min => check!([x = x] => x.cummin(0)?, x.cummin(1)?),
            Accumulation::Max => check!([x = x] => x.cummax(0)?, x.cummax(1)?),
        });
    }
}

fn distances() {
    let mut draw = Draw::new(11);
    let (x, y) = (draw.between(0.1, 1.0, &[4, 3]), draw.between(0.1, 1.0, &[5, 3]));
    let measure = |metric| {
        check!([x = x, y = y] => x.pairwise_distances(y, metric, 1)?, x.distance(y.row(0)?, metric, 1)?);
    };
    for_each_variant!(Pairwise {
        Pairwise::Euclidean => measure(Metric::Euclidean),
        Pairwise::Manhattan => measure(Metric::Manhattan),
        Pairwise::Hamming => measure(Metric::Hamming),
        Pairwise::Jaccard => measure(Metric::Jaccard),
    });
    measure(Metric::Dot);
    check!([x = x, y = y] => x.pairwise_distances(y, Metric::CosineDistance, 1)?);
    check!([x = x] => x.pairwise_distances(x, Metric::Euclidean, 1)?);
}

fn tallies() {
    let (weights, values) = (Draw::new(12).real(&[2, 3]), array![[-1.0, 0.0, 0.7], [2.0, 2.5, f64::NAN]]);
    for_each_variant!(Tally {
        Tally::Integers { .. } => check!([w = weights] => array![[0, 3, 3], [1, 0, 0]].weighted_bincount(w, 5)?),
        Tally::Intervals => check!([w = weights] => values.weighted_histogram(w, Bins::between(4, 0.0, 2.0))?.counts),
    });
}

/// Checks an op with each way to pick from an array of shape `[3, 4, 2]`.
fn with_each_picks(op: fn(Picks) -> IndexOp) {
    let mut draw = Draw::new(13);
    let mut with = |picks, indices: &[NDArray]| {
        let x = draw.of(DType::C128, &[3, 4, 2]);
        let mut inputs = [&[x], indices].concat();
        let selected = dispatch(IndexOp::Gather(picks), &inputs.iter().collect::<Vec<_>>()).unwrap();
        let name = format!("{:?}", op(picks));
        if let IndexOp::Gather(_) = op(picks) {
            return check(&name, &inputs, &|inputs| Ok(vec![dispatch(op(picks), inputs)?]));
        }
        for shape in [selected.shape(), &selected.shape()[1..]] {
            inputs.truncate(1 + indices.len());
            inputs.push(draw.of(DType::C128, shape));
            check(&name, &inputs, &|inputs| Ok(vec![dispatch(op(picks), inputs)?]));
        }
    };
    let mask = array![[true, false], [true, true], [false, false], [false, true]];
    for_each_variant!(Picks {
        Picks::Axes(_) => {
            with(Picks::Axes(AxisSet::one(1)), &[array![[3, 0], [-1, 1]]]);
            with(Picks::Axes([0, 2].into_iter().collect()), &[array![[0], [2], [0]], array![1, 0]]);
        },
        Picks::Along(_) => with(Picks::Along(1), &[array![[[1, 0], [1, 3], [-3, 2]]]]),
        Picks::Flat => with(Picks::Flat, &[array![5, 23, 5, -1, 0]]),
        Picks::Mask { .. } => with(Picks::Mask { axis: 1, count: 4 }, &[mask]),
    });
}

fn indexing() {
    let x = Draw::new(14).real(&[1, 3]);
    for_each_variant!(IndexOp {
        IndexOp::Gather(_) => with_each_picks(IndexOp::Gather),
        IndexOp::Scatter(_) => with_each_picks(IndexOp::Scatter),
        IndexOp::ScatterAdd(_) => with_each_picks(IndexOp::ScatterAdd),
        IndexOp::Nonzero { .. } => check!([x = x] => x.take(&array![1, 0, 1].nonzero()?[0], 1)?),
    });
    check!([x = x] => x.take_along_axis(array![[0, 2], [2, 2]], 1)?, x.row(0)?.diag(1)?);
}

fn joins() {
    let mut draw = Draw::new(15);
    let (x, y, z) = (draw.real(&[2, 3]), draw.of(DType::C128, &[2, 3]), draw.real(&[2, 0]));
    let pad = |padding| check!([x = x] => x.pad(&[(1, 0), (2, 5)], padding)?, x.pad(&[(0, 0)], padding)?);
    for_each_variant!(JoinOp {
        JoinOp::Concat(_) => check!([x = x, y = y, z = z] => NDArray::concat(&[x, z, y, x], 1)?),
        JoinOp::Stack(_) => check!([x = x, y = y] => NDArray::stack(&[x, y, x], 1)?),
        JoinOp::Roll(_) => check!([x = x] => x.roll([1, -1], [0, 1])?),
        JoinOp::Pad { border: Border::Constant, .. } => {
            check!([x = x, value = draw.real(&[])] => x.pad_constant(&[(1, 2), (0, 1)], value)?)
        },
        JoinOp::Pad { border: Border::Edge, .. } => pad(Padding::Edge),
        JoinOp::Pad { border: Border::Reflect, .. } => pad(Padding::Reflect),
        JoinOp::Pad { border: Border::Symmetric, .. } => pad(Padding::Symmetric),
        JoinOp::Pad { border: Border::Wrap, .. } => pad(Padding::Wrap),
    });
}

fn orders() {
    use QuantileMethod::*;
    let (x, levels) = (Draw::new(16).real(&[3, 5]), array![0.0, 0.3, 0.5, 1.0]);
    let holes = array![[0.0, f64::NAN, 0.0, 0.0, f64::NAN], [0.0; 5], [0.0, 0.0, f64::NAN, 0.0, 0.0]];
    for_each_variant!(OrderOp {
        OrderOp::Sort { .. } => check!([x = x] => x.sort(0)?, x.sort_descending(1)?),
        OrderOp::Top { .. } => check!([x = x] => x.top_k(2, 1)?.values, x.bottom_k(1, 0)?.values),
        OrderOp::Quantile { .. } => for method in [Linear, Weibull, Nearest, Midpoint, InvertedCdf] {
            check!([x = x] => x.quantile(&levels, 0, method)?, (x + &holes).nanquantile(&levels, 1, method)?, x.median(..)?);
        },
        // They give integers or truth values.
        OrderOp::ArgSort { .. } | OrderOp::Search { .. } | OrderOp::Contains | OrderOp::Rank | OrderOp::Tally { .. } => {
            check!([x = x] => x * x.argsort(1)? * levels.searchsorted(x, Side::Left)? + x.isin(&levels)?)
        },
    });
}

fn transforms() {
    let mut draw = Draw::new(17);
    let (x, z) = (draw.real(&[2, 5]), draw.of(DType::C128, &[4, 2]));
    for (len, norm) in
        [(1, Norm::Backward), (4, Norm::Ortho), (5, Norm::Backward), (8, Norm::Forward), (11, Norm::Ortho)]
    {
        let options = || Options::new().lengths(len).norm(norm);
        for_each_variant!(Fourier {
            Fourier::Forward => check!([x = x, z = z] => fft::fft(x, 1, &options())?, fft::fft(z, 0, &options())?),
            Fourier::Inverse => check!([x = x, z = z] => fft::ifft(x, 1, &options())?, fft::ifft(z, 0, &options())?),
            Fourier::RealForward => check!([x = x] => fft::rfft(x, 1, &options())?),
            Fourier::RealInverse => check!([x = x, z = z] => fft::irfft(x, 1, &options())?, fft::irfft(z, 0, &options())?),
        });
    }
    check!([x = x] => fft::irfftn(fft::rfftn(x, [0, 1], &Options::new())?.square()?, [0, 1], &Options::new())?);
}
