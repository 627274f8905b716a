//! The payloads of the codecs, and the threshold and bitmap encodings. An input is a choice of encoding, one of
//! dtype, a number of elements and the payload.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nd_fuzz::checks::{assert_same, parsed};
use nd_fuzz::seeds;
use nd4j::compress::Codec::*;
use nd4j::compress::{self, Codec, Compressed};
use nd4j::{DType, NDArray};

const CODECS: [Codec; 8] = [Noop, Gzip, Float16, Float8, Int8, UInt8, Int16, Threshold(0.5)];
const ENTRIES: u8 = 8;
const BITMAP: u8 = 9;

fn inputs() -> Vec<Vec<u8>> {
    let mut inputs = Vec::new();
    for ((number, &dtype), len) in
        (0..).zip(DType::NUMERIC.iter()).flat_map(|dtype| [(dtype, 3), (dtype, 40)])
    {
        let array = NDArray::arange(-2.0, f64::from(len) - 2.0, 1.0).unwrap().cast(dtype).unwrap();
        let mut add = |choice, payload: &[u8]| inputs.push([&[choice, number, len], payload].concat());
        for (choice, codec) in (0..).zip(CODECS) {
            _ = codec.compress(&array).map(|compressed| add(choice, compressed.payload()));
        }
        let entries = compress::encode_threshold(&mut array.clone(), 0.5, None).ok().flatten();
        let bitmap = compress::encode_bitmap(&mut array.clone(), 0.5).ok().map(|bitmap| bitmap.encoded);
        for (choice, words) in [(ENTRIES, entries), (BITMAP, bitmap)] {
            _ = words.map(|words| add(choice, Noop.compress(words).unwrap().payload()));
        }
    }
    inputs
}

fn expand(codec: Codec, dtype: DType, len: usize, payload: &[u8]) -> Option<()> {
    let array = parsed(Compressed::from_parts(codec, len, dtype, payload.into()).ok()?.decompress())?;
    assert_eq!((array.dtype(), array.shape()), (dtype, &[len][..]));
    // Any elements can be encoded, and what was encoded decodes.
    for other in CODECS {
        let Ok(compressed) = other.compress(&array) else { continue };
        let again = compressed.decompress().unwrap();
        if matches!(other, Noop | Gzip) {
            assert_same(&again, &array);
        }
    }
    let bitmap = compress::encode_bitmap(&mut array.clone(), 0.5).ok()?;
    compress::decode_bitmap(&bitmap.encoded, &mut array.clone()).unwrap();
    Some(())
}

fn decode(is_bitmap: bool, dtype: DType, len: usize, payload: &[u8]) {
    let words: Vec<_> = payload.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect();
    let (words, before) =
        (NDArray::from_slice(&words, words.len()).unwrap(), NDArray::ones(len, dtype).unwrap());
    let mut target = before.clone();
    let outcome = match is_bitmap {
        true => compress::decode_bitmap(&words, &mut target),
        false => compress::decode_threshold(&words, &mut target),
    };
    if parsed(outcome).is_none() {
        assert_same(&target, &before);
    }
}

fuzz_target!(init: seeds::plant(inputs), |input: &[u8]| {
    let &[choice, dtype, len, ref payload @ ..] = input else { return };
    let dtype = DType::NUMERIC[usize::from(dtype) % DType::NUMERIC.len()];
    match CODECS.get(usize::from(choice)) {
        Some(&codec) => _ = expand(codec, dtype, len.into(), payload),
        None => decode(choice == BITMAP, dtype, len.into(), payload),
    }
});
