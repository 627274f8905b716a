//! Arrays of strings.
//!
//! The elements are positions in a sorted table of the distinct strings. So an op that only moves or
//! compares elements runs on those codes as it would on integers, once its inputs share a table.

use std::sync::Arc;

use nd_buffer::{Buffer, DType, Result, TextTable, error, try_with_capacity};
use nd_shape::{IntList, IntoShape};

use crate::{NDArray, View};

pub(crate) type Table = Arc<TextTable>;

impl NDArray {
    /// An array of UTF-8 strings, taken in C order. It can be sliced, indexed, joined, compared and sorted
    /// (by code point), but not written in place.
    pub fn from_strings(strings: impl IntoIterator<Item: AsRef<str>>, shape: impl IntoShape) -> Result<Self> {
        let make = || {
            let (mut owners, mut borrowed) = (Vec::new(), Vec::new());
            append(&mut owners, strings.into_iter())?;
            append(&mut borrowed, owners.iter().map(AsRef::as_ref))?;
            let (table, codes) = TextTable::encode(&borrowed)?;
            let mut buffer = Buffer::from_vec(codes);
            buffer.set_text(Arc::new(table))?;
            Self::from_buffer(buffer, shape, Default::default())
        };
        make().map_err(|error| error.in_op("from_strings"))
    }

    /// The string at `index`. Negative indices count from the end.
    #[doc(alias = "getString")]
    pub fn get_str(&self, index: impl IntList) -> Result<&str> {
        let found =
            self.table().and_then(|table| Ok(self.string_at(table, self.layout().offset_of(index.ints())?)));
        found.map_err(|error| error.in_op("get_str"))
    }

    /// The strings, in C order.
    pub fn strings(&self) -> Result<impl ExactSizeIterator<Item = &str>> {
        let table = self.table().map_err(|error| error.in_op("strings"))?;
        Ok(self.layout().offsets().map(|offset| self.string_at(table, offset)))
    }

    fn table(&self) -> Result<&Table> {
        self.0.buffer().check_on_host()?;
        self.0.buffer().text().ok_or_else(|| error!(DType, "the elements are {}, not strings", self.dtype()))
    }

    fn string_at<'a>(&self, table: &'a Table, offset: usize) -> &'a str {
        // SAFETY: the offset is that of an element, and an element of a string array is a `u64`.
        table.get(unsafe { self.0.at(offset as isize).cast::<u64>().read() })
    }

    /// The codes of a string array, or any other array as it is.
    fn codes(&self) -> View<'_> {
        let dtype = if self.dtype() == DType::Utf8 { DType::U64 } else { self.dtype() };
        // SAFETY: the view borrows this array, whose elements are of that type.
        unsafe { View::new(self.0.buffer().lend_for_writing().reinterpret(dtype), self.layout().clone()) }
    }
}

/// Gives a new array the table that its codes refer to, if it is of strings.
pub(crate) fn with_table(array: NDArray, table: Table) -> Result<NDArray> {
    let (mut buffer, layout) = array.0.into_parts();
    if buffer.dtype() == DType::Utf8 {
        buffer.set_text(table)?;
    }
    // SAFETY: it is the same buffer and layout.
    Ok(unsafe { NDArray::from_parts(buffer, layout) })
}

/// `extend`, with an error if memory runs out.
fn append<T>(all: &mut Vec<T>, more: impl Iterator<Item = T>) -> Result<()> {
    let reserve = |all: &mut Vec<T>, count| {
        all.try_reserve(count).map_err(|_| error!(Memory, "out of memory after {} strings", all.len()))
    };
    reserve(all, more.size_hint().0)?;
    for item in more {
        reserve(all, 1)?;
        all.push(item);
    }
    Ok(())
}

type OnNumbers<'a> = &'a dyn Fn(&[&NDArray], &[&NDArray]) -> Result<()>;

/// Runs an op with each string array replaced by codes in one table, which it returns.
pub(crate) fn on_codes(inputs: &[&NDArray], outputs: &[&NDArray], run: OnNumbers) -> Result<Table> {
    let texts: Vec<_> = inputs.iter().filter(|input| input.dtype() == DType::Utf8).copied().collect();
    let first = texts[0].table()?;
    let (table, recoded) =
        match texts.iter().all(|text| text.table().is_ok_and(|table| Arc::ptr_eq(table, first))) {
            true => (first.clone(), Vec::new()),
            false => merge_tables(&texts)?,
        };
    let mut recoded = recoded.iter();
    let as_codes = |input: &'_ &NDArray| if input.dtype() == DType::Utf8 { recoded.next() } else { None };
    let replacements: Vec<_> = inputs.iter().map(as_codes).collect();
    let inputs: Vec<_> =
        inputs.iter().zip(replacements).map(|(input, other)| other.unwrap_or(input).codes()).collect();
    let outputs: Vec<_> = outputs.iter().map(|output| output.codes()).collect();
    run(
        &inputs.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        &outputs.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
    )?;
    Ok(table)
}

/// One table for the strings of all these arrays, and each array's codes in it.
fn merge_tables(texts: &[&NDArray]) -> Result<(Table, Vec<NDArray>)> {
    // A small part of a large array brings only its own strings.
    let brings_table = |text: &NDArray, table: &Table| table.strings().len() <= text.len();
    let mut all = Vec::new();
    let mut counts = try_with_capacity(texts.len())?;
    for text in texts {
        let (table, before) = (text.table()?, all.len());
        if brings_table(text, table) {
            append(&mut all, table.strings())?;
        } else {
            append(&mut all, text.strings()?)?;
        }
        counts.push(all.len() - before);
    }
    let (table, codes) = TextTable::encode(&all)?;
    let mut rest = codes.as_slice();
    let recode = |(text, count): (&&NDArray, usize)| {
        let own = rest.split_off(..count).unwrap_or_default();
        match brings_table(text, text.table()?) {
            true => text.codes().map(|code: u64| own.get(code as usize).copied().unwrap_or(0)),
            false => text.on_own_device(|| NDArray::from_slice(own, text.shape())),
        }
    };
    Ok((Arc::new(table), texts.iter().zip(counts).map(recode).collect::<Result<_>>()?))
}
