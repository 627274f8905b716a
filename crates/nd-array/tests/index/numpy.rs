//! Every function against NumPy's results, on every layout. `generate.py` writes the cases.

use nd_array::fft::{self, Norm, Options};
use nd_array::{Complex, DType, Grid, NDArray, Padding, Result, Scalar, View};
use nd_conformance::{Arrangement, Tolerance, arrange, values};
use serde_json::{Value, from_value};

/// A dtype, a shape and the elements.
type Stored = (String, Vec<usize>, Vec<Value>);
/// The function, how many of its arrays it only moves, its arrays, its other arguments, and its results.
type Case = (String, usize, Vec<Stored>, Vec<Value>, Vec<Stored>);

fn load((own, shape, elements): &Stored, dtype: Option<DType>, arrangement: Arrangement) -> NDArray {
    let scalar = |element: &Value| match element {
        Value::Bool(flag) => Scalar::Bool(*flag),
        Value::Array(parts) => {
            Scalar::Complex(Complex::new(parts[0].as_f64().unwrap(), parts[1].as_f64().unwrap()))
        }
        number => number.as_i64().map_or_else(|| number.as_f64().unwrap().into(), Scalar::from),
    };
    let elements: Vec<_> = elements.iter().map(scalar).collect();
    match dtype.unwrap_or_else(|| own.parse().unwrap()) {
        // A number stands for that many letters, so that 0 is the empty string.
        DType::Utf8 => {
            NDArray::from_strings(elements.iter().map(|n| "é".repeat(n.to::<u8>().unwrap().into())), shape)
                .unwrap()
        }
        dtype => arrange(&elements, shape, dtype, arrangement),
    }
}

/// Writes to the first array, in its own layout.
fn write(name: &str, mut arrays: Vec<NDArray>, arguments: &[Value]) -> Result<NDArray> {
    let (mut target, values) = (arrays.remove(0), arrays.remove(0));
    let (indices, axes) =
        (arrays.iter().collect::<Vec<_>>(), || from_value::<Vec<i64>>(arguments[0].clone()).unwrap());
    match name {
        "put" => target.put(indices[0], values),
        "put_along_axis" => target.put_along_axis(indices[0], values, arguments[0].as_i64().unwrap()),
        "scatter" => target.view_mut()?.scatter(&indices, values, axes()),
        "scatter_add" => target.scatter_add(&indices, values, axes()),
        _ => target.masked_assign(indices[0], values),
    }?;
    Ok(target)
}

fn transform(name: &str, x: &NDArray, arguments: &[Value]) -> Result<NDArray> {
    let mut options = Options::new().norm(match arguments[2].as_str() {
        Some("ortho") => Norm::Ortho,
        Some("forward") => Norm::Forward,
        _ => Norm::Backward,
    });
    if let Ok(lengths) = from_value::<Vec<usize>>(arguments[1].clone()) {
        options = options.lengths(lengths);
    }
    let (axis, axes) = (
        arguments[0].as_i64().unwrap_or(0),
        from_value::<Vec<i64>>(arguments[0].clone()).unwrap_or_default(),
    );
    match name {
        "fft" => fft::fft(x, axis, &options),
        "ifft" => fft::ifft(x, axis, &options),
        "rfft" => fft::rfft(x, axis, &options),
        "irfft" => fft::irfft(x, axis, &options),
        "fftn" => fft::fftn(x, axes, &options),
        "ifftn" => fft::ifftn(x, axes, &options),
        "rfftn" => fft::rfftn(x, axes, &options),
        "irfftn" => fft::irfftn(x, axes, &options),
        _ => panic!("{name} is unknown"),
    }
}

fn writes(name: &str) -> bool {
    matches!(name, "put" | "put_along_axis" | "scatter" | "scatter_add" | "masked_assign")
}

