//! The subscripts of `einsum`. An input is the subscripts, a `|`, and each operand's lengths as digits.

#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::fuzz_target;
use nd_fuzz::checks::parsed;
use nd_fuzz::seeds;
use nd4j::{DType, NDArray};

const INPUTS: [&str; 9] = [
    "ij,jk->ik|23,32",
    "ii|33",
    "iij->ji|223",
    "...ij,...jk->...ik|2123,32",
    "i...j, j|2132,1",
    "ab,bc,cd,de->ea|22,23,30,02",
    ",a,A->aA|,2,3",
    "a,b,c,a,b,c,d,d,e,e->|2,1,2,2,3,1,2,2,1,1",
    "abcdefghijklmnopqrst,ABCDEFGHIJKLMNOPQRST->abcdefABCDEF|11111111111111111112,21111111111111111111",
];

/// The length of each letter, and of each axis of `...` from the end. `None` if the text is not that simple.
fn lengths(subscripts: &str, shapes: &[Vec<usize>]) -> Option<BTreeMap<usize, usize>> {
    let mut lengths = BTreeMap::new();
    for (term, shape) in subscripts.split("->").next()?.replace(' ', "").split(',').zip(shapes) {
        let (before, after) = term.split_once("...").unwrap_or((term, ""));
        let unnamed = (256..256 + shape.len().checked_sub(before.len() + after.len())?).rev();
        let labels = before.bytes().map(usize::from).chain(unnamed).chain(after.bytes().map(usize::from));
        for (label, &len) in labels.zip(shape) {
            let known = lengths.entry(label).or_insert(1);
            *known = if len == 1 { *known } else { len };
        }
    }
    Some(lengths)
}

fuzz_target!(init: seeds::plant(|| INPUTS.map(Vec::from).into()), |input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    let Some((subscripts, shapes)) = text.split_once('|') else { return };
    let shape = |digits: &str| digits.bytes().map(|digit| usize::from(digit & 3)).collect();
    let shapes: Vec<Vec<_>> = shapes.split(',').map(shape).collect();
    let is_small = |lens: &mut dyn Iterator<Item = &usize>| {
        lens.fold(1_usize, |size, &len| size.saturating_mul(len.max(1))) <= 4096
    };
    let lengths = lengths(subscripts, &shapes);
    if !shapes.iter().all(|shape| is_small(&mut shape.iter()))
        || lengths.as_ref().is_some_and(|lengths| !is_small(&mut lengths.values()))
    {
        return;
    }
    let operands = shapes.iter().map(|shape| NDArray::ones(&shape[..], DType::F64).ok());
    let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return };
    let Some(result) = parsed(NDArray::einsum(subscripts, &Vec::from_iter(&operands))) else { return };
    // With operands of ones, the sum counts the ways to choose a position for each label.
    let ways: usize = lengths.unwrap().values().product();
    assert_eq!(result.sum(..).unwrap().item::<f64>().unwrap(), ways as f64);
});
