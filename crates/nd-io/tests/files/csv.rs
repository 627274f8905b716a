//! Tables as people and spreadsheets save them.

use nd_array::{DType, NDArray, Result};
use nd_io::{CsvOptions, CsvTable, DecimalMark, Format};

use crate::{assert_fails, assert_same, bytes_of, counting};

const NAN: f64 = f64::NAN;

fn read(text: &str) -> Result<CsvTable> {
    CsvOptions::new().read(text.as_bytes())
}

#[track_caller]
fn assert_reads<const WIDTH: usize>(options: &CsvOptions, text: &str, rows: &[[f64; WIDTH]]) {
    let found = options.read(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?}: {error}")).values;
    assert_same(&found, &NDArray::from_slice(rows.as_flattened(), [rows.len(), WIDTH]).unwrap(), text);
}

#[test]
fn one_table_in_many_spellings() {
    let with_header = [
        "x,y\n1234.5,-2\n0.25,3\n",
        "\u{feff}x,y\r\n1234.5,-2\r\n0.25,3",
        "x,y\r1234.5,-2\r0.25,3\r",
        "\"x\",\"y\"\n\"1234.5\",\"-2\"\n\"0.25\",\"3\"\n",
        " x , \"y\"\n 1234.5 , \"-2\"\n\u{a0}0.25,\t3 \n",
        "x;y\n1234,5;-2\n0,25;3\n",
        "x;y\n1.234,5;−2\n,25;+3\n",
        "x;y\n1\u{a0}234,5;-2\n2,5E-1;3,0\n",
        "x;y\n1'234.5;-2\n0.25;3\n",
        "x\ty\n1234,5\t-2\n0,25\t3\n",
        "x,y\n\"1,234.5\",-2\n.25,3.\n",
        "x,y\n\"1234,5\",-2\n\"0,25\",3\n",
        "x,y,\n1234.5,-2,\n\n  \n,,\n0.25,3,\n,,\n\n",
        "sep=|\nx|y\n1234.5|-2\n0.25|3\n",
        "Report\n\nx,y\n1234.5,-2\n0.25,3\n",
        "Report, final, 2024;\n;\nx;y\n1234,5;-2\n0,25;3\n",
        "# made by a script\n# x,y\n1234.5,-2\n0.25,3\n",
    ];
    let without = ["1234.5,-2\n0.25,3", "1234,5;-2\n0,25;3\n", "# a note\n1234.5,-2\n0.25,3\n"];
    for text in with_header.into_iter().chain(without) {
        assert_reads(&CsvOptions::new(), text, &[[1234.5, -2.0], [0.25, 3.0]]);
        let names = read(text).unwrap().names;
        assert_eq!(names, with_header.contains(&text).then(|| vec!["x".into(), "y".into()]), "{text:?}");
    }
    let utf16: Vec<u8> = "\u{feff}x\ty\r\n0\t1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_same(&Format::Csv.read(utf16.as_slice()).unwrap(), &counting(&[1, 2], DType::F64), "UTF-16");
    assert_reads(&CsvOptions::new().delimiter(' '), "  1   2 \n3 4\n", &[[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn details_above_the_header_are_skipped() {
    let expected = [[1.0, 2.0, 3.0]];
    assert_reads(&CsvOptions::new(), "Station,North\nRows,1\n\na,b,c\n1,2,3\n", &expected);
    assert_reads(&CsvOptions::new(), "Station,North,\nRows,1,\n,,\na,b,c\n1,2,3\n", &expected);
    assert_reads(&CsvOptions::new(), ",b,c\n1,2,3\n", &expected);
}

#[test]
fn missing_cells_are_nan() {
    let expected = [[NAN, 1.0, NAN], [NAN, f64::NEG_INFINITY, 1.0]];
    assert_reads(&CsvOptions::new(), "#N/A,1,\nnull,-Inf,TRUE\n", &expected);
    assert_reads(&CsvOptions::new(), "x\n1\n\"\"\nNA\n", &[[1.0], [NAN], [NAN]]);
    assert_reads(&CsvOptions::new(), "a,b\n1,\n", &[[1.0, NAN]]);
    assert_reads::<2>(&CsvOptions::new(), "a,b\n", &[]);
    assert_fails(
        CsvOptions::new().dtype(DType::I32).read(&b"1,2\n,4\n"[..]),
        &["row 2, column 1", "missing"],
    );
}

#[test]
fn columns_are_chosen_by_name_or_position() {
    let text = "Prices, net\nItem,2023,Price \n\"a, \"\"b\"\"\nc\",1,2.5\nd,3,4\n";
    let by_name = CsvOptions::new().columns(["price", "2023"]);
    assert_reads(&by_name, text, &[[2.5, 1.0], [4.0, 3.0]]);
    assert_eq!(by_name.read(text.as_bytes()).unwrap().names.unwrap(), ["Price", "2023"]);
    assert_reads(&CsvOptions::new().columns_at([2]).skip_rows(1).header(true), text, &[[2.5], [4.0]]);
    assert_reads(&CsvOptions::new().columns_at([1]), "a,1\nb,2\n", &[[1.0], [2.0]]);
    let read = |options: CsvOptions, text: &str| options.read(text.as_bytes());
    assert_fails(read(CsvOptions::new().columns(["Item", "cost"]), text), &["\"cost\"", "row 2", "Price"]);
    assert_fails(read(CsvOptions::new().columns(["a"]), "a,a\n1,2\n"), &["columns 1 and 2", "columns_at"]);
    assert_fails(read(CsvOptions::new().columns_at([2]), "1,2\n"), &["position 2"]);
}

#[test]
fn a_bad_cell_is_located_as_a_spreadsheet_would_show_it() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["T", "", "a,b", "1,\"2", "\"", "", "", "3,12 kg", ""].join(end);
        assert_fails(read(&text), &["row 7, column 2 (b)", "\"12 kg\" is not a number"]);
    }
    assert_fails(read("name,x\nab,1\n"), &["row 2, column 1 (name)", "`columns`"]);
    assert_fails(read("1,2\n3,#DIV/0!\n"), &["row 2, column 2", "#DIV/0!"]);
    assert_fails(read("1,2,3\n4,5\n6,7,8\n"), &["row 2, column 3", "2 cells"]);
    assert_fails(read("a,b\n1,2\n1,234.5,6\n"), &["row 3, column 3", "3 cells"]);
    assert_fails(
        CsvOptions::new().columns(["a"]).read(&b"a,b\n1,\"x\n2,y\n"[..]),
        &["row 2, column 2", "quote"],
    );
    assert_fails(read(" \n"), &["no rows"]);
    for cell in ["(5)", "5-", "--5", "1.2.3", "12%", "1 2", "１", "0x10", "2024-01-02"] {
        assert_fails(read(&format!("{cell}\n1\n")), &["row 1, column 1", "not a number"]);
    }
}

#[test]
fn no_row_of_data_is_taken_for_a_header_or_a_title() {
    for text in [
        "about 1,2\n3,4\n",
        "#REF!,#REF!\n3,4\n",
        "x,,,1\n1,2,3,4\n",
        "1,2\n3,4\na,b\n5,6\n",
        "1,2\n3,4\n5,6,7\n",
    ] {
        assert_fails(read(text), &["row "]);
    }
    assert_fails(CsvOptions::new().columns_at([1]).read(&b"1,unknown\n2,3\n"[..]), &["row 1, column 2"]);
}

#[test]
fn what_can_be_read_in_two_ways_names_the_option() {
    let (point, comma) = (DecimalMark::Point, DecimalMark::Comma);
    let new = CsvOptions::new;
    let cases = [
        ("a;b\n1.234;5\n", "row 2, column 1", "`decimal_mark`", new().decimal_mark(point), [1.234, 5.0]),
        ("a;b\n1.234;5\n", "1.234 or 1234", "`decimal_mark`", new().decimal_mark(comma), [1234.0, 5.0]),
        ("5\t1,234\n", "row 1, column 2", "`decimal_mark`", new().decimal_mark(comma), [5.0, 1.234]),
        ("5,\"1,234\"\n", "row 1, column 2", "`decimal_mark`", new().decimal_mark(point), [5.0, 1234.0]),
        ("id,2020\n1,2\n", "row 1, column 1", "`header`", new().header(true), [1.0, 2.0]),
        ("Title\n1,2\n", "row 1, column 1", "`skip_rows` to 1", new().skip_rows(1), [1.0, 2.0]),
        ("a,b\nm,kg\n1,2\n", "row 2, column 1", "`skip_rows`", new().skip_rows(2), [1.0, 2.0]),
        ("a,b\n1,2\nTotal,2\n", "row 3, column 1", "`max_rows`", new().max_rows(1), [1.0, 2.0]),
    ];
    for (text, place, option, settled, row) in cases {
        assert_fails(read(text), &[place, option]);
        assert_reads(&settled, text, &[row]);
    }
    assert_fails(read("depth\n1,5\n2,25\n"), &["row 1", "`decimal_mark`"]);
    assert_reads(&new().decimal_mark(comma), "depth\n1,5\n2,25\n", &[[1.5], [2.25]]);
    assert_fails(read("1.5;1\n2,5;1\n"), &["row 2, column 1", "row 1", "`decimal_mark`"]);
    assert_fails(read("1.234\t1,234\n"), &["`decimal_mark`"]);
    assert_fails(new().columns(["x"]).read(&b"k,x\na,1\nTotal,1\n"[..]), &["row 3", "`max_rows` to 1"]);
    assert_reads(&new(), "1.234;2\n3;4,5\n", &[[1234.0, 2.0], [3.0, 4.5]]);
}

#[test]
fn rows_past_the_sample_keep_to_the_same_rules() {
    let filler = "1\t2\n".repeat(40_000);
    let last = |text: String| read(&text).map(|table| table.values.row(-1).unwrap().to_vec::<f64>().unwrap());
    assert_eq!(last(format!("{filler}1,5\t1.234\n")).unwrap(), [1.5, 1234.0]);
    assert_eq!(last(format!("{filler}1.5\t1,234\n")).unwrap(), [1.5, 1234.0]);
    assert_fails(last(format!("1.234\t2\n{filler}1,5\t2\n")), &["row 40002, column 1", "row 1 "]);
    assert_fails(last(format!("{filler}1.234\t2\n1,5\t2\n")), &["row 40002, column 1", "row 40001"]);
    assert_fails(last(format!("{filler}1\t2\t3\n")), &["row 40001, column 3"]);
}

#[test]
fn rows_may_be_longer_than_the_sample() {
    let array = counting(&[3, 30_000], DType::F64);
    let (mut text, names) = (Vec::new(), (0..30_000).map(|number| format!("pixel {number}")));
    CsvOptions::new().delimiter(';').columns(names.clone()).write(&mut text, &array).unwrap();
    let table = CsvOptions::new().read(text.as_slice()).unwrap();
    assert_same(&table.values, &array, "wide");
    assert!(table.names.unwrap().into_iter().eq(names));
}

#[test]
fn integers_are_exact_or_refused() {
    let read =
        |dtype, text: &str| CsvOptions::new().dtype(dtype).read(text.as_bytes()).map(|table| table.values);
    let found =
        read(DType::I64, "9007199254740993,9007199254740993.0,-1.2e1,0.000000000000000000e+00").unwrap();
    assert_eq!(found.to_vec::<i64>().unwrap(), [9007199254740993, 9007199254740993, -12, 0]);
    for (dtype, cell) in
        [(DType::U8, "256"), (DType::U8, "-1"), (DType::I32, "1.5"), (DType::Bool, "2"), (DType::I64, "inf")]
    {
        assert_fails(read(dtype, &format!("0,{cell}")), &["row 1, column 2", cell, dtype.name()]);
    }
    assert_fails(read(DType::C64, "1"), &["complex64"]);
}

#[test]
fn strings_stay_text_in_a_spreadsheet_and_come_back() {
    let risky = ["=1+1", "+a", "-b", "@c", " =d", "\te", "007", "1/2", "1E5", "true", "'=f"];
    let plain = ["'tis", "a;b", "say \"x\"", "two\nlines", " pad ", "", "é", "NA", "sep=;", "a,b", ""];
    let line = |text: &str| bytes_of(Format::Csv, &NDArray::from_strings([text], 1).unwrap());
    risky.iter().for_each(|text| assert_eq!(line(text), format!("\"'{text}\"\n").as_bytes()));
    assert_eq!(line("say \"x\""), b"\"say \"\"x\"\"\"\n");
    for shape in [[22, 1], [11, 2], [2, 11], [1, 22]] {
        let array = NDArray::from_strings(plain.iter().chain(&risky), shape).unwrap();
        for format in [Format::Csv, Format::Tsv] {
            let found =
                CsvOptions::new().dtype(DType::Utf8).read(bytes_of(format, &array).as_slice()).unwrap();
            assert_same(&found.values, &array, format.name());
        }
    }
    let mut text = Vec::new();
    CsvOptions::new().columns(["=a", "b"]).write(&mut text, counting(&[1, 2], DType::U8)).unwrap();
    assert_eq!(text, b"\"'=a\",\"b\"\n0,1\n");
    assert_eq!(CsvOptions::new().read(text.as_slice()).unwrap().names.unwrap(), ["=a", "b"]);
}

#[test]
fn what_csv_cannot_hold_is_refused() {
    assert_fails(Format::Csv.write(Vec::new(), counting(&[1, 2, 3], DType::U8)), &["[1, 2, 3]"]);
    assert_fails(Format::Csv.write(Vec::new(), counting(&[2], DType::C64)), &["complex64"]);
    assert_fails(
        CsvOptions::new().columns(["a"]).write(Vec::new(), counting(&[1, 2], DType::U8)),
        &["1 names"],
    );
    assert_fails(CsvOptions::new().delimiter('é').read(&b"1"[..]), &["'é'"]);
    assert_eq!(bytes_of(Format::Csv, &counting(&[3], DType::Bool)), b"0\n1\n1\n");
}

#[test]
fn a_bound_in_the_first_row_is_no_header() {
    for bound in ["<0.1", "> 5", "≤2"] {
        let text = format!("North,{bound}\nSouth,2\nWest,3\n");
        assert_fails(CsvOptions::new().columns_at([1]).read(text.as_bytes()), &["row 1, column 2"]);
    }
}

#[test]
fn errors_point_to_the_header_and_to_spaces() {
    let text = "Survey,,\nsite,depth,pH\nnorth,1,2\n";
    assert_fails(CsvOptions::new().columns(["dept"]).read(text.as_bytes()), &["row 2 has [\"site\""]);
    assert_fails(read("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n"), &["set `delimiter` to ' '"]);
}

#[test]
fn a_column_is_found_by_its_name() -> Result<()> {
    let table = read("x,y,y\n1,2,3\n4,5,6\n")?;
    assert_eq!(table.column("x")?.to_vec::<f64>()?, [1.0, 4.0]);
    assert_fails(table.column("y"), &["several columns"]);
    assert_fails(table.column("z"), &["the names are"]);
    Ok(())
}

#[test]
fn writing_refuses_the_options_that_it_would_ignore() {
    let (new, matrix) = (CsvOptions::new, NDArray::zeros([2, 1], DType::F64).unwrap());
    for (options, name) in [
        (new().skip_rows(1), "skip_rows"),
        (new().max_rows(1), "max_rows"),
        (new().columns_at([0]), "columns_at"),
        (new().header(true), "header"),
        (new().columns(["x"]).header(false), "header"),
        (new().dtype(DType::I32), "dtype"),
    ] {
        assert_fails(options.write(Vec::new(), &matrix), &[name]);
    }
}
