//! The profiler: what ran, for how long, on how many bytes, and what was copied on the side.

mod report;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use report::Event;
pub use report::{Activity, Profile, Totals};

/// Calls past this number are counted in the totals, but left out of the trace.
const MOST_EVENTS: usize = 1_000_000;

/// Profilers and other watchers that are running, on any thread.
static WATCHERS: AtomicUsize = AtomicUsize::new(0);
static RECORDINGS: Mutex<Vec<Arc<Mutex<Recording>>>> = Mutex::new(Vec::new());
static THREADS_SEEN: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static THREAD_NUMBER: usize = THREADS_SEEN.fetch_add(1, Relaxed);
}

/// While one of these exists, ops take the path on which they can be watched.
#[doc(hidden)]
#[derive(Debug)]
pub struct Watcher(());

impl Watcher {
    pub fn start() -> Self {
        WATCHERS.fetch_add(1, Relaxed);
        Self(())
    }

    /// The one load that an op pays for when nothing watches.
    #[inline(always)]
    pub fn any() -> bool {
        WATCHERS.load(Relaxed) != 0
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        WATCHERS.fetch_sub(1, Relaxed);
    }
}

#[derive(Debug)]
struct Recording {
    started: Instant,
    totals: HashMap<(Activity, &'static str), Totals>,
    events: Vec<Event>,
}

/// Records the ops of every thread, from [`start`](Self::start) to [`stop`](Self::stop).
#[doc(alias = "OpProfiler", alias = "PerformanceTracker")]
#[derive(Debug)]
#[must_use = "a profiler records only while it lives"]
pub struct Profiler {
    recording: Arc<Mutex<Recording>>,
    _watcher: Watcher,
}

impl Profiler {
    /// Starts recording. Several profilers can run at once.
    pub fn start() -> Self {
        let recording = Arc::new(Mutex::new(Recording {
            started: Instant::now(),
            totals: HashMap::new(),
            events: Vec::new(),
        }));
        lock(&RECORDINGS).push(recording.clone());
        Self { recording, _watcher: Watcher::start() }
    }

    /// Stops recording.
    pub fn stop(self) -> Profile {
        let mut recording = lock(&self.recording);
        Profile::new(
            recording.totals.drain().map(|(_, totals)| totals).collect(),
            std::mem::take(&mut recording.events),
        )
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        lock(&RECORDINGS).retain(|recording| !Arc::ptr_eq(recording, &self.recording));
    }
}

/// Runs `work`, which touches `bytes`, and tells any profilers.
#[doc(hidden)]
#[inline(always)]
pub fn timed<R>(activity: Activity, name: &'static str, bytes: usize, work: impl FnOnce() -> R) -> R {
    let start = Watcher::any().then(Instant::now);
    let result = work();
    if let Some(start) = start {
        record(activity, name, bytes as u64, start);
    }
    result
}

#[cold]
fn record(activity: Activity, name: &'static str, bytes: u64, start: Instant) {
    let duration = start.elapsed();
    let thread = THREAD_NUMBER.with(|number| *number);
    for recording in lock(&RECORDINGS).iter() {
        let mut recording = lock(recording);
        let blank = Totals { activity, name, calls: 0, duration: Duration::ZERO, bytes: 0 };
        let totals = recording.totals.entry((activity, name)).or_insert(blank);
        totals.calls += 1;
        totals.duration += duration;
        totals.bytes = totals.bytes.saturating_add(bytes);
        if recording.events.len() < MOST_EVENTS {
            let start = start.saturating_duration_since(recording.started);
            recording.events.push(Event { activity, name, thread, start, duration, bytes });
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
