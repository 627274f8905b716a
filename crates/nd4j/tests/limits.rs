//! The limits of docs/limits.md that no crate's own suite shows. Views and endless readers stand for inputs that
//! would be enormous.

use std::fmt::Debug;
use std::io::{self, Read};

use nd4j::compress::{self, Codec};
use nd4j::graph::Graph;
use nd4j::io::{CsvOptions, Format};
use nd4j::sparse::{Coo, matrix_market};
use nd4j::{DType, NDArray, Result, array, nn};

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, words: &str) {
    let message = result.expect_err("a refusal").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

fn vast(shape: &[usize]) -> Result<NDArray> {
    NDArray::scalar(1.0_f32)?.broadcast_to(shape)
}

fn npy(descr: &str, shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat()
}

#[test]
fn no_op_passes_the_highest_rank() -> Result<()> {
    let (full, half) = (NDArray::ones([1; 32], DType::F32)?, NDArray::ones([1; 17], DType::F32)?);
    assert_refused(full.expand_dims(0), "limit of 32");
    assert_refused(NDArray::stack(&[&full], 0), "limit of 32");
    assert_refused(full.sliding_windows([1], [0]), "limit of 32");
    assert_refused(NDArray::einsum("abcdefghijklmnopq,ABCDEFGHIJKLMNOPQ", &[&half, &half]), "limit of 32");
    assert_refused(Coo::zeros([1; 33], DType::F32), "limit of 32");
    Ok(())
}

#[test]
fn no_file_passes_the_highest_rank() {
    let shape = format!("{:?}", [1; 33]);
    let files = [
        (Format::Nd4j, vec![0, 0, 0, 33]),
        (Format::Nd4j, b"\0\x04HEAP\0\0\0\x46\0\x03INT".into()),
        (Format::BinarySerde, vec![33, 0, 0, 0]),
        (Format::Nd4jJson, format!(r#"{{"dataType":"INT","shape":{shape},"data":[1]}}"#).into()),
        (Format::Nd4jTxt, format!(r#"{{"shape":{shape},"data":[1]}}"#).into()),
    ];
    for (format, bytes) in files {
        assert_refused(format.read(&bytes[..]), " 32");
    }
}

#[test]
fn windows_and_their_steps() -> Result<()> {
    let (images, side) = (vast(&[1, 1, 1 << 20, 1 << 20])?, 1 << 12);
    assert_refused(nn::max_pool(&images, &nn::Pool::new([side, side + 1])), "limit of 16777216");
    assert_refused(nn::max_pool(&images, &nn::Pool::new([1, 1]).stride(1_i64 << 31)), "to 2147483647");

    let (pixel, pool) = (vast(&[1, 1, 1, 1])?, nn::Pool::new([2, 2]).dilation(1 << 14).padding(1 << 13));
    assert_refused(nn::avg_pool_backward(&pixel, [1; 4], &pool), "limit of 16777216");
    Ok(())
}

#[test]
fn encodings_count_in_32_bits() -> Result<()> {
    assert_refused(Codec::Threshold(1.0).compress(vast(&[1 << 31])?), "limit of 2147483647");
    let header = array![0, i32::MIN, 1.0_f32.to_bits() as i32, 0];
    assert_refused(compress::decode_threshold(header, &mut array![0.0]), "-2147483648 elements");
    Ok(())
}

#[test]
fn a_vast_array_is_described_and_not_printed() -> Result<()> {
    assert!(vast(&[6; 7])?.to_string().starts_with("[279936 elements"));
    assert!(format!("{:#}", vast(&[10_000_001])?).starts_with("[10000001 elements"));
    Ok(())
}

#[test]
fn headers_are_refused_before_they_are_read() {
    let endless = |start: Vec<u8>| io::Cursor::new(start).chain(io::repeat(b' '));
    let npy = [&b"\x93NUMPY\x02\x00"[..], &(1_u32 << 20 | 1).to_le_bytes()].concat();
    assert_refused(Format::Npy.read(endless(npy)), "limit of 1048576");
    assert_refused(
        Format::Safetensors.read(endless(100_000_001_u64.to_le_bytes().into())),
        "limit of 100000000",
    );
    #[cfg(feature = "arrow")]
    assert_refused(
        Format::ArrowTensor.read(endless((1_u32 << 20 | 1).to_le_bytes().into())),
        "limit of 1048576",
    );
}

#[test]
fn strings_that_take_no_room() {
    assert_refused(Format::Npy.read(&npy("<U0", "(1048577,)")[..]), "limit of 2^20");
}

#[test]
fn a_stream_must_deliver_part_of_what_it_claims() {
    let file = npy("<f8", "(1000000000000000,)");
    assert_refused(Format::Npy.read(file.chain(io::repeat(0).take(1 << 20))), "cut short");
}

#[test]
fn endless_lines() {
    assert_refused(CsvOptions::new().read(io::repeat(b'1')), "limit of 256 MiB");
    assert_refused(matrix_market::read(io::BufReader::new(io::repeat(b'%'))), "limit of 1048576");
}

#[test]
fn flatbuffers_hold_under_2_gib() -> Result<()> {
    let array = vast(&[1 << 29])?;
    assert_refused(Format::FlatArray.write(io::sink(), &array), "2 GiB");
    let graph = Graph::builder().variable("w", &array).trace(|arrays| Ok(arrays["w"].t()))?;
    assert_refused(graph.to_bytes().map(drop), "2 GiB");

    // A file that is all one hole takes no room on the disk.
    let file = tempfile::NamedTempFile::new()?;
    file.as_file().set_len((1 << 31) + 1)?;
    assert_refused(Graph::load(&file).map(drop), "2 GiB");
    assert_refused(Format::FlatArray.load(&file), "2 GiB");
    Ok(())
}

#[test]
fn names_in_sets() {
    let x = array![1.0];
    assert_refused(Format::Npz.write_all(io::sink(), [("n".repeat(65_532), &x)]), "too long for a zip");
    let arrays = [("features_0", &x), ("features_65536", &x)];
    assert_refused(Format::MultiDataSet.write_all(io::sink(), arrays), "limit of 65536");
}
