//! What `hangproof attach` asks for: one round of checks, with that command as the analyzer.
//!
//! It all runs on the JVM's attach thread, and leaves no thread, hook or reference to the application behind.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::{AttachResult, Command, Event};
use hangproof_trace::options::{Options, Pattern};

use super::analyzer::Analyzer;
use super::check::{Outcome, Request};
use super::crowd::Crowd;
use crate::hold;
use crate::jdk::Jdk;
use crate::jvm::{Env, Failure, Result};
use crate::watch::{Action, Role, Standing, Suspect, glance};
use crate::{life, output};

/// A loop without a proof is checked again with more effort at most this often.
const RETRIES: u32 = 2;
/// Far from the numbers of the watchdog's checks, since both name the folders that `save` fills.
static NEXT_NUMBER: AtomicU32 = AtomicU32::new(1_000_001);

/// `env` is the reason if the JVM cannot be checked. A fault is the command's to report, not the JVM's.
pub fn run(env: Result<Env>, socket: &[u8]) {
    output::start_log();
    let Ok(mut analyzer) = Analyzer::connect(Path::new(OsStr::from_bytes(socket))) else { return };
    let outcome = env.clone().and_then(|env| life::as_agent_thread(|| serve(env, &mut analyzer)));
    let failed = |failure: Failure| (AttachResult { failure: Some(failure.0), ..AttachResult::default() }, false);
    let (result, must_exit) = outcome.unwrap_or_else(failed);
    // The command may be gone.
    let _ = analyzer.send(&Event::AttachResult(result), analyzer.deadline());
    env.into_iter().filter(|_| must_exit).for_each(super::exit_for_hang);
}

/// Also says whether a hang was found that ends the JVM.
fn serve(env: Env, analyzer: &mut Analyzer) -> Result<(AttachResult, bool)> {
    let Command::AttachRequest(request) = analyzer.receive(analyzer.deadline())? else {
        return Err("the command spoke out of turn".into());
    };
    let options = Options::parse(&request.options).map_err(|error| Failure(error.to_string()))?;
    let names: Vec<Pattern> = request.threads.iter().map(|name| Pattern::new(name)).collect();
    hold::require_means(env)?;
    let jdk = Jdk::shared(env)?;
    let suspects = glance(env, &options, &names)?;
    log::info!("attached, and found {} threads to check", suspects.len());
    let result = AttachResult::default();
    let mut round = Round {
        env,
        jdk: &jdk,
        options: &options,
        analyzer,
        is_by_name: !names.is_empty(),
        began: Instant::now(),
        result,
        must_exit: false,
    };

    let (mut numbers, mut in_grace) = (Vec::new(), Vec::new());
    let crowd = Crowd::new(env, &suspects, options.hold);
    for suspect in &suspects {
        crowd.let_out(suspect);
        let finding = round.check_until_decided(suspect, &crowd)?;
        if !finding.was_acted_on {
            crowd.take_back(suspect, finding.verdict);
        }
        // Most services have threads that sleep between laps, and are meant to.
        numbers.extend(Some(finding.number).filter(|_| !suspect.is_sleeper || finding.has_loop));
        in_grace.extend(finding.awaits_grace.map(|standing| (suspect, standing, finding.earlier_checks)));
    }
    drop(crowd);
    round.publish(numbers)?;
    if !in_grace.is_empty() {
        life::nap(options.grace);
    }
    let crowd = Crowd::new(env, &suspects, options.hold);
    for (suspect, standing, earlier_checks) in in_grace {
        crowd.let_out(suspect);
        let finding = round.check(suspect, earlier_checks, &crowd, Some(&standing))?;
        let is_news = finding.awaits_grace.is_some() || !options.hang.contains(&finding.verdict);
        round.publish(is_news.then_some(finding.number).into_iter().collect())?;
    }
    Ok((round.result, round.must_exit))
}

struct Round<'v, 't> {
    env: Env<'t>,
    jdk: &'v Arc<Jdk>,
    options: &'v Options,
    analyzer: &'v mut Analyzer,
    is_by_name: bool,
    began: Instant,
    result: AttachResult,
    must_exit: bool,
}

struct Finding {
    number: u32,
    verdict: Verdict,
    has_loop: bool,
    earlier_checks: u32,
    was_acted_on: bool,
    /// Set if `on-hang` acts once the same is found after `grace`.
    awaits_grace: Option<Standing>,
}

impl Round<'_, '_> {
    fn check_until_decided(&mut self, suspect: &Suspect, crowd: &Crowd) -> Result<Finding> {
        let mut finding = self.check(suspect, 0, crowd, None)?;
        while finding.has_loop
            && finding.earlier_checks < RETRIES
            && self.began.elapsed() < time_to_retry(finding.verdict)
        {
            finding = self.check(suspect, finding.earlier_checks + 1, crowd, None)?;
        }
        Ok(finding)
    }

    fn check(
        &mut self,
        suspect: &Suspect,
        earlier_checks: u32,
        crowd: &Crowd,
        before_grace: Option<&Standing>,
    ) -> Result<Finding> {
        let (began, number) = (Instant::now(), NEXT_NUMBER.fetch_add(1, Ordering::Relaxed));
        let Round { env, jdk, options, is_by_name: is_awaited, .. } = *self;
        let request = Request {
            env,
            jdk,
            suspect,
            options,
            number,
            earlier_checks,
            began,
            is_awaited,
            is_by_attach: true,
            crowd,
        };
        request.run(self.analyzer, |check, _, Outcome { conclusion, is_by_design, .. }| {
            let now = Instant::now();
            let standing = Standing::after(before_grace, &conclusion, now);
            let action =
                standing.action(options, Role { test: None, is_by_design, is_sleeper: suspect.is_sleeper }, now);
            let was_acted_on = matches!(action, Action::Throw | Action::Exit);
            if was_acted_on {
                self.must_exit |= action == Action::Exit;
                match if action == Action::Throw { check.throw(&conclusion) } else { Ok(()) } {
                    Ok(()) => self.result.acted_on.push(suspect.name.clone()),
                    Err(it) => self.result.failure = Some(format!("cannot throw in thread \"{}\": {it}", suspect.name)),
                }
            }
            let (verdict, has_loop) = (conclusion.verdict, conclusion.loop_depth > 0 && !is_by_design);
            Ok(Finding {
                number,
                verdict,
                has_loop,
                earlier_checks,
                was_acted_on,
                awaits_grace: action.grace_ends().map(|_| standing),
            })
        })
    }

    /// The command prints the findings itself.
    fn publish(&mut self, numbers: Vec<u32>) -> Result<()> {
        self.analyzer.send(&Event::Publish(numbers), self.analyzer.deadline())
    }
}

/// For how long into the round a check with this verdict is made again. Someone is waiting, and a `likely-` verdict is an
/// answer already.
fn time_to_retry(verdict: Verdict) -> Duration {
    match verdict {
        Verdict::Unknown => Duration::from_millis(2_500),
        Verdict::LikelyInfinite => Duration::from_millis(1_500),
        _ => Duration::ZERO,
    }
}
