//! Tables of text, as programs, people and spreadsheets save them.

mod cell;
mod delimiter;
mod number;
mod outline;
mod read;
mod records;
mod write;

use std::io::{Read, Write};
use std::path::Path;

use nd_array::{NDArray, View};
use nd_buffer::{DType, Result, bail, ensure};

use crate::named::listed;
use crate::sink::Sink;
use crate::source::Source;

/// What separates a number's fraction from its whole part. The other mark may then separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1234.5` or `1,234.5`
    Point,
    /// `1234,5` or `1.234,5`
    Comma,
}

/// What a CSV file held.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CsvTable {
    /// The header's name for each column of `values`, if there is a header.
    pub names: Option<Vec<String>>,
    /// A matrix with a row for each row of data, even if there is only one row or one column.
    pub values: NDArray,
}

impl CsvTable {
    /// The column of `values` that has this name.
    pub fn column(&self, name: &str) -> Result<View<'_>> {
        let names = self.names.as_deref().unwrap_or_default();
        match names.iter().enumerate().filter(|(_, own)| *own == name).collect::<Vec<_>>()[..] {
            [(position, _)] => self.values.column(position),
            [] => bail!(Value, "no column is named {name:?}; the names are {}", listed(names)),
            _ => bail!(Value, "several columns are named {name:?}: take one from `values` by its position"),
        }
    }
}

#[derive(Clone, Debug, Default)]
enum Columns {
    #[default]
    All,
    Named(Vec<String>),
    At(Vec<usize>),
}

/// How to read or write CSV and TSV. When reading, what is not set is found from the start of the file, and a
/// file that can be read in two ways is an error that names the option to set.
///
/// ```
/// # use nd_io::CsvOptions;
/// let text = "Samples\n\nsite;depth;pH\nnorth;1,5;7,25\nsouth;;6,5\n";
/// let table = CsvOptions::new().columns(["pH", "depth"]).read(text.as_bytes())?;
/// assert_eq!(table.values.row(0)?.to_vec::<f64>()?, [7.25, 1.5]);
/// assert!(table.values.get::<f64>([1, 1])?.is_nan());
/// # Ok::<(), nd_array::Error>(())
/// ```
#[doc(alias = "loadtxt", alias = "genfromtxt", alias = "savetxt", alias = "readNumpy")]
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    delimiter: Option<char>,
    decimal_mark: Option<DecimalMark>,
    header: Option<bool>,
    skip_rows: usize,
    max_rows: Option<usize>,
    columns: Columns,
    dtype: Option<DType>,
}

impl CsvOptions {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ASCII character between cells. A space stands for any run of spaces. Unset, reading finds a comma,
    /// a semicolon or a tab, and writing uses a comma, or a semicolon with decimal commas.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The decimal mark. Unset, reading finds it from the numbers, and writing uses a point.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Whether the first row that is read names the columns. Unset, the header of a table of numbers is the
    /// first full row of words, and a title above it is skipped.
    pub fn header(self, is_present: bool) -> Self {
        Self { header: Some(is_present), ..self }
    }

    /// Ignores this many rows at the top, counting empty ones.
    pub fn skip_rows(self, count: usize) -> Self {
        Self { skip_rows: count, ..self }
    }

    /// Reads no more than this many rows of data.
    pub fn max_rows(self, count: usize) -> Self {
        Self { max_rows: Some(count), ..self }
    }

    /// Reads only these columns, in this order; the others may hold anything. A name that has no exact match
    /// may differ in case. When writing, these names are the header.
    pub fn columns(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            columns: Columns::Named(names.into_iter().map(|name| name.as_ref().to_owned()).collect()),
            ..self
        }
    }

    /// Reads only the columns at these positions, counted from 0, in this order.
    #[doc(alias = "usecols")]
    pub fn columns_at(self, positions: impl IntoIterator<Item = usize>) -> Self {
        Self { columns: Columns::At(positions.into_iter().collect()), ..self }
    }

    /// The dtype to read, in place of `f64`: any but the complex ones. Integers must fit exactly and cannot be
    /// missing. With [`DType::Utf8`] the cells are kept as text, and no header is looked for.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Reads a file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<CsvTable> {
        let path = path.as_ref();
        Source::open(path).and_then(|source| self.read(source)).map_err(|error| error.at(path.display()))
    }

    /// Reads UTF-8, or UTF-16 that starts with a byte-order mark.
    pub fn read(&self, mut reader: impl Read) -> Result<CsvTable> {
        read::read(self, &mut reader)
    }

    /// Writes a file. If that fails, an old one stays as it was.
    pub fn save(&self, path: impl AsRef<Path>, array: impl AsRef<NDArray>) -> Result<()> {
        Sink::to_file(path.as_ref(), &|sink| write::write(self, sink, array.as_ref()))
    }

    /// Writes a matrix, or a vector as one column, with the fewest digits that read back exactly. A string that
    /// a spreadsheet would take for a formula or a number gets an apostrophe in front, which reading removes.
    ///
    /// There is a header if [`columns`](Self::columns) gives its names. It is an error to set `skip_rows`,
    /// `max_rows`, `columns_at`, or a `header` or `dtype` that the file would not have.
    pub fn write(&self, mut writer: impl Write, array: impl AsRef<NDArray>) -> Result<()> {
        Sink::to_stream(&mut writer, &|sink| write::write(self, sink, array.as_ref()))
    }

    fn checked_delimiter(&self) -> Result<Option<u8>> {
        let Some(delimiter) = self.delimiter else { return Ok(None) };
        let is_allowed = matches!(delimiter, ' ' | '\t')
            || (delimiter.is_ascii_punctuation() && !matches!(delimiter, '"' | '.' | '-' | '+'));
        ensure!(is_allowed, Value, "{delimiter:?} cannot separate cells: use a space, a tab or punctuation");
        Ok(Some(delimiter as u8))
    }

    fn reads_strings(&self) -> bool {
        self.dtype == Some(DType::Utf8)
    }
}

pub(crate) fn read_csv(source: &mut Source) -> Result<NDArray> {
    Ok(CsvOptions::new().read(source)?.values)
}

pub(crate) fn read_tsv(source: &mut Source) -> Result<NDArray> {
    Ok(CsvOptions::new().delimiter('\t').read(source)?.values)
}

pub(crate) fn write_csv(sink: &mut Sink, array: &NDArray) -> Result<()> {
    write::write(&CsvOptions::new(), sink, array)
}

pub(crate) fn write_tsv(sink: &mut Sink, array: &NDArray) -> Result<()> {
    write::write(&CsvOptions::new().delimiter('\t'), sink, array)
}
