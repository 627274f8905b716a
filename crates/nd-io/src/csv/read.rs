//! Reading a table, one row at a time.

use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use nd_array::{NDArray, Order};
use nd_buffer::{Buffer, DType, Element, Error, Result, bail, error, with_type};

use super::cell::{self, Content};
use super::number::Numbers;
use super::outline::Outline;
use super::records::{Record, Records};
use super::{CsvOptions, CsvTable, delimiter};
use crate::growing::{Strings, reserve};

/// The delimiter, the header and the decimal mark are looked for in this many bytes.
const SAMPLE: usize = 64 << 10;

pub(super) fn read(options: &CsvOptions, reader: &mut dyn Read) -> Result<CsvTable> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
    let mut head = Vec::new();
    (&mut text).take(SAMPLE as u64).read_to_end(&mut head)?;
    let declared = delimiter::declared(&head);
    let delimiter =
        options.checked_delimiter()?.or(declared).unwrap_or_else(|| delimiter::find(&head, options));
    let mut input = BufReader::with_capacity(SAMPLE, head.as_slice().chain(text));
    let mut records = Records::new(&mut input, delimiter);

    let (mut sample, mut record, mut start) = (Vec::new(), Record::default(), 0);
    // Two rows show whether the first is a header, however wide they are.
    while (records.position - start < SAMPLE || sample.len() < 2) && records.next(&mut record)? {
        if record.row <= options.skip_rows.max(usize::from(declared.is_some())) {
            start = records.position;
        } else {
            sample.push(record.compact()?);
        }
    }
    let outline = Outline::find(&sample, options)?;
    let mut numbers = Numbers::new(options.decimal_mark, delimiter);
    sample.drain(..outline.rows_above);
    for record in sample.iter().take(options.max_rows.unwrap_or(usize::MAX)) {
        outline.columns.iter().for_each(|&column| numbers.preview(record.cell(column), record.row));
    }

    let mut body = Body { options, outline: &outline, sample, records, rows: 0 };
    let dtype = options.dtype.unwrap_or(DType::F64);
    let values = match dtype {
        DType::Utf8 => body.strings()?,
        _ => with_type!(dtype, T in Float | Half | Integer | Bool => body.numbers::<T>(&mut numbers)?,
            else => bail!(DType, "CSV cannot hold {dtype}")),
    };
    Ok(CsvTable { names: outline.names(), values })
}

/// The rows below the header.
struct Body<'a> {
    options: &'a CsvOptions,
    outline: &'a Outline,
    /// The rows that were read ahead.
    sample: Vec<Record>,
    records: Records<'a>,
    /// Rows of data so far.
    rows: usize,
}

impl Body<'_> {
    fn for_each_row(&mut self, visit: &mut dyn FnMut(&Record) -> Result<()>) -> Result<()> {
        let (mut sample, mut record) = (std::mem::take(&mut self.sample).into_iter(), Record::default());
        let mut totals = None;
        while Some(self.rows) != self.options.max_rows {
            match sample.next() {
                Some(next) => record = next,
                None if self.records.next(&mut record)? => {}
                None => break,
            }
            if self.outline.admits(&record, self.options.reads_strings())? {
                visit(&record)?;
                self.rows += 1;
                totals = is_totals(&record).then_some(record.row);
            }
        }
        match totals {
            Some(row) if self.options.max_rows.is_none() && !self.options.reads_strings() => bail!(
                Format,
                "row {row}, column 1: the last row looks like totals; set `max_rows` to {} to leave it out, \
                 or to {} to keep it",
                self.rows - 1,
                self.rows
            ),
            _ => Ok(()),
        }
    }

    fn numbers<T: Element>(&mut self, numbers: &mut Numbers) -> Result<NDArray> {
        let (outline, mut values) = (self.outline, Vec::<T>::new());
        self.for_each_row(&mut |record| {
            reserve(&mut values, outline.columns.len())?;
            for &column in &outline.columns {
                match numbers.read(record.cell(column), record.row) {
                    Ok(value) => values.push(value),
                    Err(error) => return Err(explain(error, outline, record, column, values.len())),
                }
            }
            Ok(())
        })?;
        values.shrink_to_fit();
        NDArray::from_buffer(Buffer::from_vec(values), [self.rows, outline.columns.len()], Order::C)
    }

    fn strings(&mut self) -> Result<NDArray> {
        let (outline, mut strings) = (self.outline, Strings::default());
        self.for_each_row(&mut |record| {
            for &column in &outline.columns {
                let text = str::from_utf8(record.cell(column)).map_err(|_| {
                    outline.locate(
                        error!(Format, "the text is not UTF-8: save the file as UTF-8"),
                        record.row,
                        column,
                    )
                })?;
                strings.push(cell::without_apostrophe(text))?;
            }
            Ok(())
        })?;
        strings.into_array([self.rows, outline.columns.len()])
    }
}

fn is_totals(record: &Record) -> bool {
    let label = record.cell(0).trim_ascii();
    let label = label.strip_suffix(b":").unwrap_or(label);
    ["total", "totals", "grand total", "sum"].iter().any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
}

fn is_several_numbers(cell: &[u8]) -> bool {
    let mut parts = cell.split(|&byte| byte == b' ').filter(|part| !part.is_empty());
    parts.clone().count() > 1 && parts.all(|part| Content::of(part).is_number())
}

/// Says where a bad cell is and, for text, which option would leave it out.
#[cold]
fn explain(error: Error, outline: &Outline, record: &Record, column: usize, values_before: usize) -> Error {
    let advice = match Content::of(record.cell(column)) {
        Content::Word | Content::NearNumber if is_totals(record) => "; leave totals out with `max_rows`",
        Content::NearNumber if is_several_numbers(record.cell(column)) => {
            "; if spaces separate the cells, set `delimiter` to ' '"
        }
        Content::Word | Content::NearNumber if values_before < outline.columns.len() => {
            "; leave a column of text out with `columns` or `columns_at`, and a row of text with `header` or `skip_rows`"
        }
        _ => "",
    };
    outline.locate(Error::new(error.kind(), format!("{error}{advice}")), record.row, column)
}
