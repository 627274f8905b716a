//! The global pool. It is one test, in a process of its own, because the pool is shared.

use nd_buffer::{Buffer, DType, pool};

#[test]
fn the_pool_recycles_within_its_bounds() {
    let mebibytes = |count: usize| Buffer::zeros(count << 20, DType::U8).unwrap();
    let address = mebibytes(4).as_ptr();
    assert_eq!(mebibytes(4).as_ptr(), address);
    assert_eq!((pool::stats().reuses, pool::stats().idle_bytes), (1, 4 << 20));

    // Sizes that never come again must not pile up.
    (1..=12).for_each(|step| drop(mebibytes(step * 16)));
    assert!(pool::stats().idle_bytes <= pool::stats().peak_bytes * 3 / 2, "{:?}", pool::stats());

    pool::set_limit(10 << 20);
    drop([4, 4, 4, 64].map(mebibytes));
    assert_eq!(pool::stats().idle_bytes, 8 << 20);
    pool::trim();
    assert_eq!((pool::stats().idle_bytes, pool::stats().live_bytes), (0, 0));
}
