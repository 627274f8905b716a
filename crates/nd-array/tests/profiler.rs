//! The profiler. It is one test, in a process of its own, because a profiler hears every thread.

use nd_array::{DType, NDArray, Result};
use nd_ops::profile::{Activity, Profiler};

#[test]
fn the_profiler_counts_ops_copies_and_transfers() -> Result<()> {
    let a = NDArray::ones([4, 4], DType::F32)?;
    let profiler = Profiler::start();
    let mut b = (&a + &a).try_add(&a)?;
    let kept = b.clone();
    b.set([0, 0], b.get::<f32>([1, 1])?)?;
    _ = std::thread::scope(|scope| scope.spawn(|| kept.t().flatten()?.matmul(a.flatten()?)).join())
        .unwrap()?;
    _ = NDArray::from_slice(&b.to_vec::<f32>()?[..8], 8)?;
    let profile = profiler.stop();
    _ = a.exp()?;

    let seen = |activity, name| profile.get(activity, name).map(|totals| (totals.calls, totals.bytes));
    assert_eq!(
        ["add", "matmul", "get", "set", "exp"].map(|op| seen(Activity::Op, op)),
        [Some((2, 384)), Some((1, 132)), Some((1, 4)), Some((1, 4)), None]
    );
    assert_eq!(
        ["copy on write", "reshape"].map(|reason| seen(Activity::HiddenCopy, reason)),
        [Some((1, 64)); 2]
    );
    assert_eq!(
        ["cpu to host", "host to cpu"].map(|way| seen(Activity::Transfer, way)),
        [Some((1, 64)), Some((1, 32))]
    );
    assert!(
        profile.to_string().lines().any(|line| line.split_whitespace().take(2).eq(["add", "2"])),
        "{profile}"
    );

    let mut trace = Vec::new();
    profile.write_chrome_trace(&mut trace)?;
    let events: Vec<serde_json::Value> = serde_json::from_slice(&trace).unwrap();
    assert_eq!(events.len() as u64, profile.totals().iter().map(|totals| totals.calls).sum::<u64>());
    let thread_of =
        |op: &str| &events.iter().find(|event| event["name"] == op && event["ph"] == "X").unwrap()["tid"];
    assert_ne!(thread_of("add"), thread_of("matmul"));
    Ok(())
}
