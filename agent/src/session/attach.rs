//! What `hangproof attach` asks for: one round of checks, with that command as the analyzer.
//!
//! It all runs on the JVM's attach thread, and leaves no thread, hook or reference to the application behind.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::{AttachResult, Command, Event};
use hangproof_trace::options::{OnHang, Options, Pattern};
use hangproof_trace::wait::DueThread;

use super::analyzer::Analyzer;
use super::check::{Outcome, Request};
use super::crowd::Crowd;
use super::waits::WaitRequest;
use crate::hold;
use crate::jdk::Jdk;
use crate::jvm::{Env, Failure, Result};
use crate::watch::{Action, Role, Standing, Suspect, Waiters, glance};
use crate::{life, output};

/// A loop without a proof is checked again with more effort at most this often.
const RETRIES: u32 = 2;
/// The checks of one round share this, so that the command ends within 5 s. Only proofs of hangs may take longer.
const TIME_FOR_CHECKS: Duration = Duration::from_millis(3_800);
const TIME_FOR_NAMED_RETRY: Duration = Duration::from_secs(20);
const LEAST_ALLOWANCE: Duration = Duration::from_millis(300);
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
    let (mut waiters, began) = (Waiters::new(env)?, Instant::now());
    waiters.take_census(env)?;
    let mut suspects = glance(env, &options, &names)?;
    waiters.take_census(env)?;
    let unmoved: Vec<DueThread> = suspects.iter().filter_map(|it| waiters.named(it.id, options.after)).collect();
    let mut named = Vec::new();
    // A healthy worker has only its pool's frames staying put.
    suspects.sort_by_key(|suspect| (suspect.is_sleeper, Reverse(suspect.due.steady_depth)));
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

    let (mut numbers, mut in_grace, mut hung) = (Vec::new(), Vec::new(), Vec::<&Suspect>::new());
    let crowd = Crowd::new(env, &suspects, options.hold);
    for (position, suspect) in suspects.iter().enumerate() {
        let is_owed =
            round.is_by_name || options.on_hang != OnHang::Report || hung.iter().any(|it| suspect.runs_as(it));
        let left = TIME_FOR_CHECKS.saturating_sub(round.began.elapsed());
        if left < LEAST_ALLOWANCE && !is_owed {
            round.result.unchecked.extend((!suspect.is_sleeper).then(|| suspect.name.clone()));
            continue;
        }
        crowd.let_out(suspect);
        let allowance = if is_owed { TIME_FOR_CHECKS } else { share(left, &suspects[position..]) };
        let finding = round.check_until_decided(suspect, &crowd, allowance)?;
        hung.extend(Some(suspect).filter(|_| matches!(finding.verdict, Verdict::Infinite | Verdict::Stuck)));
        if !finding.was_acted_on {
            crowd.take_back(suspect, finding.verdict);
        }
        // Unless the loop around its wait has a proof, a named thread that has not moved is told of as one that waits.
        if round.is_by_name
            && !finding.verdict.is_proof()
            && let Some(due) = unmoved.iter().find(|it| it.id == suspect.id)
        {
            named.push(due.clone());
            continue;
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
        let finding = round.check(suspect, earlier_checks, &crowd, TIME_FOR_CHECKS, Some(&standing))?;
        let is_news = finding.awaits_grace.is_some() || !options.hang.contains(&finding.verdict);
        round.publish(is_news.then_some(finding.number).into_iter().collect())?;
    }
    drop(crowd);
    // The threads behind one that has been thrown out of its loop are on their way.
    if round.result.acted_on.is_empty() && (names.is_empty() || !named.is_empty()) {
        let least = options.blocked_after.unwrap_or(options.after);
        life::nap(least.saturating_sub(began.elapsed()));
        round.check_waits(&mut waiters, &named, least)?;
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
    fn check_until_decided(&mut self, suspect: &Suspect, crowd: &Crowd, allowance: Duration) -> Result<Finding> {
        let began = Instant::now();
        let mut finding = self.check(suspect, 0, crowd, allowance, None)?;
        for earlier_checks in 1..=RETRIES {
            let is_open = finding.has_loop && matches!(finding.verdict, Verdict::Unknown | Verdict::LikelyInfinite);
            if !is_open || began.elapsed() > allowance * 2 / 3 {
                break;
            }
            let left = if self.is_by_name { TIME_FOR_NAMED_RETRY } else { allowance.saturating_sub(began.elapsed()) };
            let again = self.check(suspect, earlier_checks, crowd, left, None)?;
            if again.verdict != Verdict::Unknown || finding.verdict == Verdict::Unknown {
                finding = again;
            }
        }
        Ok(finding)
    }

    fn check(
        &mut self,
        suspect: &Suspect,
        earlier_checks: u32,
        crowd: &Crowd,
        allowance: Duration,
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
            allowance: Some(allowance),
            crowd,
            reserve: Default::default(),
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

    /// Checks them again after `grace`, if `on-hang` may then act.
    fn check_waits(&mut self, waiters: &mut Waiters, named: &[DueThread], least: Duration) -> Result<()> {
        const NUMBERS_PER_CHECK: u32 = 1_000;
        let Round { env, jdk, options, .. } = *self;
        for is_first in [true, false] {
            waiters.take_census(env)?;
            let due = if self.is_by_name { named.to_vec() } else { waiters.due(env, options, least) };
            let number = NEXT_NUMBER.fetch_add(NUMBERS_PER_CHECK, Ordering::Relaxed);
            let request = WaitRequest { env, jdk, options, number, may_walk: true, began: Instant::now() };
            let (settled, _) = request.run(self.analyzer, waiters, due)?;
            self.publish(settled.iter().filter(|it| it.is_filed).map(|it| it.number).collect())?;
            for finding in settled.iter().filter(|it| it.must_exit()) {
                self.must_exit = true;
                self.result
                    .acted_on
                    .extend(finding.root(env, waiters).and_then(|it| Some(env.thread_info(&it).ok()?.name)));
            }
            for (name, outcome) in settled.iter().filter_map(|it| it.throw(env, jdk, waiters)) {
                match outcome {
                    Ok(()) => self.result.acted_on.push(name),
                    Err(it) => self.result.failure = Some(format!("cannot throw in thread \"{name}\": {it}")),
                }
            }
            if !is_first || !settled.iter().any(|it| it.awaits_grace()) {
                break;
            }
            life::nap(options.grace);
        }
        Ok(())
    }

    /// The command prints the findings itself.
    fn publish(&mut self, numbers: Vec<u32>) -> Result<()> {
        self.analyzer.send(&Event::Publish(numbers), self.analyzer.deadline())
    }
}

/// The first suspect's share of the time that is left. Those in its own method would mostly repeat its finding, and
/// most others take far less than their share.
fn share(left: Duration, suspects: &[Suspect]) -> Duration {
    let is_new = |&(position, suspect): &(usize, &Suspect)| {
        !suspect.is_sleeper && !suspects[..position].iter().any(|earlier| earlier.runs_as(suspect))
    };
    let places = suspects.iter().enumerate().filter(is_new).count().max(1) as u32;
    (left * 2 / (places + 1)).max(LEAST_ALLOWANCE)
}
