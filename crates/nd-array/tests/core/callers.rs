//! Safe callers that panic, forget, call back or change their answers.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use nd_array::{DType, NDArray, Result, array, s};
use nd_buffer::Workspace;

#[test]
fn a_closure_that_panics_leaves_each_element_old_or_new() -> Result<()> {
    let step = |x: i64| if x == 41 { resume_unwind(Box::new(())) } else { -x };
    for len in [100, 200_000] {
        let (before, workspace) = (NDArray::arange(0_i64, len, 1)?, Workspace::new());
        assert!(catch_unwind(AssertUnwindSafe(|| workspace.run(|| before.map(step)))).is_err());
        assert_eq!(workspace.stats().live_bytes, 0);

        let mut after = before.clone();
        assert!(catch_unwind(AssertUnwindSafe(|| after.slice_mut(s![..;-2])?.map_in_place(step))).is_err());
        assert_eq!(after.abs()?, before);
        assert_eq!(workspace.stats().live_bytes, 0);
    }
    Ok(())
}

#[test]
fn a_closure_may_run_ops_of_its_own() -> Result<()> {
    let (ones, factors) = (NDArray::ones([70, 70], DType::F32)?, NDArray::arange(0.0, 40.0, 1.0)?);
    let total = |factor: f64| (&ones * factor).matmul(ones.t())?.sum(..)?.item::<f64>();
    let totals = factors.broadcast_to([2, 40])?.map(|factor| total(factor).unwrap())?;
    assert_eq!(totals, (factors * 343_000.0).broadcast_to([2, 40])?);
    Ok(())
}

#[test]
fn a_forgotten_view_leaves_its_array_as_it_was() -> Result<()> {
    let mut a = array![[1, 2], [3, 4]];
    let storage = a.storage_id();
    std::mem::forget(a.row(0)?);
    std::mem::forget(a.tads_mut(1)?);
    a += 1;
    assert_eq!((a.storage_id(), a), (storage, array![[2, 3], [4, 5]]));
    Ok(())
}

/// Gives each of its values in turn.
struct Fickle<T>([T; 2], Cell<usize>);

impl<T> AsRef<T> for Fickle<T> {
    fn as_ref(&self) -> &T {
        &self.0[self.1.replace(1 - self.1.get())]
    }
}

#[test]
fn a_mask_that_changes_after_it_was_counted_is_refused() -> Result<()> {
    let mut x = NDArray::arange(0, 100, 1)?;
    for first in [0, 1] {
        let masks = [x.less(1)?, x.less(90)?];
        let fickle = || Fickle(masks.clone(), Cell::new(first));
        // Asking only once would be as good.
        let (read, wanted) = (x.masked_select(fickle()), x.masked_select(&masks[first])?);
        assert!(read.is_err() || read? == wanted);
        let _ = x.masked_assign(fickle(), &wanted);
        assert_eq!(x, NDArray::arange(0, 100, 1)?);
    }
    Ok(())
}