fn call(name: &str, arrays: Vec<NDArray>, arguments: &[Value]) -> Result<Vec<NDArray>> {
    if writes(name) {
        return Ok(vec![write(name, arrays, arguments)?]);
    }
    let x: Vec<_> = arrays.iter().collect();
    let int = |i: usize| arguments[i].as_i64().unwrap();
    let ints = |i: usize| from_value::<Vec<i64>>(arguments[i].clone()).unwrap();
    let sizes = || from_value::<Vec<usize>>(arguments[0].clone()).unwrap();
    let widths = || from_value::<Vec<(usize, usize)>>(arguments[0].clone()).unwrap();
    let owned = |views: Vec<View>| views.iter().map(|view| NDArray::clone(view)).collect();
    let result = match name {
        "nonzero" => return x[0].nonzero(),
        "unstack" => return x[0].unstack(int(0)).map(owned),
        "split" => return x[0].split(int(0) as usize, int(1)).map(owned),
        "split_at_indices" => return x[0].split_at_indices(ints(0), int(1)).map(owned),
        "meshgrid" => {
            return NDArray::meshgrid(&x, if arguments[0] == "xy" { Grid::Cartesian } else { Grid::Matrix });
        }
        "take" => x[0].take(x[1], int(0)),
        "take_along_axis" => x[0].take_along_axis(x[1], int(0)),
        "gather" => x[0].gather(&x[1..], ints(0)),
        "masked_select" => x[0].masked_select(x[1]),
        "compress" => x[0].compress(x[1], int(0)),
        "argwhere" => x[0].argwhere(),
        "pull_rows" => x[0].pull_rows(x[1], int(0)),
        "pull_rows_into" => {
            let mut output = x[0].pull_rows(x[1], int(0))?.t().zeros_like()?;
            x[0].pull_rows_into(x[1], int(0), output.view_mut()?.t()).map(|()| output.t())
        }
        "concat" => NDArray::concat(&x, int(0)),
        "stack" => NDArray::stack(&x, int(0)),
        "repeat" => x[0].repeat(int(0) as usize, int(1)),
        "repeat_each" => x[0].repeat_each(x[1], int(0)),
        "tile" => x[0].tile(sizes()),
        "pad" => x[0].pad(
            &widths(),
            match arguments[1].as_str() {
                Some("edge") => Padding::Edge,
                Some("reflect") => Padding::Reflect,
                Some("symmetric") => Padding::Symmetric,
                Some("wrap") => Padding::Wrap,
                _ => Padding::Zeros,
            },
        ),
        "pad_constant" => x[0].pad_constant(&widths(), x[1]),
        "roll" => x[0].roll(ints(0), ints(1)),
        "flip" => x[0].flip(ints(0)),
        "diagonal" => x[0].diagonal(int(0), int(1), int(2)),
        "trace" => x[0].trace(int(0), int(1), int(2)),
        "diag" => x[0].diag(int(0)),
        "tril" => x[0].tril(int(0)),
        "triu" => x[0].triu(int(0)),
        "one_hot" => x[0].one_hot(int(0) as usize, DType::F32),
        "sliding_windows" => x[0].sliding_windows(sizes(), ints(1)),
        "tensordot" => x[0].tensordot(x[1], ints(0), ints(1)),
        "inner" => x[0].inner(x[1]),
        "vecdot" => x[0].vecdot(x[1], int(0)),
        "outer" => x[0].outer(x[1]),
        "kron" => x[0].kron(x[1]),
        "einsum" => NDArray::einsum(arguments[0].as_str().unwrap(), &x),
        "fftfreq" => fft::fftfreq(int(0) as usize, arguments[1].as_f64().unwrap()),
        "rfftfreq" => fft::rfftfreq(int(0) as usize, arguments[1].as_f64().unwrap()),
        "fftshift" => fft::fftshift(x[0], ints(0)),
        "ifftshift" => fft::ifftshift(x[0], ints(0)),
        _ => transform(name, x[0], arguments),
    };
    Ok(vec![result?])
}

fn agree(actual: &NDArray, expected: &NDArray, is_rounded: bool) -> bool {
    let dtype = expected.dtype();
    let tolerance = if is_rounded { Tolerance::Scaled(10.0, 100.0) } else { Tolerance::Exact };
    (actual.shape(), actual.dtype()) == (expected.shape(), dtype)
        && match dtype {
            DType::Utf8 => actual.strings().unwrap().eq(expected.strings().unwrap()),
            _ => {
                values(actual).into_iter().zip(values(expected)).all(|(a, b)| tolerance.accepts(a, b, dtype))
            }
        }
}

#[test]
fn every_function_agrees_with_numpy() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("cases.json")).unwrap();
    assert!(cases.len() > 200);
    let mut failures = Vec::new();
    for (number, (name, moves, arrays, arguments, results)) in cases.iter().enumerate() {
        let mut dtypes = vec![None];
        if *moves > 0 {
            dtypes.extend(DType::NUMERIC.iter().copied().map(Some));
            dtypes.extend((!writes(name) && name != "pull_rows_into").then_some(Some(DType::Utf8)));
        }
        let mut variants = dtypes.into_iter().flat_map(|dtype| (0..6).map(move |turn| (dtype, turn)));
        failures.extend(variants.find_map(|(dtype, turn)| {
            let input = |(i, array)| {
                load(array, dtype.filter(|_| i < *moves), Arrangement::nth((turn + i * turn) % 6))
            };
            let expected: Vec<_> = results.iter().map(|result| load(result, dtype, Arrangement::C)).collect();
            let actual = call(name, arrays.iter().enumerate().map(input).collect(), arguments);
            let is_right = actual.as_ref().is_ok_and(|actual| {
                actual.len() == expected.len()
                    && actual.iter().zip(&expected).all(|(a, b)| agree(a, b, name.contains("fft")))
            });
            (!is_right).then(|| {
                format!(
                    "case {number}, {name}{arguments:?}, {dtype:?}, {turn}: {actual:?} is not {expected:?}"
                )
            })
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
