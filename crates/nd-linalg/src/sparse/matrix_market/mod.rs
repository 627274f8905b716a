//! Matrix Market files (`.mtx`), the usual way to exchange sparse matrices.
//!
//! Both layouts are read (`coordinate` and `array`), with every field (`real`, `integer`, `complex`, `pattern`,
//! and SciPy's `unsigned-integer`) and every symmetry. They give `f64`, `i64`, `c128`, `f64` ones and `u64`.

mod body;
mod header;
mod lines;

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;

use nd_array::{DType, NDArray, Result, Scalar, file};

use self::header::Header;
use self::lines::Lines;
use super::coo::matrix_shape;
use super::entries::check_dtype;
use super::{Coo, named};

/// Reads a file. See [`read`].
#[doc(alias = "mmread")]
pub fn load(path: impl AsRef<Path>) -> Result<Coo> {
    let path = path.as_ref();
    let load = || read(File::open(path)?);
    load().map_err(|error| error.at(path.display()).in_op("matrix_market::load"))
}

/// Reads a matrix. A symmetric one gets both its triangles, and entries in the same place are summed.
///
/// Memory follows what the text holds, never what its header claims. An error names its line, and a line may
/// be up to 1 MiB long.
pub fn read(reader: impl Read) -> Result<Coo> {
    named("matrix_market::read", || read_lines(&mut Lines::new(&mut BufReader::new(reader))))
}

fn read_lines(lines: &mut Lines) -> Result<Coo> {
    let matrix = Header::read(lines).and_then(|header| body::read(lines, &header));
    matrix.map_err(|error| error.at(format_args!("line {}", lines.number())))
}

/// Writes a file as [`write()`] does. If that fails, any old file is left whole.
#[doc(alias = "mmwrite")]
pub fn save(path: impl AsRef<Path>, matrix: &Coo) -> Result<()> {
    named("matrix_market::save", || file::replace(path.as_ref(), |file| write(file, matrix)))
}

/// Writes a matrix in the `coordinate` layout, with digits that read back exactly.
pub fn write(mut writer: impl Write, matrix: &Coo) -> Result<()> {
    named("matrix_market::write", || write_entries(BufWriter::new(&mut writer), matrix))
}

/// Writes a dense matrix to a file in the `array` layout. If that fails, any old file is left whole.
pub fn save_dense(path: impl AsRef<Path>, matrix: impl AsRef<NDArray>) -> Result<()> {
    let write = |file: &mut File| write_elements(BufWriter::new(file), matrix.as_ref());
    named("matrix_market::save_dense", || file::replace(path.as_ref(), write))
}

fn write_entries(mut text: BufWriter<&mut dyn Write>, matrix: &Coo) -> Result<()> {
    let ([height, width], entries) = (matrix_shape(matrix.shape())?, matrix.entries()?);
    writeln!(text, "%%MatrixMarket matrix coordinate {} general", field_name(matrix.dtype()))?;
    writeln!(text, "{height} {width} {}", matrix.nnz())?;
    for (entry, position) in entries.positions.iter().enumerate() {
        write!(text, "{} {} ", position / width as u64 + 1, position % width as u64 + 1)?;
        write_value(&mut text, entries.values.get_scalar(entry)?)?;
    }
    Ok(text.flush()?)
}

fn write_elements(mut text: BufWriter<&mut dyn Write>, matrix: &NDArray) -> Result<()> {
    let [height, width] = matrix_shape(matrix.shape())?;
    check_dtype(matrix.dtype())?;
    writeln!(text, "%%MatrixMarket matrix array {} general", field_name(matrix.dtype()))?;
    writeln!(text, "{height} {width}")?;
    for element in 0..matrix.len() {
        write_value(&mut text, matrix.get_scalar([element % height, element / height])?)?;
    }
    Ok(text.flush()?)
}

fn field_name(dtype: DType) -> &'static str {
    match dtype {
        DType::U64 => "unsigned-integer",
        _ if dtype.is_complex() => "complex",
        _ if dtype.is_inexact() => "real",
        _ => "integer",
    }
}

fn write_value(text: &mut impl Write, value: Scalar) -> std::io::Result<()> {
    match value {
        Scalar::Bool(value) => writeln!(text, "{}", u8::from(value)),
        Scalar::Complex(value) => writeln!(text, "{:?} {:?}", value.re, value.im),
        value => writeln!(text, "{value}"),
    }
}
