//! The agent thread's main loop: wait for suspects, check them, publish what is news, and act on hangs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::{Command, Event, Report};
use hangproof_trace::options::Options;
use hangproof_trace::wait::DueThread;

use super::analyzer::Analyzer;
use super::check::{Outcome, Request};
use super::crowd::Crowd;
use super::supervisor::Supervisor;
use super::waits::WaitRequest;
use crate::hold::instrument::trips;
use crate::hold::junit;
use crate::jdk::Jdk;
use crate::jvm::{Env, Failure, Result, os};
use crate::watch::{Action, Alert, Cost, Role, Suspect, Watchdog};
use crate::{life, output};

/// Findings are not kept back for longer than this for the sake of merging them.
const PUBLISH_INTERVAL: Duration = Duration::from_secs(10);
/// A check of waits that stops the program owes it a rest this many times as long. No heap is walked while more is owed
/// than for half of `pause`.
const REST_AFTER_STOP: u32 = 200;

pub enum Ending {
    Death,
    /// `on-hang=exit` has found its hang.
    Hang,
}

/// Fails only if the watchdog does. A round that fails releases its thread and costs the analyzer its life.
pub fn run(env: Env, options: &Options) -> Result<Ending> {
    let mut watchdog = Watchdog::new(env, options)?;
    let mut supervisor = Supervisor::new();
    let (mut checks, mut rested_at) = (0, Instant::now());
    while let Some(alert) = watchdog.next_alert()? {
        if !alert.is_check_near {
            supervisor.idle();
            continue;
        }
        let (began, is_empty) = (Instant::now(), alert.suspects.is_empty() && alert.waiting.is_empty());
        let must_exit = supervisor.with_analyzer(options, |analyzer| {
            let jdk = &Jdk::shared(env)?;
            if is_empty {
                return Ok(false);
            }
            let (watchdog, checks, rested_at) = (&mut watchdog, &mut checks, &mut rested_at);
            Round { env, options, jdk, analyzer, watchdog, checks, rested_at, news: Vec::new() }.run(&alert, began)
        });
        match must_exit {
            Some(true) => return Ok(Ending::Hang),
            Some(_) if is_empty => {}
            Some(_) => supervisor.note_success(),
            None => alert.suspects.iter().for_each(|suspect| trips::release(env, &suspect.thread)),
        }
    }
    Ok(Ending::Death)
}

/// The checks of the threads that are due together. Their findings are published together, so that threads in the
/// same loop share a report.
struct Round<'r, 't> {
    env: Env<'t>,
    options: &'r Options,
    jdk: &'r Arc<Jdk>,
    analyzer: &'r mut Analyzer,
    watchdog: &'r mut Watchdog<'t>,
    checks: &'r mut u32,
    rested_at: &'r mut Instant,
    news: Vec<News>,
}

/// A check that is yet to be published.
struct News {
    number: u32,
    thread: u64,
    is_filed: bool,
    is_shown: bool,
}

/// Findings that went down with the analyzer are news again at their next check.
impl Drop for Round<'_, '_> {
    fn drop(&mut self) {
        self.news.iter().filter(|it| it.is_filed || it.is_shown).for_each(|it| self.watchdog.forget_reports(it.thread));
    }
}

