//! Misuses of views that must not compile. Only nightly compares the error codes, so check a new one with
//! `RUSTC_BOOTSTRAP=1`.

/// A test of some statements, which have two matrices at hand.
macro_rules! test {
    ($kind:literal, $code:literal) => {
        concat!(
            "```",
            $kind,
            "\n",
            "use nd_array::{NDArray, View, ViewMut, array};\n",
            "let (mut a, mut b) = (array![[1, 2], [3, 4]], array![[5, 6], [7, 8]]);\n",
            $code,
            "\nOk::<(), nd_array::Error>(())\n```"
        )
    };
}

/// The borrow of a view ends with its last use, since views do not implement `Drop`.
#[doc = test!("", "let row = a.row(0)?; b += &row; a += 1;
    let mut column = a.column_mut(0)?; column += 1; a += &b;")]
struct WhatCompiles;

/// A `View` gives no way to write.
#[doc = test!("compile_fail,E0596", "a.row(0)?.set(0, 9)?;")]
#[doc = test!("compile_fail,E0368", "let mut row = a.row(0)?; row += 1;")]
#[doc = test!("compile_fail,E0596", "a.view().view_mut()?.fill(0)?;")]
#[doc = test!("compile_fail,E0277", "a.unary_into(nd_array::Unary::Neg, b.view())?;")]
struct WritingThroughAView;

/// The handle in a view holds no count, so it can be neither swapped nor moved out.
#[doc = test!("compile_fail,E0596", "std::mem::swap(&mut *a.view(), &mut b);")]
#[doc = test!("compile_fail,E0594", "*a.view_mut()? = b;")]
#[doc = test!("compile_fail,E0507", "let free: NDArray = *a.view();")]
#[doc = test!("compile_fail,E0507", "let buffer = a.view_mut()?.into_buffer()?;")]
struct TakingTheHandleOut;

/// Nothing that borrows the elements outlives them.
#[doc = test!("compile_fail,E0505", "let row = a.view().t().row(0)?; drop(a); row.sum(..)?;")]
#[doc = test!("compile_fail,E0505", "let mut row = a.row_mut(0)?; drop(a); row.fill(0)?;")]
#[doc = test!("compile_fail,E0505",
    "let values = vec![1, 2]; let view = View::from_slice(&values, 2)?; drop(values); view.sum(..)?;")]
#[doc = test!("compile_fail,E0505", "let mut elements = a.iter::<i32>()?; drop(a); elements.next();")]
#[doc = test!("compile_fail,E0597", "let view = a.view(); std::thread::spawn(move || view.len());")]
struct OutlivingTheOwner;

/// Nothing that reads the elements is in use across a write to them.
#[doc = test!("compile_fail,E0502", "let values = a.as_slice::<i32>()?; a.fill(0)?; values.first();")]
#[doc = test!("compile_fail,E0502", "for row in a.tads(1)? { a += row; }")]
#[doc = test!("compile_fail,E0505", "let row = a.row(0)?; let reused = a + row;")]
#[doc = test!("compile_fail,E0502",
    "let mut whole = a.view_mut()?; let row = whole.row(0)?; whole.fill(0)?; row.sum(..)?;")]
#[doc = test!("compile_fail,E0502", "a.matmul(&b)?.binary_into(nd_array::Binary::Add, a.view(), &mut a)?;")]
#[doc = test!("compile_fail,E0502", "let shared = &a; a.map_in_place(|x: i32| x + shared.len() as i32)?;")]
struct CrossingAWrite;

/// An element has one writer at a time, and no reader meanwhile.
#[doc = test!("compile_fail,E0499",
    "let (mut row, mut column) = (a.row_mut(0)?, a.column_mut(0)?); row.assign(&column)?;")]
#[doc = test!("compile_fail,E0382",
    "let mut whole = a.view_mut()?; let (top, bottom) = whole.split_at(1, 0)?; whole.fill(0)?;")]
#[doc = test!("compile_fail,E0599", "let rows = a.tads_mut(1)?; let again = rows.clone();")]
#[doc = test!("compile_fail,E0277", "let whole = a.view_mut()?; let again: ViewMut = Clone::clone(&whole);")]
#[doc = test!("compile_fail,E0502",
    "let values = a.as_mut_slice::<i32>()?; let shared = a.clone(); values[0] = 9;")]
#[doc = test!("compile_fail,E0506",
    "let mut values = [1, 2]; let mut view = ViewMut::from_slice(&mut values, 2)?; values[0] = 9; view.fill(0)?;")]
struct TwoWriters;
