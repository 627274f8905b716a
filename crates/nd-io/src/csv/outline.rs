//! Finding the header, the width and the chosen columns in the first rows of a file.

use nd_buffer::{Error, Result, bail, ensure, error};

use super::cell::{self, Content};
use super::records::Record;
use super::{Columns, CsvOptions};
use crate::growing::collect;
use crate::named::listed;

pub(super) struct Outline {
    /// How many of the rows are the title and the header.
    pub rows_above: usize,
    /// The positions of the columns to read.
    pub columns: Vec<usize>,
    /// The name of every column.
    header: Option<Vec<String>>,
    /// Each row has at least this many cells.
    width: usize,
    /// No row has a value past this many cells.
    room: usize,
    /// The row that sets the width.
    first_row: usize,
}

impl Outline {
    pub fn find(rows: &[Record], options: &CsvOptions) -> Result<Self> {
        let is_table = |row: &Record| row.extent() > 0 || options.reads_strings();
        let top = rows.iter().position(is_table).ok_or_else(|| error!(Format, "it has no rows"))?;
        let (start, has_header) = match (&options.columns, options.header) {
            (Columns::Named(_), Some(false)) => {
                bail!(Value, "columns cannot be chosen by name without a header")
            }
            (_, Some(has_header)) => (top, has_header),
            (Columns::Named(names), None) => {
                // With no name found, the error should list the likeliest header, and not a title.
                let likeliest = || guess_start(rows, &Columns::All).map_or(top, |(start, _)| start);
                (row_with_most(names, rows).unwrap_or_else(likeliest), true)
            }
            (_, None) if options.reads_strings() => (top, false),
            (_, None) => guess_start(rows, &options.columns)?,
        };
        let first = &rows[start];
        let header = has_header.then(|| names_in(first));
        // Spreadsheets and scripts leave a delimiter at the end of each row, which is not a column.
        let used = rows[start..].iter().map(Record::extent).fold(1, usize::max).min(first.len());
        let width = if options.reads_strings() && !has_header { first.len() } else { used };
        let (columns, room) = match &options.columns {
            Columns::All => (collect((0..width).map(Ok))?, width),
            Columns::At(positions) => (positions.clone(), first.len()),
            Columns::Named(names) => {
                let find =
                    |name: &String| position_of(name, header.as_deref().unwrap_or_default(), first.row);
                (names.iter().map(find).collect::<Result<_>>()?, first.len())
            }
        };
        if let Some(position) = columns.iter().find(|&&position| position >= room) {
            bail!(Index, "there is no column at position {position}: row {} has {room} cells", first.row);
        }
        Ok(Self {
            rows_above: start + usize::from(has_header),
            columns,
            header,
            width,
            room,
            first_row: first.row,
        })
    }

    /// The names of the columns to read.
    pub fn names(&self) -> Option<Vec<String>> {
        self.header.as_ref().map(|names| self.columns.iter().map(|&column| names[column].clone()).collect())
    }

    /// Whether this is a row of data and not an empty one. It fails if it does not fit the table.
    pub fn admits(&self, record: &Record, keeps_blanks: bool) -> Result<bool> {
        let extent = record.extent();
        if extent == 0 {
            // Two quotes are how a table of one column marks a missing cell.
            let is_marked = self.width == 1 && record.len() == 1 && record.cell(0).is_empty();
            return Ok(is_marked || (keeps_blanks && record.len() >= self.width));
        }
        if record.len() >= self.width && extent <= self.room {
            return Ok(true);
        }
        let (row, found) = (record.row, if extent > self.room { extent } else { record.len() });
        bail!(
            Format,
            "row {row}, column {}: the row has {found} cells, but the table that starts in row {} has {}; \
             if the table starts or ends elsewhere, set `skip_rows` or `max_rows`",
            found.min(self.room) + 1,
            self.first_row,
            self.width
        )
    }

    /// Puts a cell's row, column and name in front of a message.
    pub fn locate(&self, error: Error, row: usize, column: usize) -> Error {
        match self.header.as_ref().map(|names| &names[column]).filter(|name| !name.is_empty()) {
            Some(name) => error.at(format_args!("row {row}, column {} ({name:.40})", column + 1)),
            None => error.at(format_args!("row {row}, column {}", column + 1)),
        }
    }
}

