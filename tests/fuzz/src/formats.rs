//! Fuzzing the formats of `nd4j::io`. The first byte of an input chooses among a target's formats.

use nd4j::io::{self, Format, NamedArrays};

use crate::checks::{MOST_ELEMENTS, assert_same, parsed};
use crate::seeds;

/// The files that we write in these formats, and the given files that have one of them.
pub fn seeds(formats: &[Format]) -> Vec<Vec<u8>> {
    let (given, arrays, mut inputs) = (seeds::files(), seeds::arrays(), Vec::new());
    for (choice, &format) in (0..).zip(formats) {
        for array in &arrays {
            let (mut input, count) = (vec![choice], if format.holds_sets() { 2 } else { 1 });
            let entries = [("features", array), ("labels", &arrays[0])].into_iter().take(count);
            inputs.extend(format.write_all(&mut input, entries).is_ok().then_some(input));
        }
        let own = given.iter().filter(|file| Format::of_bytes(file).is_ok_and(|found| found == format));
        inputs.extend(own.map(|file| [&[choice], &file[..]].concat()));
    }
    inputs
}

pub fn check(formats: &[Format], input: &[u8]) {
    let [choice, bytes @ ..] = input else { return };
    let format = formats[usize::from(*choice) % formats.len()];
    parsed(Format::of_bytes(bytes));
    let Some(arrays) = parsed(format.read_all(bytes)) else { return };
    if arrays.iter().all(|(_, array)| array.len() <= MOST_ELEMENTS) {
        arrays.iter().for_each(|(_, array)| drop(array.to_string()));
        round_trip(format, &arrays);
    }
}

/// A format may refuse what it has read, as the JSON ones do with each other's dtypes.
fn round_trip(format: Format, arrays: &NamedArrays) {
    let mut bytes = Vec::new();
    if format.write_all(&mut bytes, arrays).is_err() {
        return;
    }
    let again = format.read_all(&bytes[..]).unwrap();
    if !arrays.is_empty() {
        assert!(io::read_all(&bytes[..]).unwrap().names().eq(again.names()));
    }
    assert_eq!(again.len(), arrays.len());
    for (name, array) in arrays {
        let got = again.get(name).unwrap();
        match format {
            // These record no dtype.
            Format::Nd4jTxt | Format::Nd4jJsonLegacy => assert_same(&got.cast(array.dtype()).unwrap(), array),
            _ => assert_same(got, array),
        }
    }
}
