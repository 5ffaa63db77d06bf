//! The analyzer's side of the conversation with one JVM.

use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context as _, bail};
use hangproof_trace::channel::{AnalyzerEnd, ChannelError};
use hangproof_trace::event::{Check, Command, Event};
use hangproof_trace::file::{Entry, Writer};
use hangproof_trace::options::Options;

use crate::explain::{self, Finding};
use crate::judge;
use crate::link::Live;
use crate::world::World;

/// Judges the checks of the agent that started this process, until its JVM is gone.
pub fn serve(options: &Options) -> anyhow::Result<()> {
    match converse(&Live::new(AnalyzerEnd::inherited()?, options.save.is_some()), options.save.as_deref()) {
        Err(error) if matches!(error.downcast_ref(), Some(ChannelError::Closed)) => Ok(()),
        other => other,
    }
}

fn converse(live: &Live, save: Option<&Path>) -> anyhow::Result<()> {
    let mut concluded: BTreeMap<u32, (Check, Finding, Vec<Entry>)> = BTreeMap::new();
    loop {
        live.take_transcript();
        match live.receive()? {
            Event::Check(check) => {
                let (started, mut world) = (Instant::now(), World::new(Box::new(live.clone())));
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
                concluded.insert(check.number, (check, finding, live.take_transcript()));
            }
            Event::Publish(numbers) => {
                // A loop that keeps its verdict is no news, but someone at a terminal is waiting for it.
                let repeated =
                    concluded.iter().filter(|(number, _)| !numbers.contains(number) && stderr().is_terminal());
                repeated
                    .filter_map(|(_, (_, finding, _))| Finding::progress(finding))
                    .for_each(|line| eprintln!("{line}"));
                let published: Vec<_> = numbers.iter().filter_map(|number| concluded.get(number)).collect();
                for (check, finding, transcript) in &published {
                    if let Some(Err(error)) = save.map(|folder| save_finding(folder, check, finding, transcript)) {
                        eprintln!("hangproof: {error:#}");
                    }
                }
                let findings: Vec<&Finding> = published.iter().map(|(_, finding, _)| finding).collect();
                live.send(Command::Reports(explain::reports(&findings)))?;
                concluded.clear();
            }
            _ => bail!("the agent spoke out of turn"),
        }
    }
}

fn save_finding(save: &Path, check: &Check, finding: &Finding, transcript: &[Entry]) -> anyhow::Result<()> {
    let folder = save.join(format!("{}-{}", check.pid, check.number));
    let write = || {
        std::fs::create_dir_all(&folder)?;
        for (number, script) in (1..).zip(&finding.obligations) {
            std::fs::write(folder.join(format!("obligation-{number}.smt2")), script.as_bytes())?;
        }
        let mut writer = Writer::create(folder.join("trace.hpt"))?;
        transcript.iter().try_for_each(|entry| writer.append(entry))?;
        anyhow::Ok(writer.finish()?)
    };
    write().with_context(|| format!("cannot save the finding in {}", folder.display()))
}
