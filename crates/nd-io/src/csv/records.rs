//! Splitting text into rows of cells.
//!
//! This drives `csv_core` itself, since the `csv` crate neither counts empty rows nor reports a quote that is
//! never closed.

use std::io::{self, BufRead};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use nd_buffer::{Result, bail, ensure};

use crate::growing::{collect, reserve};

const LONGEST_ROW: usize = 256 << 20;

#[derive(Clone, Default)]
pub(super) struct Record {
    /// As a spreadsheet numbers it, from 1.
    pub row: usize,
    text: Vec<u8>,
    /// Where each cell ends in `text`, and then spare room.
    ends: Vec<usize>,
    len: usize,
}

impl Record {
    pub fn len(&self) -> usize {
        self.len
    }

    /// A cell past the end is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        match column {
            _ if column >= self.len => &[],
            0 => &self.text[..self.ends[0]],
            _ => &self.text[self.ends[column - 1]..self.ends[column]],
        }
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        (0..self.len).map(|column| self.cell(column))
    }

    /// The number of cells, without the blank ones at the end.
    pub fn extent(&self) -> usize {
        self.cells().rposition(|cell| !cell.trim_ascii().is_empty()).map_or(0, |last| last + 1)
    }

    /// A copy without the spare room.
    pub fn compact(&self) -> Result<Self> {
        let ends = collect(self.ends[..self.len].iter().copied().map(Ok))?;
        let text = collect(self.text[..ends.last().copied().unwrap_or(0)].iter().copied().map(Ok))?;
        Ok(Self { text, ends, ..*self })
    }

    fn drop_empty_cells(&mut self) {
        self.ends.truncate(self.len);
        self.ends.dedup();
        self.ends.retain(|&end| end > 0);
        self.len = self.ends.len();
    }
}

pub(super) struct Records<'a> {
    input: &'a mut dyn BufRead,
    parser: Reader,
    merges_delimiters: bool,
    rows: usize,
    follows_return: bool,
    /// Bytes taken so far.
    pub position: usize,
}

impl<'a> Records<'a> {
    pub fn new(input: &'a mut dyn BufRead, delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            input,
            parser,
            merges_delimiters: delimiter == b' ',
            rows: 0,
            follows_return: false,
            position: 0,
        }
    }

    /// Reads the next row that is not an empty line, and says whether there was one.
    pub fn next(&mut self, record: &mut Record) -> Result<bool> {
        if !self.skip_empty_lines()? {
            return Ok(false);
        }
        self.rows += 1;
        (record.row, record.len) = (self.rows, 0);
        let (start, mut size) = (self.position, 0);
        loop {
            let available = filled(self.input)?;
            // The last row may lack its line end. Only an open quote would swallow this one.
            let is_last = available.is_empty();
            let input = if is_last { b"\n" } else { available };
            let (outcome, taken, written, cells) =
                self.parser.read_record(input, &mut record.text[size..], &mut record.ends[record.len..]);
            self.follows_return = input[..taken].ends_with(b"\r");
            if !is_last {
                self.input.consume(taken);
                self.position += taken;
            }
            size += written;
            record.len += cells;
            let row = record.row;
            ensure!(self.position - start <= LONGEST_ROW, Format, "row {row} is over the limit of 256 MiB");
            match outcome {
                ReadRecordResult::Record | ReadRecordResult::End => break,
                ReadRecordResult::OutputFull => grow(&mut record.text)?,
                ReadRecordResult::OutputEndsFull => grow(&mut record.ends)?,
                ReadRecordResult::InputEmpty if is_last => {
                    bail!(Format, "row {row}, column {}: a quote is never closed", record.len + 1)
                }
                ReadRecordResult::InputEmpty => {}
            }
        }
        if self.merges_delimiters {
            record.drop_empty_cells();
        }
        Ok(true)
    }

    /// Says whether anything follows.
    fn skip_empty_lines(&mut self) -> Result<bool> {
        loop {
            match filled(self.input)?.first() {
                None => return Ok(false),
                Some(&end @ (b'\r' | b'\n')) => {
                    self.rows += usize::from(end == b'\r' || !self.follows_return);
                    self.follows_return = end == b'\r';
                    self.input.consume(1);
                    self.position += 1;
                }
                Some(_) => return Ok(true),
            }
        }
    }
}

fn filled(input: &mut dyn BufRead) -> io::Result<&[u8]> {
    loop {
        match input.fill_buf() {
            Ok([]) => return Ok(&[]),
            // The borrow checker does not let a loop return the first borrow. This call reads nothing.
            Ok(_) => return input.fill_buf(),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn grow<T: Clone + Default>(room: &mut Vec<T>) -> Result<()> {
    let more = room.len().max(64);
    reserve(room, more)?;
    room.resize(room.len() + more, T::default());
    Ok(())
}