impl<'r, 't: 'r> Round<'r, 't> {
    /// Says whether a hang was found that ends the JVM.
    fn run(mut self, Alert { suspects, waiting, .. }: &'r Alert, mut began: Instant) -> Result<bool> {
        let (mut must_exit, crowd) = (false, Crowd::new(self.env, suspects, self.options.hold));
        let mut publish_at = began + PUBLISH_INTERVAL;
        for suspect in suspects {
            if self.env.thread_state(&suspect.thread).is_alive() && !life::is_dying() {
                must_exit |= self.check(suspect, &crowd, began)?;
            }
            began = Instant::now();
            if began > publish_at {
                publish(self.analyzer, &mut self.news, self.options)?;
                publish_at = began + PUBLISH_INTERVAL;
            }
        }
        drop(crowd);
        publish(self.analyzer, &mut self.news, self.options)?;
        Ok(must_exit || !waiting.is_empty() && !life::is_dying() && self.check_waits(waiting, began)?)
    }

    fn check_waits(&mut self, due: &[DueThread], began: Instant) -> Result<bool> {
        let Round { env, jdk, options, .. } = *self;
        let may_walk = *self.rested_at <= began + options.pause / 2 * REST_AFTER_STOP;
        let request = WaitRequest { env, jdk, options, number: *self.checks + 1, may_walk, began };
        let waiters = &mut self.watchdog.waiters;
        let (settled, stopped) = request.run(self.analyzer, waiters, due.to_vec())?;
        *self.checks += settled.len().max(1) as u32;
        *self.rested_at = began.max(*self.rested_at) + stopped * REST_AFTER_STOP;
        let news = settled.iter().map(|it| News {
            number: it.number,
            thread: 0,
            is_filed: it.is_filed,
            is_shown: it.is_shown,
        });
        publish(self.analyzer, &mut news.collect(), options)?;
        for (name, outcome) in settled.iter().filter_map(|it| it.throw(env, jdk, waiters)) {
            outcome.unwrap_or_else(|failure| warn_of_no_throw(options, &name, failure));
        }
        Ok(settled.iter().any(|it| it.must_exit()))
    }

    fn check(&mut self, suspect: &'r Suspect, crowd: &Crowd<'r>, began: Instant) -> Result<bool> {
        *self.checks += 1;
        crowd.let_out(suspect);
        let Round { env, jdk, options, .. } = *self;
        let (number, test) = (*self.checks, || junit::test_of(env, &suspect.thread));
        let is_awaited = test().is_some() || self.watchdog.keeps_jvm_alive(&suspect.thread);
        let earlier_checks = suspect.due.earlier_checks;
        let request = Request {
            env,
            jdk,
            suspect,
            options,
            number,
            earlier_checks,
            began,
            is_awaited,
            allowance: None,
            crowd,
            reserve: Default::default(),
        };
        let (watchdog, news) = (&mut *self.watchdog, &mut self.news);
        let mut verdict = Verdict::Unknown;
        let action = request.run(self.analyzer, |check, analyzer, outcome| {
            let Outcome { conclusion, is_by_design, was_searched, lost, waited } = outcome;
            // The test that hangs may have begun since the check did.
            let role = Role { test: test(), is_by_design, is_sleeper: suspect.is_sleeper };
            // On a crowded machine the thread and the analyzer would have had only a share of that time.
            let crowding = os::crowding();
            let cost = Cost { took: began.elapsed().saturating_sub(waited) / crowding, lost: lost / crowding };
            let assessment = watchdog.note_conclusion(suspect, role, &conclusion, cost);
            verdict = conclusion.verdict;
            // That a thread ended before anything was learnt about it is nothing to tell.
            let has_ended = conclusion.verdict == Verdict::Unknown && !env.thread_state(&suspect.thread).is_alive();
            if !has_ended {
                request.reserve.take();
            }
            if !has_ended && (was_searched || !is_by_design) {
                news.push(News {
                    number,
                    thread: suspect.id,
                    is_filed: assessment.is_news,
                    is_shown: assessment.is_shown,
                });
            }
            if assessment.action == Action::Throw {
                publish(analyzer, news, options)?;
                match check.throw(&conclusion) {
                    Ok(()) => watchdog.forget(suspect),
                    Err(failure) => warn_of_no_throw(options, &suspect.name, failure),
                }
            }
            Ok(assessment.action)
        });
        if let Some(json) = request.reserve.take() {
            output::publish(&Report { text: String::new(), json }, options);
        }
        if action.as_ref().is_ok_and(|it| *it != Action::Throw) {
            crowd.take_back(suspect, verdict);
        }
        Ok(action.inspect_err(|_| self.watchdog.note_failure(suspect, began.elapsed()))? == Action::Exit)
    }
}

fn warn_of_no_throw(options: &Options, thread: &str, failure: Failure) {
    let thread = if options.redact { "a thread".to_owned() } else { format!("thread \"{thread}\"") };
    output::warn(format_args!("cannot throw in {thread}: {failure}"));
}

fn publish(analyzer: &mut Analyzer, news: &mut Vec<News>, options: &Options) -> Result<()> {
    let deadline = analyzer.deadline();
    let numbers = |is_wanted: fn(&&News) -> bool| news.iter().filter(is_wanted).map(|it| it.number).collect();
    analyzer.send(&Event::Tell { filed: numbers(|it| it.is_filed), shown: numbers(|it| it.is_shown) }, deadline)?;
    let Command::Reports(reports) = analyzer.receive(deadline)? else {
        return Err("the analyzer did not send its reports".into());
    };
    news.clear();
    reports.iter().for_each(|report| output::publish(report, options));
    Ok(())
}
