//! The analyzer's side of the conversation with one JVM.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write, stderr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::bail;
use hangproof_trace::Verdict;
use hangproof_trace::channel::{AnalyzerEnd, ChannelError};
use hangproof_trace::event::{AttachRequest, AttachResult, Check, Command, Event, Report};
use hangproof_trace::fact::Fact;
use hangproof_trace::file::Entry;
use hangproof_trace::options::{OnHang, Options};
use hangproof_trace::question::Question;
use hangproof_trace::wait::WaitCheck;

use hangproof_search::judge;

use crate::check::Sequel;
use crate::save::save_finding;
use crate::{check, thrift};
use hangproof_report::{Finding, on_one_screen, reports};
use hangproof_words::{printable, redact};
use hangproof_world::World;
use hangproof_world::link::{Link, Live};

const QUICK_SEARCH: Duration = Duration::from_secs(1);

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
            let Event::Tell { filed, shown } = session.judge_checks()? else { bail!("the agent spoke out of turn") };
            session.show_progress(&shown);
            let (texts, lines) = (reports(&session.findings(&shown)), reports(&session.findings(&filed)));
            session.save_and_forget(&filed);
            let texts = texts.into_iter().map(|(_, it)| Report { json: String::new(), ..it });
            let lines = lines.into_iter().map(|(_, it)| Report { text: String::new(), ..it });
            session.live.send(Command::Reports(lines.chain(texts).collect()))?;
        }
    };
    match converse() {
        Err(error) if matches!(error.downcast_ref(), Some(ChannelError::Closed)) => Ok(()),
        other => other,
    }
}

/// Has the agent check these threads, or those that spin or wait, once. Also gives lines about the idle ones.
pub fn attach(
    end: AnalyzerEnd,
    host: Host,
    options: &Options,
    threads: Vec<String>,
    mut report: impl FnMut(Verdict, Report) -> anyhow::Result<()>,
) -> anyhow::Result<(AttachResult, String)> {
    let lost = |error| anyhow::anyhow!("JVM {} stopped answering: {error}", host.pid);
    let mut session = Session::new(end, options, Some(&host));
    let is_by_name = !threads.is_empty();
    let for_agent = Options { app: Vec::new(), report: None, save: None, ..options.clone() };
    session
        .live
        .send(Command::AttachRequest(AttachRequest { options: for_agent.to_string(), threads }))
        .map_err(lost)?;
    loop {
        let (numbers, failure) = match session.judge_checks() {
            Ok(Event::Publish(numbers)) => (numbers, None),
            Ok(Event::AttachResult(result)) => return Ok((result, session.idle_threads)),
            Ok(_) => bail!("the agent spoke out of turn"),
            // The JVM may end while it is checked, which takes nothing from what was found until then.
            Err(error) => (session.latest_of_each_thread(), Some(lost(error))),
        };
        let findings = session.findings(&numbers);
        let words = if is_by_name { reports(&findings) } else { on_one_screen(&findings) };
        session.save_and_forget(&numbers);
        words.into_iter().try_for_each(|(verdict, words)| report(verdict, words))?;
        failure.map_or(Ok(()), Err)?;
    }
}

struct Session<'a> {
    live: Live,
    options: &'a Options,
    host: Option<&'a Host>,
    /// By their numbers, until they are published.
    concluded: BTreeMap<u32, (Finding, Rc<[Entry]>)>,
    /// What the last check of waits has seen the other threads do, by attach.
    idle_threads: String,
}

