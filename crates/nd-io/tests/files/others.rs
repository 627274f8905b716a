//! Files that NumPy, safetensors and PyArrow wrote.

use std::fs::File;
use std::io::Read;

use nd_array::{Complex, DType, NDArray, Order};
use nd_io::Format;

use crate::{assert_fails, assert_same, bytes_of, counting, fixture, npy_with, words};

fn expected(dtype: DType) -> NDArray {
    let real = || counting(&[2, 3, 4], dtype);
    match dtype {
        DType::Utf8 => words(),
        _ if dtype.is_complex() => real() * Complex::new(1.0, -2.0),
        _ => real(),
    }
}

fn member(name: &str) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(File::open(fixture("forms.npz")).unwrap()).unwrap();
    let mut bytes = Vec::new();
    archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn npy_of_every_dtype_and_order_is_read_and_written_as_numpy_does() {
    let mut count = 0;
    for (name, array) in nd_io::load_all(fixture("forms.npz")).unwrap() {
        let Some((dtype, form)) = name.split_once('/') else { continue };
        assert_same(&array, &expected(dtype.parse().unwrap()), &name);
        assert!(array.is_contiguous(if form == "f" { Order::F } else { Order::C }), "{name}");
        let twin = if form == "big" { format!("{dtype}/c") } else { name };
        assert_eq!(bytes_of(Format::Npy, &array), member(&twin), "{twin}");
        count += 1;
    }
    assert_eq!(count, 45);
}

#[test]
fn each_header_version_is_read() {
    for major in 1..=3 {
        let bytes = member(&format!("version{major}"));
        assert_eq!(bytes[6], major);
        let expected = NDArray::from_vec(vec![1_i16, 2, 3, 4, 5, 6], [2, 3]).unwrap();
        assert_same(&nd_io::read(bytes.as_slice()).unwrap(), &expected, "big-endian, F order");
    }
}

#[test]
fn headers_of_any_rank_are_numpys() {
    let mut cases = vec![
        ("scalar".to_owned(), NDArray::scalar(7_i64).unwrap()),
        ("empty".into(), NDArray::zeros([0, 3], DType::F32).unwrap()),
        ("vector".into(), counting(&[5], DType::F64)),
    ];
    cases.extend(
        (1..=32).map(|rank| (format!("rank{rank}"), NDArray::ones(vec![1; rank], DType::U8).unwrap())),
    );
    for (name, array) in cases {
        assert_same(&nd_io::read(member(&name).as_slice()).unwrap(), &array, &name);
        assert_eq!(bytes_of(Format::Npy, &array), member(&name), "{name}");
    }
}

#[test]
fn headers_of_other_writers_are_read() {
    for header in [
        "{'descr': '|u1', 'fortran_order': False, 'shape': (1L, 2L), }\n",
        "{\"shape\":(1,2,),\"descr\":\"<u1\",\"fortran_order\":True}",
    ] {
        assert_same(
            &nd_io::read(&npy_with(header, &[0, 1])[..]).unwrap(),
            &counting(&[1, 2], DType::U8),
            header,
        );
    }
}

#[test]
fn byte_strings_are_text() {
    let expected = NDArray::from_strings(["ab", "", "cde"], 3).unwrap();
    assert_same(&nd_io::read(member("bytes").as_slice()).unwrap(), &expected, "bytes");
}

#[test]
fn what_has_no_dtype_is_refused_by_name_and_spares_the_rest() {
    let path = fixture("refused.npz");
    for name in ["pickled", "structured", "datetime64", "bfloat16"] {
        let message = nd_io::load_named(&path, name).unwrap_err().to_string();
        assert!(message.contains("refused.npz") && message.matches(name).count() == 2, "{message}");
    }
    assert_same(&nd_io::load_named(&path, "good").unwrap(), &counting(&[3], DType::I64), "good");
    assert_fails(Format::Npy.read(&b"\x80\x04\x95\x05\0\0\0\0\0\0\0"[..]), &["pickle"]);
}

#[test]
fn savez_compressed_is_read() {
    let arrays = nd_io::load_all(fixture("compressed.npz")).unwrap();
    assert_eq!(Vec::from_iter(arrays.names()), ["words", "arr_0"]);
    assert_same(arrays.get("arr_0").unwrap(), &expected(DType::I32), "arr_0");
    assert_same(arrays.get("words").unwrap(), &words(), "words");
}

#[test]
fn safetensors_of_every_dtype_are_read() {
    let arrays = nd_io::load_all(fixture("dtypes.safetensors")).unwrap();
    assert_eq!(arrays.len(), 14);
    for (name, array) in &arrays {
        assert_same(array, &expected(name.parse().unwrap()), name);
        assert_same(&nd_io::load_named(fixture("dtypes.safetensors"), name).unwrap(), array, name);
    }
}

#[test]
fn the_safetensors_crate_reads_what_is_written() {
    let (mut bytes, transposed) = (Vec::new(), counting(&[2, 2], DType::U16).t());
    Format::Safetensors
        .write_all(&mut bytes, [("a", &counting(&[3], DType::U8)), ("b", &transposed)])
        .unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(file.tensor("a").unwrap().data(), [0, 1, 2]);
    let second = file.tensor("b").unwrap();
    assert_eq!((second.shape(), second.data()), (&[2, 2][..], &[0, 0, 2, 0, 1, 0, 3, 0][..]));
}

#[test]
#[cfg(feature = "arrow")]
fn pyarrows_tensors_are_read_one_after_another() {
    let mut file = File::open(fixture("three.tensor")).unwrap();
    for dtype in [DType::F32, DType::I16, DType::F16] {
        assert_same(&Format::ArrowTensor.read(&mut file).unwrap(), &expected(dtype), dtype.name());
    }
}

#[test]
#[cfg(not(feature = "arrow"))]
fn a_tensor_names_the_feature_that_it_needs() {
    assert_fails(nd_io::load(fixture("three.tensor")), &["feature `arrow`"]);
}