fn names_in(record: &Record) -> Vec<String> {
    let name = |(column, cell)| {
        let text = cell::text(cell);
        // `numpy.savetxt` writes its header as a comment.
        let name = text.strip_prefix("# ").filter(|_| column == 0).unwrap_or(&text);
        cell::without_apostrophe(name).to_owned()
    };
    record.cells().enumerate().map(name).collect()
}

/// The first of the rows that hold the most of these names, if any holds one.
fn row_with_most(names: &[String], rows: &[Record]) -> Option<usize> {
    let names: Vec<_> = names.iter().map(|name| name.trim().to_lowercase()).collect();
    let mut best = (0, None);
    for (number, row) in rows.iter().enumerate() {
        let cells: Vec<_> = names_in(row).iter().map(|cell| cell.to_lowercase()).collect();
        match names.iter().filter(|name| cells.contains(name)).count() {
            count if count == names.len() && row.extent() > 0 => return Some(number),
            count if count > best.0 => best = (count, Some(number)),
            _ => {}
        }
    }
    best.1
}

fn position_of(name: &str, header: &[String], row: usize) -> Result<usize> {
    let matching =
        |fits: &dyn Fn(&str) -> bool| (0..header.len()).filter(|&i| fits(&header[i])).collect::<Vec<_>>();
    let mut found = matching(&|other| other == name.trim());
    if found.is_empty() {
        found = matching(&|other| other.to_lowercase() == name.trim().to_lowercase());
    }
    match found[..] {
        [position] => Ok(position),
        [] => bail!(Value, "no column is named {name:?}; row {row} has {}", listed(header)),
        [first, second, ..] => bail!(
            Value,
            "row {row}, columns {} and {} are both named {name:?}: choose by position with `columns_at`",
            first + 1,
            second + 1
        ),
    }
}

/// The median number of cells in the lower rows, which neither a title nor one long row can shift.
fn usual_len(rows: &[Record]) -> usize {
    let mut lens: Vec<_> = rows.iter().filter(|row| row.extent() > 0).map(Record::len).collect();
    let mut lower = lens.split_off(lens.len() / 2);
    lower.sort_unstable();
    lower.get(lower.len().saturating_sub(1) / 2).copied().unwrap_or(0)
}

/// The first row of a table of numbers, and whether it is a header.
fn guess_start(rows: &[Record], columns: &Columns) -> Result<(usize, bool)> {
    let filled = |row: &Record| row.cells().filter(|cell| !cell.trim_ascii().is_empty()).count();
    let widest = rows.iter().map(Record::extent).max().unwrap_or(0).min(usual_len(rows));
    // The first row of text above the data that is neither blank nor a comment.
    let mut title: Option<&Record> = None;
    for (number, row) in rows.iter().enumerate().filter(|(_, row)| row.extent() > 0) {
        let is_word = |cell| Content::of(cell) == Content::Word;
        let has_word = match columns {
            Columns::At(positions) => positions.iter().any(|&at| is_word(row.cell(at))),
            _ => row.cells().any(is_word),
        };
        let has_number = row.cells().any(|cell| Content::of(cell).is_number());
        // A header may leave its corner blank, above a column of row labels.
        let is_full = row.extent() >= widest && (2 * filled(row) > widest || widest == 2);
        let first = row.cells().map(Content::of).find(|&content| content != Content::Missing);
        if has_word && !has_number && is_full {
            return Ok((number, true));
        }
        if row.cell(0).starts_with(b"#") && first == Some(Content::Word) && !(is_full && has_number) {
            continue;
        }
        if !is_full && first == Some(Content::Word) && (has_word || !has_number) {
            title = title.or(Some(row));
            continue;
        }
        if let Some(title) = title {
            bail!(
                Format,
                "row {}, column 1: {:?} is not followed by a header; if it is a title, set `skip_rows` to {}; \
                 if it is the header, set `header`; if it names one column of numbers with decimal commas, set `decimal_mark`",
                title.row,
                cell::excerpt(title.cell(0)),
                row.row - 1
            );
        }
        return Ok((number, false));
    }
    let first = rows.iter().position(|row| row.extent() > 0).unwrap_or(0);
    ensure!(title.is_some(), Format, "it has only comments");
    Ok((first, false))
}
