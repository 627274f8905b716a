//! One call of each op that docs/cuda.md lists.

use nd4j::blas::{self, BandMatrix, Diagonal, PackedMatrix, Triangle};
use nd4j::nn::{self, BatchNorm, Conv, LayerNorm, Pool, Reduction};
use nd4j::random::{Generator, Replacement};
use nd4j::sparse::{self, Coo, Csr};
use nd4j::*;

pub struct Inputs {
    /// 4 x 6.
    x: NDArray,
    /// Symmetric and positive definite, 4 x 4.
    a: NDArray,
    /// Positive and rising.
    v: NDArray,
    ids: NDArray,
    mask: NDArray,
    /// Two images of two channels, 2 x 3.
    images: NDArray,
    /// A number for each channel.
    scale: NDArray,
    filters: NDArray,
    csr: Csr,
    coo: Coo,
}

impl Inputs {
    pub fn on(device: Device) -> Result<Self> {
        let x = random().normal(0.0, 1.0, [4, 6], DType::F64)?;
        let a = (x.matmul(x.t())? + NDArray::eye(4, DType::F64)?).to_device(device)?;
        let x = x.to_device(device)?;
        device::with_default(device, || {
            Ok(Self {
                v: array![0.5, 1.0, 2.5, 3.0],
                ids: array![2_i64, 0, 3, 2],
                mask: array![true, false, true, true],
                images: x.reshape([2, 2, 2, 3])?,
                scale: array![0.5, 2.0],
                filters: a.reshape([2, 2, 2, 2])?,
                csr: Csr::from_dense(a.tril(0)?)?,
                coo: Coo::from_dense(array![0.0, 2.0, 0.0, -1.0])?,
                x,
                a,
            })
        })
    }
}

pub type Case = fn(&Inputs) -> Result<NDArray>;

fn random() -> Generator {
    Generator::new(7)
}

/// Runs `make` with the default device set to that of `array`.
fn beside(array: &NDArray, make: impl FnOnce() -> Result<NDArray>) -> Result<NDArray> {
    device::with_default(array.device(), make)
}

fn changed(array: &NDArray, change: impl FnOnce(&mut NDArray) -> Result<()>) -> Result<NDArray> {
    let mut copy = array.dup(Order::C)?;
    change(&mut copy).map(|()| copy)
}