impl<'a> Session<'a> {
    fn new(end: AnalyzerEnd, options: &'a Options, host: Option<&'a Host>) -> Session<'a> {
        if options.redact {
            redact::begin();
        }
        let live = Live::new(end, options.save.is_some() && !options.redact);
        Session { live, options, host, concluded: BTreeMap::new(), idle_threads: String::new() }
    }

    /// Gives the first event that opens no check.
    fn judge_checks(&mut self) -> Result<Event, ChannelError> {
        loop {
            self.live.take_transcript();
            match self.live.receive()? {
                Event::Check(check) => self.judge(Check { pid: self.host.map_or(check.pid, |it| it.pid), ..check })?,
                Event::Wait(check) => {
                    self.judge_waits(WaitCheck { pid: self.host.map_or(check.pid, |it| it.pid), ..check })?
                }
                event => return Ok(event),
            }
        }
    }

    fn judge(&mut self, check: Check) -> Result<(), ChannelError> {
        let (started, live, options) = (Instant::now(), &self.live, self.options);
        // If the JVM is gone, the next command finds that out.
        let first_leg = live.leg();
        // Attach looks again only for the sake of a proof.
        let is_known =
            |(it, _): &(Finding, _)| it.thread_id() == check.thread_id && it.verdict == Verdict::LikelyInfinite;
        let is_by_attach = self.host.is_some();
        let wants_trend = !is_by_attach || !self.concluded.values().any(is_known);
        let (judged, cut_short) = thrift::run(live.was_late(), check.earlier_checks == 0, |signals| {
            let mut world = World::new(Box::new(live.clone()));
            first_leg.into_iter().for_each(|leg| drop(world.advance(leg)));
            signals.allow(world.allowance());
            let context = &mut hangproof_kernel::context(world, &check);
            context.solver.cancellation = signals.cancellation.clone();
            let judged = judge::live(context, &check);
            signals.end_search();
            let is_first = check.earlier_checks == 0;
            // Attach has the time for a longer search or for glances before it, but not for both.
            let will_retry = is_by_attach
                && is_first
                && judged.judgement.outcome.needs_more_laps(&context.world)
                && started.elapsed() < QUICK_SEARCH;
            let reserve = |finding: &Finding| {
                let lines = reports(&[finding]).into_iter().filter(|_| is_first && !is_by_attach);
                lines.for_each(|(_, report)| drop(live.send(Command::Reserve(report.json))));
            };
            let sequel = if wants_trend && !will_retry { Sequel::Glances(&reserve) } else { Sequel::None };
            let finding = check::conclude(context, &check, options, judged, sequel)?;
            // An error can be thrown only at a thread that is still held where it was judged.
            let setting = context.world.setting();
            let may_throw = options.on_hang == OnHang::Throw || setting.is_awaited;
            let needs_thread = may_throw && options.hang.contains(&finding.verdict) && !finding.is_by_design;
            (!(setting.is_brief && needs_thread)).then_some(finding)
        });
        // A fault in one check must not end the watch over the whole JVM.
        let Some(mut finding) = judged.unwrap_or_else(|| Some(Finding::of_fault(&check))) else {
            return self.live.send(Command::Insist);
        };
        cut_short.into_iter().for_each(|reason| finding.cut_short(reason));
        self.stamp(std::slice::from_mut(&mut finding), check.elapsed_micros, started);
        let conclusion = finding.conclusion();
        log::info!("after {} earlier checks, in {} ms:\n{}", check.earlier_checks, finding.millis, conclusion.text);
        let remarks =
            [finding.keeps_locks.then_some(Command::KeepsLocks), finding.is_by_design.then_some(Command::ByDesign)];
        let mut commands = remarks.into_iter().flatten().chain([Command::Conclude(conclusion)]);
        let sent = commands.try_for_each(|command| self.live.send(command));
        // A check that lost its JVM says less than an earlier one.
        if sent.is_ok() || self.concluded.values().all(|(earlier, _)| earlier.thread_id() != finding.thread_id()) {
            self.concluded.insert(check.number, (finding, self.live.take_transcript().into()));
        }
        sent
    }

    fn judge_waits(&mut self, check: WaitCheck) -> Result<(), ChannelError> {
        let (started, live, options, host) = (Instant::now(), &self.live, self.options, self.host);
        let (judged, _) = thrift::run(false, true, |_| {
            check::waits(World::new(Box::new(live.clone())), &check, options, host.is_some())
        });
        let (mut findings, idle_threads) = judged
            .and_then(|it| it.inspect_err(|why| log::info!("no waits were judged: {why}")).ok())
            .unwrap_or_default();
        self.stamp(&mut findings, check.elapsed_micros, started);
        let sent = self.live.send(Command::Settle(findings.iter().map(Finding::settlement).collect()));
        let transcript: Rc<[Entry]> = self.live.take_transcript().into();
        self.concluded.extend(findings.into_iter().map(|finding| (finding.number(), (finding, transcript.clone()))));
        self.idle_threads = idle_threads;
        sent
    }

    /// Adds what the check has cost, and how it came about. The agent had been at it for `elapsed_micros` when this began.
    fn stamp(&mut self, findings: &mut [Finding], elapsed_micros: u64, started: Instant) {
        let millis = (elapsed_micros / 1_000).saturating_add(started.elapsed().as_millis() as u64);
        let pauses = self.live.ask(Question::Pauses);
        for finding in findings {
            finding.millis = millis;
            if let Ok(&[Fact::Pauses(pauses)]) = pauses.as_deref() {
                finding.account_for(pauses);
            }
            finding.is_by_attach = self.host.is_some();
            if self.host.is_some_and(|host| !host.is_trusted) {
                finding.forget_class_path();
            }
        }
    }

    fn latest_of_each_thread(&self) -> Vec<u32> {
        let numbers = self.concluded.iter().map(|(&number, (finding, _))| (finding.thread_id(), number));
        numbers.collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// A loop that keeps its verdict is no news, but someone at a terminal is waiting for it.
    fn show_progress(&self, news: &[u32]) {
        let repeated = self.concluded.iter().filter(|(number, _)| !news.contains(number) && stderr().is_terminal());
        let findings = repeated.map(|(_, (finding, _))| finding);
        findings
            .filter(|it| it.spun() >= self.options.time_to_show())
            .filter_map(Finding::progress)
            .for_each(|line| tell(&line));
    }

    fn findings(&self, numbers: &[u32]) -> Vec<&Finding> {
        numbers.iter().filter_map(|number| Some(&self.concluded.get(number)?.0)).collect()
    }

    /// Saves these findings, and forgets all.
    fn save_and_forget(&mut self, numbers: &[u32]) {
        let concluded = std::mem::take(&mut self.concluded);
        for (finding, transcript) in numbers.iter().filter_map(|number| concluded.get(number)) {
            if let Some(Err(error)) = self.options.save.as_ref().map(|it| save_finding(it, finding, transcript)) {
                tell(&format!("hangproof: {}", printable(&format!("{error:#}"))));
            }
        }
    }
}

/// `eprintln!` would panic if standard error is on a full disk.
fn tell(line: &str) {
    let _ = stderr().write_all(format!("{line}\n").as_bytes());
}
