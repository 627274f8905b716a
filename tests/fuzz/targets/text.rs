//! ND4J's JSON, txt and base64, the serde form, and CSV.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use nd_fuzz::checks::{assert_same, parsed};
use nd_fuzz::{formats, mutate, seeds};
use nd4j::io::{CsvOptions, DecimalMark, Format};
use nd4j::{DType, NDArray};

const FORMATS: &[Format] =
    &[Format::Nd4jJson, Format::Nd4jJsonBase64, Format::Nd4jJsonLegacy, Format::Nd4jTxt, Format::Nd4jBase64];
const JSON: u8 = b'J';
const POSTCARD: u8 = b'P';
/// Two bytes of options follow it.
const CSV: u8 = b'C';

const TABLES: [&str; 5] = [
    "Samples\n\nsite;a;b\nnorth;1.234,5;−7,25\nsouth;;NA\nTotal;1;2\n",
    "sep=|\r\n# a|b\r\n1 234,5|TRUE|\r\n",
    "\u{feff}a\tb\n\"1,234.5\"\t#N/A\n",
    "  1   2e3\n -inf  nan\n",
    "a,b\n\"x\"\"y\",'=1\n",
];

fn inputs() -> Vec<Vec<u8>> {
    let mut inputs = formats::seeds(FORMATS);
    for array in seeds::arrays() {
        inputs.push([vec![JSON], serde_json::to_vec(&array).unwrap()].concat());
        inputs.push([vec![POSTCARD], postcard::to_allocvec(&array).unwrap()].concat());
        let mut table = vec![CSV, 0, 0];
        inputs.extend(Format::Csv.write(&mut table, &array).is_ok().then_some(table));
    }
    inputs.push(br#"J{"data":[1,"NaN"],"shape":[1],"dtype":"complex64"}"#.into());
    inputs.push([&[CSV, 0, 0][..], b"\xff\xfe1\0,\x002\0\n\0"].concat());
    inputs.extend(TABLES.map(|table| [&[CSV, 0, 0], table.as_bytes()].concat()));
    inputs
}

fn serde_round_trip(array: NDArray) {
    assert_same(&serde_json::from_slice(&serde_json::to_vec(&array).unwrap()).unwrap(), &array);
    assert_same(&postcard::from_bytes(&postcard::to_allocvec(&array).unwrap()).unwrap(), &array);
}

fn csv(layout: u8, content: u8, text: &[u8]) {
    use DType::*;
    let dtype = [F64, Utf8, F32, F16, I64, U64, I8, Bool][usize::from(content & 7)];
    let mut options = CsvOptions::new().dtype(dtype).skip_rows((layout >> 6).into());
    if let Some(&delimiter) = [' ', ';', '\t'].get(usize::from(!layout & 3)) {
        options = options.delimiter(delimiter);
    }
    if let Some(&mark) = [DecimalMark::Point, DecimalMark::Comma].get(usize::from(!layout >> 2 & 3)) {
        options = options.decimal_mark(mark);
    }
    if layout & 16 != 0 {
        options = options.header(layout & 32 != 0);
    }
    options = match content >> 3 & 3 {
        1 => options.columns(["b", "A"]),
        2 => options.columns_at([2, 0]),
        3 => options.max_rows((content >> 5).into()),
        _ => options,
    };
    let Some(table) = parsed(options.read(text)).filter(|table| !table.values.is_empty()) else { return };
    let plain = CsvOptions::new().delimiter(',').decimal_mark(DecimalMark::Point).header(false).dtype(dtype);
    let mut written = Vec::new();
    plain.write(&mut written, &table.values).unwrap();
    assert_same(&plain.read(&written[..]).unwrap().values, &table.values);
}

fuzz_target!(init: seeds::plant(inputs), |input: &[u8]| match input {
    [JSON, text @ ..] => _ = serde_json::from_slice(text).map(serde_round_trip),
    [POSTCARD, bytes @ ..] => _ = postcard::from_bytes(bytes).map(serde_round_trip),
    [CSV, layout, content, text @ ..] => csv(*layout, *content, text),
    _ => formats::check(FORMATS, input),
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::numbers(data, size, most, seed)
});
