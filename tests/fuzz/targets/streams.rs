//! ND4J's binary streams, and the files that are made of them.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nd_fuzz::{formats, seeds};
use nd4j::compress::Codec;
use nd4j::io::Format;
use nd4j::{DType, array};

const FORMATS: &[Format] =
    &[Format::Nd4j, Format::BinarySerde, Format::DataSet, Format::MultiDataSet, Format::Dl4jModel];

/// Compressed streams, which we read but do not write.
fn compressed() -> impl Iterator<Item = Vec<u8>> {
    let codecs = [("GZIP", Codec::Gzip), ("FLOAT8", Codec::Float8), ("THRESHOLD", Codec::Threshold(0.5))];
    codecs.into_iter().map(|(name, codec)| {
        let (array, mut input) = (array![1.0, 0.0, -2.0].cast(DType::F32).unwrap(), vec![0]);
        let compressed = codec.compress(&array).unwrap();
        Format::Nd4j.write(&mut input, &array).unwrap();
        input.truncate(input.len() - b"\0\x05FLOAT".len() - array.byte_len());
        input.extend([b"\0\x0aCOMPRESSED\0", &[name.len() as u8][..], name.as_bytes()].concat());
        let sizes = [compressed.payload().len(), array.byte_len(), array.len()];
        input.extend(sizes.iter().flat_map(|&size| (size as u64).to_be_bytes()));
        [&input, &1_i32.to_be_bytes()[..], compressed.payload()].concat()
    })
}

fuzz_target!(
    init: seeds::plant(|| formats::seeds(FORMATS).into_iter().chain(compressed()).collect()),
    |input: &[u8]| formats::check(FORMATS, input)
);
