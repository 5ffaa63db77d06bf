//! The analyzer's side of the conversation with one JVM.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::bail;
use hangproof_trace::Verdict;
use hangproof_trace::channel::{AnalyzerEnd, ChannelError};
use hangproof_trace::event::{AttachRequest, AttachResult, Check, Command, Event, Report};
use hangproof_trace::fact::Fact;
use hangproof_trace::file::Entry;
use hangproof_trace::options::Options;
use hangproof_trace::question::Question;

use hangproof_search::judge;

use crate::check;
use crate::save::save_finding;
use hangproof_report::{Finding, reports};
use hangproof_words::{printable, redact};
use hangproof_world::World;
use hangproof_world::link::{Link, Live};

/// A JVM that `attach` checks.
pub struct Host {
    /// As this process knows it, whatever the JVM's own namespace calls it.
    pub pid: u32,
    /// Whether files that it names may be read.
    pub is_trusted: bool,
}

/// Judges the checks of the agent that started this process, until its JVM is gone.
pub fn serve(options: &Options) -> anyhow::Result<()> {
    let mut session = Session::new(AnalyzerEnd::inherited()?, options, None);
    let mut converse = || -> anyhow::Result<()> {
        loop {
            let Event::Publish(numbers) = session.judge_checks()? else { bail!("the agent spoke out of turn") };
            session.show_progress(&numbers);
            let reports = session.publish(&numbers).into_iter().map(|(_, report)| report).collect();
            session.live.send(Command::Reports(reports))?;
        }
    };
    match converse() {
        Err(error) if matches!(error.downcast_ref(), Some(ChannelError::Closed)) => Ok(()),
        other => other,
    }
}

/// Has the agent check these threads, or those that spin, once.
pub fn attach(
    end: AnalyzerEnd,
    host: Host,
    options: &Options,
    threads: Vec<String>,
    mut report: impl FnMut(Verdict, Report) -> anyhow::Result<()>,
) -> anyhow::Result<AttachResult> {
    let lost = |error| anyhow::anyhow!("JVM {} stopped answering: {error}", host.pid);
    let mut session = Session::new(end, options, Some(&host));
    let for_agent = Options { report: None, save: None, ..options.clone() };
    session
        .live
        .send(Command::AttachRequest(AttachRequest { options: for_agent.to_string(), threads }))
        .map_err(lost)?;
    loop {
        match session.judge_checks().map_err(lost)? {
            Event::Publish(numbers) => session.publish(&numbers).into_iter().try_for_each(|(a, b)| report(a, b))?,
            Event::AttachResult(result) => return Ok(result),
            _ => bail!("the agent spoke out of turn"),
        }
    }
}

struct Session<'a> {
    live: Live,
    options: &'a Options,
    host: Option<&'a Host>,
    /// By their numbers, until they are published.
    concluded: BTreeMap<u32, (Finding, Vec<Entry>)>,
}

impl<'a> Session<'a> {
    fn new(end: AnalyzerEnd, options: &'a Options, host: Option<&'a Host>) -> Session<'a> {
        if options.redact {
            redact::begin();
        }
        let live = Live::new(end, options.save.is_some() && !options.redact);
        Session { live, options, host, concluded: BTreeMap::new() }
    }

    /// Gives the first event that opens no check.
    fn judge_checks(&mut self) -> Result<Event, ChannelError> {
        loop {
            self.live.take_transcript();
            match self.live.receive()? {
                Event::Check(check) => self.judge(Check { pid: self.host.map_or(check.pid, |it| it.pid), ..check })?,
                event => return Ok(event),
            }
        }
    }

    fn judge(&mut self, check: Check) -> Result<(), ChannelError> {
        let (started, mut world) = (Instant::now(), World::new(Box::new(self.live.clone())));
        // If the JVM is gone, the next command finds that out.
        self.live.leg().into_iter().for_each(|leg| drop(world.advance(leg)));
        // A fault in one check must not end the watch over the whole JVM.
        let judged = catch_unwind(AssertUnwindSafe(|| {
            check::run(world, &check, self.options.save.is_some(), |context| judge::live(context, &check))
        }));
        let mut finding = judged.unwrap_or_else(|_| Finding::of_fault(&check));
        finding.millis = (check.elapsed_micros / 1_000).saturating_add(started.elapsed().as_millis() as u64);
        if let Ok(&[Fact::Pauses(pauses)]) = self.live.ask(Question::Pauses).as_deref() {
            finding.account_for(pauses);
        }
        finding.is_by_attach = self.host.is_some();
        if self.host.is_some_and(|host| !host.is_trusted) {
            finding.forget_class_path();
        }
        let conclusion = finding.conclusion();
        log::info!("after {} earlier checks, in {} ms:\n{}", check.earlier_checks, finding.millis, conclusion.text);
        self.live.send(Command::Conclude(conclusion))?;
        self.concluded.insert(check.number, (finding, self.live.take_transcript()));
        Ok(())
    }

    /// A loop that keeps its verdict is no news, but someone at a terminal is waiting for it.
    fn show_progress(&self, news: &[u32]) {
        let repeated = self.concluded.iter().filter(|(number, _)| !news.contains(number) && stderr().is_terminal());
        repeated.filter_map(|(_, (finding, _))| finding.progress()).for_each(|line| tell(&line));
    }

    /// Saves and words these findings, and forgets every other.
    fn publish(&mut self, numbers: &[u32]) -> Vec<(Verdict, Report)> {
        let concluded = std::mem::take(&mut self.concluded);
        let published: Vec<_> = numbers.iter().filter_map(|number| concluded.get(number)).collect();
        for (finding, transcript) in &published {
            if let Some(Err(error)) = self.options.save.as_ref().map(|it| save_finding(it, finding, transcript)) {
                tell(&format!("hangproof: {}", printable(&format!("{error:#}"))));
            }
        }
        reports(&published.iter().map(|(finding, _)| finding).collect::<Vec<_>>())
    }
}

/// `eprintln!` would panic if standard error is on a full disk.
fn tell(line: &str) {
    let _ = stderr().write_all(format!("{line}\n").as_bytes());
}
