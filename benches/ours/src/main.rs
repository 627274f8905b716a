//! nd4j's worker. Each op is written as a user would write it.

mod exchange;
mod jobs;

use exchange::{array, csr, serve, size};
use harness::{Job, Served, scalar_maths};
use nd4j::graph::Graph;
use nd4j::random::Generator;
use nd4j::{DType, Metric, NDArray, Order, Result, fft, linalg, nn, s};

fn chain([a, b, c]: [&NDArray; 3]) -> Result<NDArray> {
    Ok((a * b + c).tanh()? * 0.5)
}

fn answer(job: &Job) -> Served {
    let inputs = job.inputs.iter().map(array).collect::<Result<Vec<NDArray>>>().unwrap();
    match (job.op.as_str(), &inputs[..]) {
        ("add", [a, b]) => serve(job, || Ok(a + b)),
        ("double", [a]) => serve(job, || Ok(a * 2.0)),
        ("greater", [a, b]) => serve(job, || a.greater(b)),
        ("add_stepped", [a, b]) => serve(job, || Ok(a.slice(s![..;2])? + b.slice(s![..;2])?)),
        ("add_reversed", [a, b]) => serve(job, || Ok(a.slice(s![..;-1])? + b)),
        ("interior", [a]) => serve(job, || a.slice(s![1..-1, 1..-1])),
        ("channels_last", [a]) => serve(job, || a.permute([0, 2, 3, 1])?.dup(Order::C)),
        ("channels_first", [a]) => serve(job, || a.permute([0, 3, 1, 2])?.dup(Order::C)),
        ("swap_middle", [a]) => serve(job, || a.swap_axes(1, 2)?.dup(Order::C)),
        ("add_transposed", [a, b]) => serve(job, || Ok(a + b.t())),
        ("transpose_copy", [a]) => serve(job, || a.t().dup(Order::C)),
        ("exp", [a]) => serve(job, || a.exp()),
        ("log", [a]) => serve(job, || a.log()),
        ("tanh", [a]) => serve(job, || a.tanh()),
        ("erf", [a]) => serve(job, || a.erf()),
        ("chain", [a, b, c]) => serve(job, || chain([a, b, c])),
        ("traced_chain", [a, b, c]) => {
            let graph = Graph::trace([a, b, c], chain).unwrap();
            serve(job, || graph.run([a, b, c]))
        }
        ("sum_stepped", [a]) => serve(job, || a.slice(s![..;3])?.sum(..)),
        ("max", [a]) => serve(job, || a.max(..)),
        ("max_axis_1", [a]) => serve(job, || a.max(1)),
        ("sum", [a]) => serve(job, || a.sum(..)),
        ("sum_axis_0", [a]) => serve(job, || a.sum(0)),
        ("sum_axis_1", [a]) => serve(job, || a.sum(1)),
        ("var_axis_0", [a]) => serve(job, || a.var(0, 0)),
        ("argmax_axis_1", [a]) => serve(job, || a.argmax(1)),
        ("softmax", [a]) => serve(job, || a.softmax(-1)),
        ("softmax_transposed", [a]) => serve(job, || a.t().softmax(-1)),
        ("cast_f16", [a]) => serve(job, || a.cast(DType::F16)),
        ("take", [a, rows]) => serve(job, || a.take(rows, 0)),
        ("concat", [a, b]) => serve(job, || NDArray::concat(&[a, b], 0)),
        ("sort", [a]) => serve(job, || a.sort(0)),
        ("cumsum", [a]) => serve(job, || a.cumsum(0)),
        ("normal", [n]) => serve(job, || Generator::new(1).normal(0.0, 1.0, size(n)?, DType::F32)),
        ("select", [a, mask]) => serve(job, || a.masked_select(mask)),
        ("argsort", [a]) => serve(job, || a.argsort(0)),
        ("top_k", [a, k]) => serve(job, || a.top_k(size(k)?, 1).map(|top| [top.values, top.indices])),
        ("distances", [a, b]) => serve(job, || a.pairwise_distances(b, Metric::Euclidean, 1)),
        ("where", [mask, a, b]) => serve(job, || mask.select(a, b)),
        ("einsum_scores", [q, k]) => serve(job, || NDArray::einsum("bqhd,bkhd->bhqk", &[q, k])),
        ("einsum_chain", [a, b, c]) => serve(job, || NDArray::einsum("ij,jk,kl->il", &[a, b, c])),
        ("fft", [a]) => serve(job, || fft::fft(a, -1, &fft::Options::new())),
        ("rfft", [a]) => serve(job, || fft::rfft(a, -1, &fft::Options::new())),
        ("conv2d", [x, filters]) => serve(job, || nn::conv(x, filters, None, &nn::Conv::new().padding(1))),
        ("batch_norm", [x, scale, shift]) => {
            serve(job, || Ok(nn::batch_norm_training(x, scale, shift, None, &nn::BatchNorm::new())?.output))
        }
        ("matmul", [a, b]) => serve(job, || a.matmul(b)),
        ("transposed_matmul", [a, b]) => serve(job, || a.t().matmul(b)),
        ("gram", [a]) => serve(job, || a.t().matmul(a)),
        ("solve", [a, b]) => serve(job, || linalg::solve(a, b)),
        ("cholesky", [a]) => serve(job, || linalg::cholesky(a)),
        ("qr", [a]) => serve(job, || linalg::qr(a).map(|qr| [qr.q, qr.r])),
        ("eigh", [a]) => serve(job, || linalg::eigh(a).map(|eigen| [eigen.values, eigen.vectors])),
        ("svd", [a]) => serve(job, || linalg::svd(a).map(|svd| [svd.u, svd.s, svd.vt])),
        ("qr_then_scalar", [a, x]) => serve(job, || {
            let qr = linalg::qr(a)?;
            Ok([qr.q, qr.r, NDArray::from_vec(scalar_maths(x.as_slice()?), x.len())?])
        }),
        ("csr_dense", [parts @ .., dense]) => {
            let a = csr(parts);
            serve(job, || a.matmul(dense))
        }
        ("csr_csr", parts) => {
            let (a, b) = (csr(parts), csr(&parts[3..]));
            serve(job, || a.matmul_sparse(&b))
        }
        _ => jobs::answer(job, &inputs).unwrap(),
    }
}

fn main() {
    harness::run("this checkout", answer);
}
