//! Sizes past 2^31 and 2^32 bytes.
#![cfg(target_pointer_width = "64")]

use nd_array::{DType, NDArray};
use nd_io::Format;

use crate::{assert_same, counting};

#[test]
#[cfg(unix)]
fn a_sparse_file_of_5_gib_is_mapped() {
    use std::os::unix::fs::FileExt;
    let header = crate::npy_with("{'descr': '|u1', 'fortran_order': False, 'shape': (5, 1073741824)}", &[]);
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().write_all_at(&header, 0).unwrap();
    file.as_file().write_all_at(&[9], header.len() as u64 + (5 << 30) - 1).unwrap();
    // SAFETY: the file is this test's own.
    let array = unsafe { nd_io::map(&file) }.unwrap();
    assert_eq!([[4, -1], [0, -1]].map(|index| array.get::<u8>(index).unwrap()), [9, 0]);
}

#[test]
#[ignore = "needs 5 GiB of memory and of disk"]
fn files_over_4_gib_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    // An odd length, so that an offset that wrapped would land in the middle of a row.
    let row = counting(&[1_000_003], DType::U32);
    let (large, after) = (row.broadcast_to([1100, row.len()]).unwrap(), counting(&[3], DType::U8));
    for format in [Format::Npy, Format::Npz, Format::Safetensors] {
        let path = folder.path().join("large");
        let set: &[(&str, &NDArray)] = &[("arr_0", &large), ("after", &after)];
        format.save_all(&path, set[..1 + usize::from(format.holds_sets())].iter().copied()).unwrap();
        assert!(path.metadata().unwrap().len() > 1 << 32);
        let found = nd_io::load_named(&path, "arr_0").unwrap();
        assert_eq!(found.shape(), large.shape());
        let expected = row.as_slice::<u32>().unwrap();
        assert!(
            found.as_slice::<u32>().unwrap().chunks(row.len()).all(|found| found == expected),
            "{format}"
        );
        if format.holds_sets() {
            assert_same(&nd_io::load_named(&path, "after").unwrap(), &after, format.name());
        }
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
#[ignore = "needs 3 GiB of memory and of disk"]
fn npy_files_hold_more_than_2_to_the_31_elements() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.npy");
    let row = counting(&[1_000_003], DType::U32).remainder(7).unwrap();
    for dtype in [DType::U8, DType::Bool] {
        let row = row.cast(dtype).unwrap();
        nd_io::save(&path, row.broadcast_to([2200, row.len()]).unwrap()).unwrap();
        let found = nd_io::load(&path).unwrap();
        assert_eq!(found.shape(), [2200, row.len()]);
        // Saving a packed array takes another way than a broadcast one.
        nd_io::save(&path, found).unwrap();
        assert!(nd_io::load(&path).unwrap().tads(1).unwrap().all(|found| found == row), "{dtype}");
    }
}
