//! Choosing formats, named sets, and saving safely.

use std::{fs, io};

use nd_array::{DType, ErrorKind, NDArray};
use nd_io::Format;

use crate::{assert_fails, assert_same, bytes_of, counting};

#[test]
fn content_wins_over_the_extension() {
    let (folder, array) = (tempfile::tempdir().unwrap(), counting(&[2, 3], DType::F64));
    let path = folder.path().join("table.CSV");
    nd_io::save(&path, &array).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "0.0,1.0,2.0\n3.0,4.0,5.0\n");
    for format in [Format::Csv, Format::Npy, Format::Npz, Format::Safetensors] {
        format.save(&path, &array).unwrap();
        assert_eq!(Format::of_file(&path).unwrap(), format);
        assert_same(&nd_io::load(&path).unwrap(), &array, format.name());
    }
}

#[test]
fn an_unknown_format_lists_the_known() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.xyz");
    assert_fails(nd_io::save(&path, counting(&[1], DType::U8)), &["notes.xyz", "npy", "safetensors"]);
    assert_eq!(nd_io::load(&path).unwrap_err().io_error().unwrap().kind(), io::ErrorKind::NotFound);
    fs::write(&path, "some words").unwrap();
    assert_fails(nd_io::load(&path), &["notes.xyz", "npy", "csv"]);
    assert_fails("jpeg".parse::<Format>(), &["jpeg", "npz"]);
    Format::ALL.iter().for_each(|&format| assert_eq!(format.to_string().parse::<Format>().unwrap(), format));
}

#[test]
fn sets_keep_their_names() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["zeta", "layer/0.weight", "größe", "", "a.npy"];
    let set = [4, 0, 2, 3, 1].map(|len| counting(&[len], DType::F32));
    for file in ["set.npz", "set.safetensors"] {
        let path = folder.path().join(file);
        nd_io::save_all(&path, names.iter().zip(&set)).unwrap();
        let mut arrays = nd_io::load_all(&path).unwrap();
        assert_eq!(Vec::from_iter(arrays.names()), names);
        assert_eq!(nd_io::read_all(fs::File::open(&path).unwrap()).unwrap(), arrays);
        for (name, array) in names.iter().zip(&set) {
            assert_same(&nd_io::load_named(&path, name).unwrap(), array, name);
            assert_same(&arrays.remove(name).unwrap(), array, name);
        }
        assert_fails(nd_io::load(&path), &[file, "5 arrays", "zeta", "load_all"]);
        assert_fails(nd_io::load_named(&path, "eta"), &["\"eta\"", "größe"]);
        assert_fails(nd_io::save_all(&path, [("a", &set[0]), ("a", &set[1])]), &["two arrays", "\"a\""]);

        nd_io::save_all(&path, &arrays).unwrap();
        assert!(nd_io::load_all(&path).unwrap().is_empty());
        assert_fails(nd_io::load(&path), &["no array"]);
    }
    assert_fails(
        nd_io::save_all(folder.path().join("one.npy"), names.iter().zip(&set)),
        &["one array, not 5"],
    );
}

#[test]
fn arrays_can_follow_each_other_in_a_stream() {
    let arrays = [counting(&[3], DType::U8), counting(&[2, 2], DType::F32)];
    for format in [Format::Npy, Format::Safetensors] {
        let bytes: Vec<u8> = arrays.iter().flat_map(|array| bytes_of(format, array)).collect();
        let mut rest = bytes.as_slice();
        arrays.iter().for_each(|array| assert_same(&format.read(&mut rest).unwrap(), array, format.name()));
        assert!(rest.is_empty());
    }
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, good) = (folder.path().join("set.npz"), counting(&[3], DType::I32));
    nd_io::save(&path, &good).unwrap();
    let before = fs::read(&path).unwrap();
    let outcome = nd_io::save_all(&path, [("a", &good), ("b", &counting(&[3], DType::BF16))]);
    assert_fails(outcome, &["set.npz", "\"b\"", "bf16"]);
    assert_fails(nd_io::save(&path, NDArray::from_strings(["a\0"], 1).unwrap()), &["NUL"]);
    assert_eq!(fs::read(&path).unwrap(), before);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_writer_that_fills_up_is_reported() {
    let array = counting(&[40, 2], DType::F64);
    for format in crate::round_trip::binary_formats().chain([Format::Csv]) {
        let mut room = vec![0; bytes_of(format, &array).len() - 1];
        assert_eq!(format.write(room.as_mut_slice(), &array).unwrap_err().kind(), ErrorKind::Io, "{format}");
    }
}

#[test]
fn an_error_keeps_its_kind_as_one_of_io() {
    let kind = |error: nd_array::Error| std::io::Error::from(error).kind();
    assert_eq!(kind(nd_io::load("absent.npy").unwrap_err()), std::io::ErrorKind::NotFound);
    assert_eq!(kind(nd_io::read(&b"\x93NUMPY"[..]).unwrap_err()), std::io::ErrorKind::InvalidData);
}
