//! Writing a table.

use std::io::Write;

use nd_array::NDArray;
use nd_buffer::{DType, Element, Kind, Result, bail, ensure};

use super::{Columns, CsvOptions, DecimalMark, cell};
use crate::sink::{Sink, for_each_piece};

pub(super) fn write(options: &CsvOptions, sink: &mut Sink, array: &NDArray) -> Result<()> {
    let array = &*array.on_host().map_err(|error| error.in_op("save"))?;
    let dtype = array.dtype();
    ensure!(!dtype.is_complex(), DType, "CSV cannot hold {dtype}");
    check_options(options, dtype)?;
    let width = match *array.shape() {
        [] | [_] => 1,
        [_, width] => width,
        _ => bail!(Shape, "CSV cannot hold shape {:?}: reshape it to a matrix", array.shape()),
    };
    let has_commas = options.decimal_mark == Some(DecimalMark::Comma);
    let delimiter = options.checked_delimiter()?.unwrap_or(if has_commas { b';' } else { b',' });
    ensure!(
        !has_commas || delimiter != b',',
        Value,
        "a comma cannot be both the delimiter and the decimal mark"
    );
    let mut table = Table { sink, delimiter, width, column: 0 };
    if let Columns::Named(names) = &options.columns {
        ensure!(names.len() == width, Shape, "{} names do not fit {width} columns", names.len());
        names.iter().try_for_each(|name| table.string(name))?;
    }
    match (dtype.kind(), dtype.working()) {
        (Kind::Text, _) => array.strings()?.try_for_each(|text| table.string(text)),
        (_, DType::F32) => table.floats::<f32>(array, has_commas),
        (_, DType::F64) => table.floats::<f64>(array, has_commas),
        (Kind::Signed, _) => table.integers::<i64>(array),
        _ => table.integers::<u64>(array),
    }
}

/// Refuses what writing would otherwise ignore.
fn check_options(options: &CsvOptions, dtype: DType) -> Result<()> {
    let is_named = matches!(options.columns, Columns::Named(_));
    let picks =
        options.skip_rows > 0 || options.max_rows.is_some() || matches!(options.columns, Columns::At(_));
    ensure!(
        !picks,
        Value,
        "`skip_rows`, `max_rows` and `columns_at` are for reading: slice the array to write a part"
    );
    ensure!(
        options.header.is_none_or(|header| header == is_named),
        Value,
        "a header is written only if `columns` gives its names"
    );
    ensure!(
        options.dtype.is_none_or(|wanted| wanted == dtype),
        DType,
        "`dtype` is for reading: cast the array, which is {dtype}"
    );
    Ok(())
}

struct Table<'a, 'b> {
    sink: &'a mut Sink<'b>,
    delimiter: u8,
    width: usize,
    column: usize,
}

impl Table<'_, '_> {
    fn cell(&mut self, text: &str) -> Result<()> {
        self.column = if self.column + 1 == self.width { 0 } else { self.column + 1 };
        self.sink.write_all(text.as_bytes())?;
        Ok(self.sink.write_all(&[if self.column == 0 { b'\n' } else { self.delimiter }])?)
    }

    /// Always in quotes, so that no reader splits it, whichever delimiter it expects.
    fn string(&mut self, text: &str) -> Result<()> {
        let apostrophe = if cell::needs_apostrophe(text) { "'" } else { "" };
        self.cell(&format!("\"{apostrophe}{}\"", text.replace('"', "\"\"")))
    }

    fn floats<T: Element + zmij::Float>(&mut self, array: &NDArray, has_commas: bool) -> Result<()> {
        let mut digits = zmij::Buffer::new();
        for_each_value(array, |value: T| match digits.format(value) {
            text if has_commas => self.cell(&text.replace('.', ",")),
            text => self.cell(text),
        })
    }

    fn integers<T: Element + itoa::Integer>(&mut self, array: &NDArray) -> Result<()> {
        let mut digits = itoa::Buffer::new();
        for_each_value(array, |value: T| self.cell(digits.format(value)))
    }
}

fn for_each_value<T: Element>(array: &NDArray, mut visit: impl FnMut(T) -> Result<()>) -> Result<()> {
    for_each_piece(array, &mut |piece| piece.to_vec()?.into_iter().try_for_each(&mut visit))
}
