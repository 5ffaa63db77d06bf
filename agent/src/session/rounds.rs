//! The agent thread's main loop: wait for suspects, check them, publish what is news, and act on hangs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::{Command, Event};
use hangproof_trace::options::Options;

use super::analyzer::Analyzer;
use super::check::Check;
use super::supervisor::Supervisor;
use crate::hold::instrument::trips;
use crate::hold::junit;
use crate::jdk::Jdk;
use crate::jvm::{Env, Inspector, Result};
use crate::watch::{Action, Suspect, Watchdog};
use crate::{life, output};

/// Findings are not kept back for longer than this for the sake of merging them.
const PUBLISH_INTERVAL: Duration = Duration::from_secs(10);

pub enum Ending {
    Death,
    /// `on-hang=exit` has found its hang.
    Hang,
}

/// Fails only if the watchdog does. A round that fails releases its thread and costs the analyzer its life.
pub fn run(env: Env, options: &Options) -> Result<Ending> {
    let mut watchdog = Watchdog::new(env, options)?;
    let mut supervisor = Supervisor::new();
    let mut checks = 0;
    while let Some(alert) = watchdog.next_alert()? {
        if !alert.is_check_near {
            supervisor.idle();
            continue;
        }
        let began = Instant::now();
        let must_exit = supervisor.with_analyzer(options, |analyzer| {
            let jdk = &Jdk::shared(env)?;
            if alert.suspects.is_empty() {
                return Ok(false);
            }
            let round =
                Round { env, options, jdk, analyzer, watchdog: &mut watchdog, checks: &mut checks, news: Vec::new() };
            round.run(&alert.suspects, began)
        });
        match must_exit {
            Some(true) => return Ok(Ending::Hang),
            Some(_) if alert.suspects.is_empty() => {}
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
    /// The number of each check that is yet to be published, and the id of its thread.
    news: Vec<(u32, u64)>,
}

/// Findings that went down with the analyzer are news again at their next check.
impl Drop for Round<'_, '_> {
    fn drop(&mut self) {
        self.news.iter().for_each(|&(_, thread)| self.watchdog.forget_reports(thread));
    }
}

impl Round<'_, '_> {
    /// Says whether a hang was found that ends the JVM.
    fn run(mut self, suspects: &[Suspect], mut began: Instant) -> Result<bool> {
        let mut must_exit = false;
        let mut publish_at = began + PUBLISH_INTERVAL;
        for suspect in suspects {
            if self.env.thread_state(&suspect.thread).is_alive() && !life::is_dying() {
                must_exit |= self.check(suspect, began)?;
            }
            began = Instant::now();
            if began > publish_at {
                self.publish()?;
                publish_at = began + PUBLISH_INTERVAL;
            }
        }
        self.publish()?;
        Ok(must_exit)
    }

    fn check(&mut self, suspect: &Suspect, began: Instant) -> Result<bool> {
        *self.checks += 1;
        let inspector = Arc::new(Inspector::new(self.env)?);
        let mut check = Check::start(self.env, self.jdk, &inspector, suspect, self.options, self.analyzer.deadline());
        let conclusion = check.converse(self.analyzer, *self.checks, began);
        let conclusion = conclusion.inspect_err(|_| self.watchdog.note_failure(suspect, began.elapsed()))?;
        let test = junit::test_of(self.env, self.jdk, &suspect.thread);
        let assessment = self.watchdog.note_conclusion(suspect, test, &conclusion, began.elapsed());
        // That a thread ended before anything was learnt about it is nothing to tell.
        let is_moot = conclusion.verdict == Verdict::Unknown && !self.env.thread_state(&suspect.thread).is_alive();
        if assessment.is_news && !is_moot {
            self.news.push((*self.checks, suspect.id));
        }
        if assessment.action == Action::Throw {
            self.publish()?;
            match check.throw(&conclusion) {
                Ok(()) => self.watchdog.forget(suspect),
                Err(failure) if self.options.redact => {
                    output::warn(format_args!("cannot throw in a thread: {failure}"))
                }
                Err(failure) => output::warn(format_args!("cannot throw in thread \"{}\": {failure}", suspect.name)),
            }
        }
        Ok(assessment.action == Action::Exit)
    }

    fn publish(&mut self) -> Result<()> {
        let deadline = self.analyzer.deadline();
        self.analyzer.send(&Event::Publish(self.news.iter().map(|&(number, _)| number).collect()), deadline)?;
        let Command::Reports(reports) = self.analyzer.receive(deadline)? else {
            return Err("the analyzer did not send its reports".into());
        };
        self.news.clear();
        reports.iter().for_each(|report| output::publish(report, self.options));
        Ok(())
    }
}
