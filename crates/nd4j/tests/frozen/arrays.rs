//! Dense, sparse and compressed arrays.

use nd4j::compress::{self, Codec, Compressed};
use nd4j::io::{self, Format};
use nd4j::sparse::{Coo, matrix_market};
use nd4j::{Complex, DType, ErrorKind, NDArray, Order, Result, array};

use crate::{frozen, frozen_bytes};

/// In F order, which some formats keep.
fn matrix() -> NDArray {
    array![[0.1, -2.5, 3e30], [0.0, 5e-30, 1.0 / 3.0]].dup(Order::F).unwrap()
}

fn sample(dtype: DType) -> Result<NDArray> {
    let whole = array![[0, 1, 2], [3, 100, 127]];
    match dtype {
        DType::Utf8 => NDArray::from_strings(["", "a", "größe", "x,y", "\"", "数"], [2, 3]),
        _ if dtype.is_complex() => (whole * Complex::new(0.5, -2.0)).cast(dtype),
        _ if dtype.is_float() => (whole * -0.25).cast(dtype),
        _ => whole.cast(dtype),
    }
}

fn dtypes() -> impl Iterator<Item = DType> {
    DType::NUMERIC.iter().copied().chain([DType::Utf8])
}

fn written(format: Format, array: &NDArray) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match format {
        Format::DataSet => format.write_all(&mut bytes, [("features", array)])?,
        Format::MultiDataSet => format.write_all(&mut bytes, [("features_0", array)])?,
        _ => format.write(&mut bytes, array)?,
    }
    Ok(bytes)
}

fn is_absent(format: Format) -> bool {
    let written = written(Format::ArrowTensor, &matrix());
    format == Format::ArrowTensor && written.is_err_and(|error| error.kind() == ErrorKind::Unsupported)
}

/// A format that is added fails here until it has a file.
#[test]
fn a_file_of_each_format_opens() -> Result<()> {
    let not_for_arrays = [Format::Dl4jModel, Format::FlatGraph, Format::FlatResult];
    for &format in Format::ALL.iter().filter(|format| !not_for_arrays.contains(format)) {
        let bytes = frozen_bytes(&format!("matrix.{format}"), || written(format, &matrix()))?;
        let found = match format {
            Format::NpzCompressed => Some(Format::Npz),
            Format::Csv | Format::Tsv => None,
            _ => Some(format),
        };
        assert_eq!(Format::of_bytes(&bytes).ok(), found);
        if is_absent(format) {
            eprintln!("{format} is NOT CHECKED without the feature `arrow`");
            continue;
        }
        let array = format.read(bytes.as_slice())?;
        assert_eq!((array.dtype(), &array), (DType::F64, &matrix()), "{format}");
    }
    Ok(())
}

/// The hundreds of files are the members of one, each named by its format and its dtype.
#[test]
fn each_dtype_of_each_format_opens() -> Result<()> {
    let path = frozen("dtypes.npz", |path| {
        let pairs = Format::ALL.iter().flat_map(|&format| dtypes().map(move |dtype| (format, dtype)));
        let file = |(format, dtype)| {
            Some((format!("{format} {dtype}"), NDArray::from(written(format, &sample(dtype).ok()?).ok()?)))
        };
        Format::NpzCompressed.save_all(path, pairs.filter_map(file))
    })?;
    let files = io::load_all(path)?;
    assert!(files.len() > 200, "{}", files.len());
    for (name, bytes) in &files {
        let (format, dtype) = name.split_once(' ').unwrap();
        let (format, dtype, bytes) = (format.parse()?, dtype.parse()?, bytes.as_slice::<u8>()?);
        let array = match format {
            _ if is_absent(format) => continue,
            Format::Csv | Format::Tsv => io::CsvOptions::new().dtype(dtype).header(false).read(bytes)?.values,
            _ => format.read(bytes)?,
        };
        assert_eq!(array, sample(dtype)?, "{name}");
        assert!(
            array.dtype() == dtype || [Format::Nd4jTxt, Format::Nd4jJsonLegacy].contains(&format),
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn serde_forms_open() -> Result<()> {
    let all = || dtypes().map(sample).chain([Ok(array![f64::NEG_INFINITY])]).collect::<Result<Vec<_>>>();
    let text = frozen_bytes("serde.json", || Ok(serde_json::to_vec(&all()?).unwrap()))?;
    let binary = frozen_bytes("serde.postcard", || Ok(postcard::to_allocvec(&all()?).unwrap()))?;
    let forms: [Vec<NDArray>; 2] =
        [serde_json::from_slice(&text).unwrap(), postcard::from_bytes(&binary).unwrap()];
    for arrays in forms {
        assert_eq!(arrays.len(), 17);
        for array in &arrays[..16] {
            assert_eq!(*array, sample(array.dtype())?);
        }
        assert_eq!(arrays[16], array![f64::NEG_INFINITY]);
    }
    Ok(())
}

#[test]
fn matrix_market_opens() -> Result<()> {
    let sparse = frozen("coordinate.mtx", |path| matrix_market::save(path, &Coo::from_dense(matrix())?))?;
    let dense = frozen("array.mtx", |path| matrix_market::save_dense(path, matrix()))?;
    for path in [sparse, dense] {
        assert_eq!(matrix_market::load(path)?.to_dense()?, matrix());
    }
    Ok(())
}

#[test]
fn payloads_of_codecs_open() -> Result<()> {
    use Codec::*;
    let exact = array![[2.0_f32, 0.0], [2.0, 2.0]];
    let codecs = [
        ("noop", Noop),
        ("gzip", Gzip),
        ("float16", Float16),
        ("float8", Float8),
        ("int8", Int8),
        ("uint8", UInt8),
        ("int16", Int16),
        ("threshold", Threshold(2.0)),
    ];
    for (name, codec) in codecs {
        let payload =
            frozen_bytes(&format!("payload.{name}"), || Ok(codec.compress(&exact)?.payload().into()))?;
        assert_eq!(
            Compressed::from_parts(codec, [2, 2], DType::F32, payload)?.decompress()?,
            exact,
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn gradient_encodings_open() -> Result<()> {
    let gradient = || array![0.7_f32, -0.1, -0.6, 0.0];
    let path = frozen("encodings.npz", |path| {
        let threshold = compress::encode_threshold(&mut gradient(), 0.5, None)?.unwrap();
        let bitmap = compress::encode_bitmap(&mut gradient(), 0.5)?.encoded;
        io::save_all(path, [("threshold", threshold), ("bitmap", bitmap)])
    })?;
    let (words, mut total) = (io::load_all(path)?, gradient().zeros_like()?);
    compress::decode_threshold(words.get("threshold")?, &mut total)?;
    assert_eq!(total, array![0.5, 0.0, -0.5, 0.0]);
    compress::decode_bitmap(words.get("bitmap")?, &mut total)?;
    assert_eq!(total, array![1.0, 0.0, -1.0, 0.0]);
    Ok(())
}