macro_rules! cases {
    ($($field:ident),+ => $($name:literal: $case:expr;)+) => {
        cases!(@ { $($field),+ } $($name: $case;)+)
    };
    (@ $fields:tt $($name:literal: $case:expr;)+) => {
        vec![$(($name, (|#[allow(unused_variables)] Inputs $fields: &Inputs| $case) as Case)),+]
    };
}

pub fn all() -> Vec<(&'static str, Case)> {
    use DType::{F32, F64, I32};
    use {Diagonal::NonUnit, Triangle::Lower};
    cases![x, a, v, ids, mask, images, scale, filters, csr, coo =>
        "zeros": beside(x, || NDArray::zeros(3, F32)); "full": beside(x, || NDArray::full(3, 2, I32));
        "eye": beside(x, || NDArray::eye(3, F64)); "arange": beside(x, || NDArray::arange(1, 9, 2));
        "linspace": beside(x, || NDArray::linspace(0.0, 1.0, 4)); "from_vec": beside(x, || NDArray::from_vec(vec![1, 2], 2));

        "unary": x.unary(Unary::Tanh); "binary": x.binary(Binary::Maximum, x.row(0)?); "cast": x.cast(I32);
        "select": mask.select(v, 2); "clip": x.clip(-0.5, 0.5); "is_close": v.is_close(ids, 0.0, 1.0);
        "replace_where": x.replace_where(Condition::abs_less(0.5), 0); "dup": x.dup(Order::F);
        "fill": changed(x, |y| y.fill(2)); "assign": changed(a, |y| y.assign(v)); "set": changed(v, |y| y.set(1, 7));
        "pow": ids.pow(ids);

        "sum": x.sum(0); "prod": x.prod(1); "mean": x.mean(keep(1)); "var": x.var(.., 1); "std": x.std(1, 0);
        "min": x.min(1); "max": x.max(1); "argmin": x.argmin(1); "argmax": x.argmax(1); "any": mask.any(0);
        "all": mask.all(0); "count_nonzero": ids.count_nonzero(0); "norm2": x.norm2(..); "logsumexp": x.logsumexp(1);
        "nanmean": x.nanmean(1); "nanargmax": x.nanargmax(1); "first_where": x.first_where(Condition::greater(0.5), 1);
        "last_where": x.last_where(Condition::less(0), 1); "distance": x.distance(x.row(0)?, Metric::Manhattan, 1);
        "CosineSimilarity": x.distance(x.row(0)?, Metric::CosineSimilarity, 1);
        "pairwise_distances": x.pairwise_distances(x, Metric::Euclidean, 1); "cov": x.cov(0, 1); "corrcoef": x.corrcoef(1);
        "histogram": Ok(x.histogram(3)?.counts); "bincount": ids.bincount(0);

        "cumsum": x.cumsum(1); "cumprod": x.cumprod(1); "cummax": x.cummax(1); "diff": x.diff(1, 2);
        "softmax": x.softmax(1); "log_softmax": x.log_softmax(1);

        "sort": x.sort(1); "argsort": x.argsort(1); "top_k": Ok(x.top_k(2, 1)?.values); "median": x.median(1);
        "quantile": x.quantile(0.3, 1, QuantileMethod::Linear); "searchsorted": v.searchsorted(x, Side::Left);
        "isin": x.isin(x.row(0)?); "unique": ids.unique();

        "concat": NDArray::concat(&[x, a], 1); "stack": NDArray::stack(&[x, x], 1); "roll": x.roll(2, 1);
        "tile": x.tile([2, 1]); "repeat": x.repeat(2, 1); "repeat_each": x.repeat_each(ids, 0);
        "pad": x.pad(&[(1, 2)], Padding::Reflect); "pad_constant": x.pad_constant(&[(1, 0)], 7); "tril": x.tril(0);
        "diag": v.diag(-1); "trace": x.trace(0, 0, 1); "one_hot": ids.one_hot(4, F64);

        "take": x.take(ids, 1); "take_along_axis": v.take_along_axis(ids, 0); "gather": x.gather(&[ids, ids], [0, 1]);
        "pull_rows": x.pull_rows(ids, 1); "put": changed(x, |y| y.put(ids, v));
        "scatter": changed(x, |y| y.scatter(&[ids], 2, 0)); "scatter_add": changed(v, |y| y.scatter_add(&[ids], v, 0));
        "masked_select": x.masked_select(mask); "argwhere": mask.argwhere();
        "masked_assign": changed(v, |y| y.masked_assign(mask, 0));

        "uniform": beside(x, || random().uniform(0.0, 1.0, 9, F64)); "normal": beside(x, || random().normal(0.0, 1.0, 9, F64));
        "truncated_normal": beside(x, || random().truncated_normal(0.0, 1.0, -1.0..=2.0, 9, F64));
        "integers": beside(x, || random().integers(0..9, 9, I32)); "bernoulli": beside(x, || random().bernoulli(0.5, 9));
        "binomial": beside(x, || random().binomial(9, 0.5, 9)); "permutation": beside(x, || random().permutation(9));
        "choice": beside(x, || random().choice(9, 3, Replacement::Without)); "shuffled": random().shuffled(x, 0);
        "weighted_choice": random().weighted_choice(v, 9, Replacement::With);

        "matmul": a.matmul(x); "einsum": NDArray::einsum("ij,kj,kl->li", &[x, x, x]); "tensordot": a.tensordot(x, 0, 0);
        "outer": v.outer(v); "kron": a.kron(a); "vecdot": x.vecdot(x, 0);
        "blas::axpy": changed(v, |y| blas::axpy(2.0, a.column(1)?, y)); "blas::dot": blas::dot(v, v); "blas::nrm2": blas::nrm2(v);
        "blas::gemv": changed(v, |y| blas::gemv(2.0, a, v, 0.5, y)); "blas::ger": changed(a, |y| blas::ger(2.0, v, v, y));
        "blas::gbmv": changed(v, |y| blas::gbmv(2.0, &BandMatrix::from_dense(a, 1, 2)?, v, 0.5, y));
        "blas::spmv": changed(v, |y| blas::spmv(2.0, &PackedMatrix::from_dense(a, Lower)?, v, 0.5, y));
        "blas::gemm": changed(x, |y| blas::gemm(2.0, a, x, 0.5, y)); "blas::syrk": changed(a, |y| blas::syrk(2.0, x, 0.5, y, Lower));
        "blas::trsm": changed(x, |y| blas::trsm(2.0, a, Lower, NonUnit, blas::Side::Left, y));

        "solve": linalg::solve(a, x); "inv": linalg::inv(a); "det": linalg::det(a); "lu": Ok(linalg::lu(x)?.u);
        "cholesky": linalg::cholesky(a); "qr": linalg::qr(x)?.r.abs(); "eigh": linalg::eigh(a)?.vectors.abs();
        "svd": linalg::svd(x)?.u.abs(); "eig": linalg::eig(a)?.values.abs()?.sort(0); "pinv": linalg::pinv(x);
        "lstsq": Ok(linalg::lstsq(x, v)?.x); "pca": linalg::pca(x, 2)?.scores.abs();

        "fft": fft::fft(x, 0, &fft::Options::new()); "rfft": fft::rfft(x, 1, &fft::Options::new());
        "irfft": fft::irfft(x, 1, &fft::Options::new()); "fftn": fft::fftn(x, [0, 1], &fft::Options::new());
        "fftshift": fft::fftshift(x, ..);

        "conv": nn::conv(images, filters, Some(scale), &Conv::new().same());
        "max_pool": nn::max_pool(images, &Pool::new([2, 2])); "avg_pool": nn::avg_pool(images, &Pool::new([1, 2]));
        "batch_norm": nn::batch_norm(images, scale, scale, scale, scale, &BatchNorm::new());
        "batch_norm_training": changed(scale, |mean| {
            nn::batch_norm_training(images, scale, scale, Some((mean, &mut scale.clone())), &BatchNorm::new()).map(drop)
        });
        "layer_norm": nn::layer_norm(a, Some(v), None, &LayerNorm::new());
        "dropout": Ok(nn::dropout(x, 0.5, &mut random())?.output); "cross_entropy": nn::cross_entropy(x, ids, 1, Reduction::Mean);

        "Csr::matmul": csr.matmul(x); "Csr::sum": csr.sum(1); "Csr::scale": csr.scale(2)?.values().try_clone();
        "Csr::add": csr.add(csr)?.to_dense(); "Csr::matmul_sparse": csr.matmul_sparse(csr)?.to_dense();
        "Csr::from_dense": Csr::from_dense(x.triu(0)?)?.matmul(x.t());
        "Csr::from_triplets": Csr::from_triplets(ids, ids, v, [4, 4])?.matmul(x); "sparse::dot": sparse::dot(coo, v);
        "Coo::set": {
            let mut coo = coo.clone();
            coo.set(2, 5.0).and(coo.set(1, 0.0)).and(coo.set(3, 4.0))?;
            coo.to_dense()
        };

        "encode_threshold": changed(x, |y| compress::encode_threshold(y, 0.5, None).map(drop));
        "decode_threshold": changed(x, |y| {
            compress::decode_threshold(compress::encode_threshold(&mut x.clone(), 0.5, None)?.unwrap(), y)
        });
        "encode_bitmap": Ok(compress::encode_bitmap(&mut x.clone(), 0.5)?.encoded);
        "decode_bitmap": changed(x, |y| compress::decode_bitmap(compress::encode_bitmap(&mut x.clone(), 0.5)?.encoded, y));
    ]
}
