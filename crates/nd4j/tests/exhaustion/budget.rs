//! An allocator that runs out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use nd4j::{ErrorKind, Result, pool};

/// Smaller allocations always succeed: scratch of a fixed size is not expected to fail softly. The tests' arrays
/// are larger than this, and under the 2 MiB from which they would be mapped.
const SMALL: usize = 400_000;

#[derive(Clone, Copy)]
struct Budget {
    left: isize,
    /// How much more the first allocation that was refused would have needed.
    shortfall: Option<isize>,
}

thread_local! {
    static BUDGET: Cell<Option<Budget>> = const { Cell::new(None) };
}

/// Whether an allocation may go from one size to another.
fn grants(old: usize, new: usize) -> bool {
    // Printing a backtrace takes memory too.
    let Some(mut budget) = BUDGET.get().filter(|_| !std::thread::panicking()) else { return true };
    let counted = |size: usize| if size < SMALL { 0 } else { size as isize };
    let more = counted(new) - counted(old);
    let is_granted = more <= budget.left;
    match is_granted {
        true => budget.left -= more,
        false => _ = budget.shortfall.get_or_insert(more - budget.left),
    }
    BUDGET.set(Some(budget));
    is_granted
}

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

// SAFETY: each call either fails, or goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        if grants(0, layout.size()) { unsafe { System.alloc(layout) } } else { std::ptr::null_mut() }
    }

    unsafe fn realloc(&self, data: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !grants(layout.size(), size) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        unsafe { System.realloc(data, layout, size) }
    }

    unsafe fn dealloc(&self, data: *mut u8, layout: Layout) {
        grants(layout.size(), 0);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(data, layout) }
    }
}

/// Runs `work` with no memory to spare, and then each time with just enough to get past the allocation that failed,
/// until it succeeds. Calls `after_failure` each time, and gives the number of failures.
pub fn starve<T>(name: &str, work: impl Fn() -> Result<T> + Sync, after_failure: impl Fn() + Sync) -> usize {
    pool::set_limit(0);
    // The budget is the thread's, so all the work must stay on it.
    let thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    thread.install(|| {
        warm_up();
        let (mut left, mut failures) = (0, 0);
        loop {
            BUDGET.set(Some(Budget { left, shortfall: None }));
            let outcome = work().map(drop);
            let shortfall = BUDGET.take().and_then(|budget| budget.shortfall);
            let Err(error) = outcome else { return failures };
            assert_eq!(error.kind(), ErrorKind::Memory, "{name}: {error}");
            after_failure();
            left += shortfall.unwrap_or_else(|| panic!("{name}: {error}"));
            failures += 1;
        }
    })
}

/// Has the thread take the packing space of matrix products, ours and faer's, which it then keeps.
fn warm_up() {
    let matrix = nd4j::random::Generator::new(1).normal(0.0, 1.0, [100, 100], nd4j::DType::F64).unwrap();
    matrix.matmul(&matrix).and_then(nd4j::linalg::svd).unwrap();
}
