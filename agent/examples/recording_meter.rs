//! Stands in for the analyzer in `scripts/bench`, and measures how fast steps reach it.
//!
//! It lets the first thread that is checked run for a while, and prints the millions of steps in a second. That is by the
//! clock, since the channel spins while it waits. Then it has `on-hang` end the JVM.

use std::error::Error;
use std::time::Instant;

use hangproof_trace::Verdict;
use hangproof_trace::channel::AnalyzerEnd;
use hangproof_trace::event::{Command, Conclusion, Event, Resume};

const MILLIS: u32 = 1_500;

fn main() -> Result<(), Box<dyn Error>> {
    let mut channel = AnalyzerEnd::inherited()?;
    let Event::Check(_) = channel.receive()? else { return Err("no check was opened".into()) };
    steps_until_held(&mut channel)?;

    let began = Instant::now();
    let leg = Resume { max_steps: u64::MAX, max_millis: MILLIS, stop: None, watches: Vec::new(), peeks_per_watch: 0 };
    channel.send(&Command::Resume(leg))?;
    let millions = steps_until_held(&mut channel)? as f64 / 1e6;
    eprintln!("{:.1}", millions / began.elapsed().as_secs_f64());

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
