//! Ops whose results or scratch do not fit in memory.

use nd4j::graph::Graph;
use nd4j::random::Generator;
use nd4j::sparse::{Coo, Csr};
use nd4j::{DType, NDArray, Order, Result, fft, linalg, nn, s};

use crate::budget::starve;

const LEN: usize = 110_000;

fn normal(shape: &[usize]) -> NDArray {
    Generator::new(1).normal(0.0, 1.0, shape, DType::F64).unwrap()
}

/// Each expression must fail at least once, and leave the inputs as they were.
macro_rules! starve_each {
    ([$($input:expr),*] $($work:expr;)+) => {{
        let inputs: Vec<&NDArray> = vec![$(&$input),*];
        let copies: Vec<_> = inputs.iter().map(|input| input.dup(Order::C).unwrap()).collect();
        let unchanged = || assert!(inputs.iter().copied().eq(&copies));
        $(assert!(starve(stringify!($work), || $work, unchanged) > 0, "{} needs no memory", stringify!($work));)+
    }};
}

#[test]
fn new_arrays_and_copies() {
    let x = normal(&[330, 330]);
    starve_each! { [x]
        NDArray::zeros(LEN, DType::F64);
        NDArray::arange(0.0, LEN as f64, 1.0);
        Generator::new(1).permutation(LEN);
        x.t().to_vec::<f64>();
        x.cast(DType::C128);
        x.map(|value: f64| value + 1.0);
        x.clone().try_add_assign(1.0);
        NDArray::concat(&[&x, &x], 1);
        x.tile([2, 1]);
        x.flatten()?.unstack(0).map(drop);
    }
}

#[test]
fn strings() -> Result<()> {
    let words =
        |start: usize| NDArray::from_strings((start..start + LEN / 2).map(|i| format!("{i:8}")), LEN / 2);
    let (first, second) = (words(0)?, words(7)?);
    starve_each! { [first]
        words(0);
        first.equal(&second);
        first.unique();
    }
    Ok(())
}

#[test]
fn ordering_and_indexing() -> Result<()> {
    let (x, positions) = (normal(&[LEN]), Generator::new(2).permutation(LEN)?);
    let (mask, rows) = (x.greater(-1.0)?, x.reshape((LEN / 2, 2))?);
    starve_each! { [x]
        x.sort(0);
        x.argsort(0);
        x.top_k(LEN / 2, 0);
        x.unique_all();
        rows.unique_along(0);
        x.median(..);
        x.isin(&x);
        positions.bincount(0);
        x.histogram(LEN);
        x.take(&positions, 0);
        x.masked_select(&mask);
        mask.argwhere();
        x.clone().put(&positions, 0.0);
    }
    Ok(())
}

#[test]
fn products_transforms_and_layers() -> Result<()> {
    let (x, long, images, kernels) =
        (normal(&[230, 230]), normal(&[LEN]), normal(&[1, 4, 150, 150]), normal(&[4, 4, 3, 3]));
    let graph = Graph::trace([&x], |[x]| x.matmul(x)?.exp()?.try_add(x))?;
    starve_each! { [x, long]
        x.matmul(x.t());
        NDArray::einsum("ij,kj,kl->li", &[&x, &x, &x]);
        x.cov(0, 1);
        long.cumsum(0);
        long.softmax(0);
        long.reshape((2, LEN / 2))?.var(0, 0);
        fft::rfft(&long, 0, &fft::Options::new());
        fft::fft(long.slice(s![..30_011])?, 0, &fft::Options::new());
        fft::fftn(&x, [0, 1], &fft::Options::new());
        nn::conv(&images, &kernels, None, &nn::Conv::new());
        graph.run([&x]);
    }
    Ok(())
}

#[test]
fn decompositions() -> Result<()> {
    let (a, tall) = (normal(&[230, 230]), normal(&[LEN / 2, 2]));
    let positive = a.matmul(a.t())?;
    starve_each! { [a, tall]
        linalg::lu(&a);
        linalg::inv(&a);
        linalg::cholesky(&positive);
        linalg::qr(&a);
        linalg::eigh(&positive);
        linalg::eig(&a);
        linalg::svd(&a);
        linalg::qr(&tall);
        linalg::svd(&tall);
        linalg::svd(tall.t());
        linalg::lstsq(&tall, &tall);
    }
    Ok(())
}

#[test]
fn sparse_matrices() -> Result<()> {
    let len = LEN / 2;
    let (values, rows, columns) =
        (normal(&[len]), Generator::new(2).permutation(len)?, Generator::new(3).permutation(len)?);
    let a = Csr::from_triplets(&rows, &columns, &values, [len, len])?;
    let row = Csr::from_dense(values.reshape((1, len))?)?;
    let wide = Csr::from_triplets(&rows, &columns, &values, [len, 1 << 40])?;
    starve_each! { [values, a.values()]
        Csr::from_triplets(&rows, &columns, &values, [len, len]);
        Coo::from_dense(&values);
        a.to_coo()?.to_csc();
        a.add(&a.t());
        a.matmul(&values);
        a.matmul_sparse(&a);
        row.matmul_sparse(&wide);
        a.solve(&values);
    }
    Ok(())
}
