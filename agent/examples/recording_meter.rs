//! Stands in for the analyzer in `scripts/bench`, and measures how fast steps reach it.
//!
//! It lets the first thread that is checked run for a while, and prints the millions of steps in a second of processor
//! time, the JVM's and its own together. Then it has `on-hang` end the JVM.

use std::error::Error;
use std::fs;

use hangproof_trace::Verdict;
use hangproof_trace::channel::AnalyzerEnd;
use hangproof_trace::event::{Command, Conclusion, Event, Resume};

const MILLIS: u32 = 1_500;
const TICKS_PER_SECOND: f64 = 100.0;

fn main() -> Result<(), Box<dyn Error>> {
    let mut channel = AnalyzerEnd::inherited()?;
    let Event::Check(check) = channel.receive()? else { return Err("no check was opened".into()) };
    steps_until_held(&mut channel)?;

    let processor_time = || Ok::<_, Box<dyn Error>>(seconds_used(check.pid)? + seconds_used(std::process::id())?);
    let used_before = processor_time()?;
    let leg = Resume { max_steps: u64::MAX, max_millis: MILLIS, stop: None, watches: Vec::new(), peeks_per_watch: 0 };
    channel.send(&Command::Resume(leg))?;
    let millions = steps_until_held(&mut channel)? as f64 / 1e6;
    eprintln!("{:.1}", millions / (processor_time()? - used_before));

    let (loop_key, text) = Default::default();
    channel.send(&Command::Conclude(Conclusion { verdict: Verdict::Infinite, loop_key, loop_depth: 0, text }))?;
    channel.receive()?;
    Ok(channel.send(&Command::Reports(Vec::new()))?)
}

fn steps_until_held(channel: &mut AnalyzerEnd) -> Result<usize, Box<dyn Error>> {
    let mut steps = 0;
    loop {
        match channel.receive()? {
            Event::Steps(runs) => steps += runs.iter().map(|run| run.pcs.len()).sum::<usize>(),
            Event::Hold(_) => return Ok(steps),
            other => return Err(format!("the thread was not held: {other:?}").into()),
        }
    }
}

/// `utime` and `stime` are the 12th and 13th fields after the name.
fn seconds_used(pid: u32) -> Result<f64, Box<dyn Error>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    Ok(fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}
