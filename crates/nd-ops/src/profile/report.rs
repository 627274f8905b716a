//! What a profiler found.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use nd_buffer::Result;

/// What time was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// A primitive op, or the reading or writing of one element.
    Op,
    /// A copy that the program did not ask for by name. Its time is also counted under the op that made it.
    HiddenCopy,
    /// Elements moving into or out of a device's arrays, named by direction.
    Transfer,
}

impl Activity {
    fn heading(self) -> &'static str {
        match self {
            Self::Op => "op",
            Self::HiddenCopy => "hidden copy",
            Self::Transfer => "transfer",
        }
    }
}

/// All the calls of one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// What kind of work it was.
    pub activity: Activity,
    /// The op, the reason for the copy, or the direction of the transfer.
    pub name: &'static str,
    /// How many calls there were.
    pub calls: u64,
    /// The time that they took in all.
    pub duration: Duration,
    /// The size of an op's inputs and outputs, or of what was copied.
    pub bytes: u64,
}

impl Totals {
    /// The bandwidth.
    pub fn bytes_per_second(&self) -> f64 {
        self.bytes as f64 / self.duration.as_secs_f64().max(1e-9)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub activity: Activity,
    pub name: &'static str,
    pub thread: usize,
    pub start: Duration,
    pub duration: Duration,
    pub bytes: u64,
}

/// What a [`Profiler`](super::Profiler) recorded. It prints as a table.
#[derive(Clone, Debug)]
pub struct Profile {
    totals: Vec<Totals>,
    events: Vec<Event>,
}

impl Profile {
    pub(super) fn new(mut totals: Vec<Totals>, events: Vec<Event>) -> Self {
        totals.sort_by_key(|totals| (totals.activity, std::cmp::Reverse(totals.duration)));
        Self { totals, events }
    }

    /// Everything recorded, by activity and then with the slowest first.
    pub fn totals(&self) -> &[Totals] {
        &self.totals
    }

    /// The totals of one name, if it was called.
    pub fn get(&self, activity: Activity, name: &str) -> Option<&Totals> {
        self.totals.iter().find(|totals| totals.activity == activity && totals.name == name)
    }

    /// Writes the first million calls as a timeline in Chrome's trace format, which Perfetto opens too.
    pub fn write_chrome_trace(&self, writer: impl Write) -> Result<()> {
        let mut writer = std::io::BufWriter::new(writer);
        writer.write_all(b"[")?;
        for (number, Event { activity, name, thread, start, duration, bytes }) in
            self.events.iter().enumerate()
        {
            let [start, duration] = [start, duration].map(|time| time.as_secs_f64() * 1e6);
            let (comma, category) = (if number == 0 { "" } else { "," }, activity.heading());
            // The names are the library's own, and need no escaping.
            write!(
                writer,
                "{comma}\n{{\"name\":\"{name}\",\"cat\":\"{category}\",\"ph\":\"X\",\"pid\":0,\"tid\":{thread},"
            )?;
            write!(writer, "\"ts\":{start:.3},\"dur\":{duration:.3},\"args\":{{\"bytes\":{bytes}}}}}")?;
        }
        writer.write_all(b"\n]\n")?;
        Ok(writer.flush()?)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.totals.is_empty() {
            return writeln!(f, "no ops ran");
        }
        let width = self.totals.iter().fold(12, |width, totals| width.max(totals.name.len()));
        for (number, group) in self.totals.chunk_by(|a, b| a.activity == b.activity).enumerate() {
            let (gap, heading) = (if number == 0 { "" } else { "\n" }, group[0].activity.heading());
            writeln!(f, "{gap}{heading:width$} {:>10} {:>12} {:>15} {:>8}", "calls", "ms", "bytes", "GB/s")?;
            for totals @ Totals { name, calls, duration: time, bytes, .. } in group {
                let (milliseconds, speed) = (time.as_secs_f64() * 1e3, totals.bytes_per_second() / 1e9);
                writeln!(f, "{name:width$} {calls:>10} {milliseconds:>12.3} {bytes:>15} {speed:>8.2}")?;
            }
        }
        Ok(())
    }
}
