//! The analyzer's side of the conversation with one JVM.

use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::bail;
use hangproof_trace::channel::{AnalyzerEnd, ChannelError};
use hangproof_trace::event::{Command, Event};
use hangproof_trace::file::Entry;
use hangproof_trace::options::Options;

use crate::explain::{self, Finding, redact};
use crate::judge;
use crate::link::Live;
use crate::save::save_finding;
use crate::world::World;

/// Judges the checks of the agent that started this process, until its JVM is gone.
pub fn serve(options: &Options) -> anyhow::Result<()> {
    match converse(&Live::new(AnalyzerEnd::inherited()?, options.save.is_some() && !options.redact), options) {
        Err(error) if matches!(error.downcast_ref(), Some(ChannelError::Closed)) => Ok(()),
        other => other,
    }
}

fn converse(live: &Live, options: &Options) -> anyhow::Result<()> {
    if options.redact {
        redact::begin();
    }
    let save = options.save.as_deref();
    let mut concluded: BTreeMap<u32, (Finding, Vec<Entry>)> = BTreeMap::new();
    loop {
        live.take_transcript();
        match live.receive()? {
            Event::Check(check) => {
                let (started, mut world) = (Instant::now(), World::new(Box::new(live.clone())));
                world.wants_picture = save.is_some();
                // If the JVM is gone, the next command finds that out.
                live.leg().into_iter().for_each(|leg| drop(world.advance(leg)));
                // A fault in one check must not end the watch over the whole JVM.
                let judged = catch_unwind(AssertUnwindSafe(|| judge::live(world, &check)));
                let mut finding = judged.unwrap_or_else(|_| Finding::of_fault(&check));
                finding.millis = check.elapsed_micros / 1_000 + started.elapsed().as_millis() as u64;
                let conclusion = finding.conclusion();
                log::info!(
                    "after {} earlier checks, in {} ms:\n{}",
                    check.earlier_checks,
                    finding.millis,
                    conclusion.text
                );
                live.send(Command::Conclude(conclusion))?;
                concluded.insert(check.number, (finding, live.take_transcript()));
            }
            Event::Publish(numbers) => {
                // A loop that keeps its verdict is no news, but someone at a terminal is waiting for it.
                let repeated =
                    concluded.iter().filter(|(number, _)| !numbers.contains(number) && stderr().is_terminal());
                repeated
                    .filter_map(|(_, (finding, _))| Finding::progress(finding))
                    .for_each(|line| eprintln!("{line}"));
                let published: Vec<_> = numbers.iter().filter_map(|number| concluded.get(number)).collect();
                for (finding, transcript) in &published {
                    if let Some(Err(error)) = save.map(|folder| save_finding(folder, finding, transcript)) {
                        eprintln!("hangproof: {}", explain::printable(&format!("{error:#}")));
                    }
                }
                let findings: Vec<&Finding> = published.iter().map(|(finding, _)| finding).collect();
                live.send(Command::Reports(explain::reports(&findings)))?;
                concluded.clear();
            }
            _ => bail!("the agent spoke out of turn"),
        }
    }
}
