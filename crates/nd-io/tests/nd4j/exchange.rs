//! Files and results of ND4J 1.0.0-M2.1. `tests/nd4j/run` makes them afresh, and has ND4J open ours.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::sync::LazyLock;

use nd_array::{DType, ErrorKind, Metric, NDArray, Order, Result};
use nd_io::Format;
use nd_io::compress::{decode_bitmap, decode_threshold, encode_bitmap, encode_threshold};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::{FORMATS, assert_same, bytes_of, cases};

static THEIRS: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let fresh = std::env::var_os("ND4J_WROTE").map(|path| std::fs::read(path).unwrap());
    let mut zip =
        ZipArchive::new(Cursor::new(fresh.unwrap_or(include_bytes!("written-by-nd4j.zip").into()))).unwrap();
    let count = zip.len();
    let member = |number| {
        let (mut member, mut bytes) = (zip.by_index(number).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        (member.name().unwrap().into_owned(), bytes)
    };
    (0..count).map(member).collect()
});

fn zipped(members: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn result(name: &str) -> NDArray {
    nd_io::read(THEIRS[&format!("results/{name}")].as_slice()).unwrap()
}

/// In a data set the case is the last array, after these.
fn companions(format: Format) -> Result<(Vec<(&'static str, NDArray)>, &'static str)> {
    let (ones, labels) = (|width| NDArray::ones([2, width], DType::F32), NDArray::zeros([2, 1], DType::F32)?);
    Ok(match format {
        Format::DataSet => (vec![("features", ones(2)?), ("labels", labels)], "labels_mask"),
        Format::MultiDataSet => (
            vec![
                ("features_0", ones(2)?),
                ("features_1", ones(3)?),
                ("labels_0", labels),
                ("features_mask_1", ones(1)?),
            ],
            "labels_mask_0",
        ),
        _ => (Vec::new(), "arr_0"),
    })
}

#[test]
fn we_open_what_nd4j_wrote() -> Result<()> {
    let (cases, mut opened) = (BTreeMap::from_iter(cases::all()?), 0);
    for (path, bytes) in THEIRS.iter() {
        let (format, name) = path.trim_start_matches("unsound/").split_once('/').unwrap();
        let Ok(format) = format.parse::<Format>() else { continue };
        let expected = &cases[name.trim_end_matches("-GZIP").trim_end_matches("-NOOP")];
        let found = nd_io::read_all(bytes.as_slice());
        if format == Format::Nd4jJson
            && matches!(expected.dtype(), DType::BF16 | DType::U16 | DType::U32 | DType::U64)
        {
            assert!(
                found.unwrap_err().to_string().contains("but there are 0"),
                "ND4J leaves the elements out of {path}"
            );
            continue;
        }
        let (mut found, (companions, name)) =
            (found.unwrap_or_else(|error| panic!("{path}: {error}")), companions(format)?);
        assert_same(format, &found.remove(name)?, expected, path);
        assert!(found.iter().map(|(name, array)| (name, array.clone())).eq(companions), "{path}");
        opened += 1;
    }
    assert!(opened > 350, "{opened}");
    Ok(())
}

#[test]
fn we_write_what_nd4j_would() -> Result<()> {
    let accents = NDArray::from_strings(["Zoë", "日本"], 2)?;
    let mut ours = vec![("accents".to_string(), bytes_of(Format::FlatArray, &accents))];
    for (case, array) in cases::all()? {
        for format in FORMATS {
            let ((companions, name), mut bytes) = (companions(format)?, Vec::new());
            if let Err(error) =
                format.write_all(&mut bytes, companions.into_iter().chain([(name, array.clone())]))
            {
                assert_eq!(error.kind(), ErrorKind::DType, "{error}");
                continue;
            }
            let path = format!("{format}/{case}");
            let is_canonical = ["-cube", "-fortran", "-scalar"].iter().any(|kind| case.ends_with(kind));
            if is_canonical && matches!(format, Format::Nd4j | Format::BinarySerde | Format::DataSet) {
                assert_eq!(
                    &bytes,
                    THEIRS.get(&path).unwrap_or_else(|| &THEIRS[&format!("unsound/{path}")]),
                    "{path}"
                );
            }
            ours.push((path, bytes));
        }
    }
    std::env::var_os("ND4J_WILL_READ").map_or(Ok(()), |path| Ok(std::fs::write(path, zipped(ours))?))
}

fn operands() -> Result<(NDArray, NDArray)> {
    let x = cases::cube(DType::F64)?;
    Ok((x.clone(), (&x * &x + 3) % 5))
}

#[test]
fn tads_and_reduce3_agree() -> Result<()> {
    use Metric::*;
    let (x, y) = operands()?;
    let fortran = x.dup(Order::F)?;
    for axes in [&[0][..], &[1], &[2], &[0, 1], &[0, 2], &[1, 2]] {
        let suffix: String = axes.iter().map(i32::to_string).collect();
        let tads = result(&format!("tads-{suffix}"));
        assert!(
            fortran.tads(axes)?.eq((0..tads.shape()[0]).map(|number| tads.row(number).unwrap())),
            "{axes:?}"
        );
        for metric in [Dot, Euclidean, Manhattan, CosineSimilarity, CosineDistance, Hamming, Jaccard] {
            let (ours, theirs) = (x.distance(&y, metric, axes)?, result(&format!("{metric:?}-{suffix}")));
            // ND4J gives some of these as `f32` whatever the inputs are.
            let tolerance = if theirs.dtype() == DType::F32 { 1e-6 } else { 1e-12 };
            let agree = (ours.is_close(&theirs, tolerance, tolerance)?
                | (ours.is_nan()? & theirs.is_nan()?))
            .all(..)?
            .item()?;
            assert!(
                agree && ours.shape() == theirs.shape(),
                "{metric:?} along {axes:?}: {ours:?} is not {theirs:?}"
            );
        }
    }
    assert!(x.pairwise_distances(&y, Euclidean, 2)?.all_close(result("pairs"), 1e-14, 0.0)?);
    Ok(())
}

#[test]
fn encodings_agree_word_for_word() -> Result<()> {
    for len in [5, 32, 100] {
        let gradient: NDArray = (0..len).map(|i| (i * 7 % 13 - 6) as f32 / 8.0).collect();
        let [mut listed, mut capped, mut mapped] = [(); 3].map(|()| gradient.clone());
        let (mut from_list, mut from_map) = (gradient.ones_like()?, gradient.ones_like()?);
        let (entries, bitmap) =
            (encode_threshold(&mut listed, 0.5, None)?.unwrap(), encode_bitmap(&mut mapped, 0.5)?.encoded);
        decode_threshold(&entries, &mut from_list)?;
        decode_bitmap(&bitmap, &mut from_map)?;
        for (name, ours) in [
            ("threshold-words", entries),
            ("threshold-residual", listed),
            ("threshold-decoded", from_list),
            ("capped-words", encode_threshold(&mut capped, 0.5, Some(2))?.unwrap()),
            ("bitmap-words", bitmap),
            ("bitmap-residual", mapped),
            ("bitmap-decoded", from_map),
        ] {
            assert_eq!(ours, result(&format!("{name}-{len}")), "{name} of {len}");
        }
    }
    Ok(())
}

#[test]
fn a_models_normalizer_gives_its_statistics() -> Result<()> {
    let (x, y) = operands()?;
    let (x, y) = (x.reshape([6, 4])?, y.reshape([6, 4])?);
    for (kind, expected) in [
        ("STANDARDIZE", vec![("features_mean", x.mean(0)?), ("features_std", x.std(0, 0)?)]),
        (
            "MIN_MAX",
            vec![
                ("features_min", x.min(0)?),
                ("features_max", x.max(0)?),
                ("labels_min", y.min(0)?),
                ("labels_max", y.max(0)?),
            ],
        ),
    ] {
        let members = [
            ("coefficients.bin", bytes_of(Format::Nd4j, &x)),
            ("normalizer.bin", THEIRS[&format!("normalizers/{kind}")].clone()),
        ];
        let model =
            nd_io::read_all(zipped(members.map(|(name, bytes)| (name.to_string(), bytes))).as_slice())?;
        assert!(model.len() == 1 + expected.len() && model.get("coefficients")? == &x);
        for (name, statistic) in expected {
            assert!(model.get(name)?.all_close(statistic, 1e-6, 0.0)?, "{name}");
        }
    }
    Ok(())
}
