//! One check of one thread: the agent's side of the conversation, from `Check` to `Conclude`.

mod legs;

use std::cell::Cell;
use std::process;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use hangproof_trace::event::{self, Command, Conclusion, Event, Place};
use hangproof_trace::fact::{Clocks, Datum, Fact, Pauses, Setting};
use hangproof_trace::options::Options;
use hangproof_trace::question::Question;

use super::analyzer::Analyzer;
use super::budget::Budget;
use super::crowd::Crowd;
use crate::answers::{self, Answerer};
use crate::hold::instrument::trips::Turn;
use crate::hold::{self, Hold};
use crate::jdk::Jdk;
use crate::jvm::{Env, Inspector, Result, os};
use crate::life::lock;
use crate::watch::Suspect;

const MOST_PASSING_FRAMES: usize = 512;

/// The watchdog and an attach take turns.
pub(super) static CHECKING: Mutex<()> = Mutex::new(());

/// What a check comes to.
pub struct Outcome {
    pub conclusion: Conclusion,
    pub is_by_design: bool,
    /// Whether the thread was ever held.
    pub was_searched: bool,
    /// For how long it was kept from running freely.
    pub lost: Duration,
    /// For how long the check did nothing but let it run.
    pub waited: Duration,
}

/// One check, brief at first. If it earns a long hold, it is made again with one.
pub struct Request<'r, 'c> {
    pub env: Env<'r>,
    pub jdk: &'r Arc<Jdk>,
    pub suspect: &'r Suspect,
    pub options: &'r Options,
    pub number: u32,
    /// Each earns the search more effort.
    pub earlier_checks: u32,
    pub began: Instant,
    /// See [`Setting::is_awaited`].
    pub is_awaited: bool,
    /// How long it may take, if it is made by attach.
    pub allowance: Option<Duration>,
    pub crowd: &'r Crowd<'c>,
    /// See [`Command::Reserve`].
    pub reserve: Cell<Option<String>>,
}

impl Request<'_, '_> {
    /// `finish` is given the check while its thread may still be held.
    pub fn run<T>(
        &self,
        analyzer: &mut Analyzer,
        finish: impl FnOnce(Check, &mut Analyzer, Outcome) -> Result<T>,
    ) -> Result<T> {
        // A brief check may fail to prove a known hang again, and would then take its verdict back.
        let mut is_brief = !self.suspect.due.is_by_count && !self.suspect.due.is_hung;
        let mut earlier = Pauses::default();
        loop {
            let checking = lock(&CHECKING);
            if !is_brief && !self.suspect.due.is_by_count {
                self.crowd.hush_around(self.suspect.id);
            }
            let inspector = Arc::new(hold::inspector(self.env, self.suspect.is_sleeper, self.crowd.suspender())?);
            let mut check = Check::start(self, &inspector, checking, is_brief, earlier, analyzer.deadline());
            match check.converse(analyzer, self)? {
                Some(outcome) => return finish(check, analyzer, outcome),
                None if is_brief => (is_brief, earlier) = (false, check.pauses()),
                None => return Err("the analyzer spoke out of turn".into()),
            }
        }
    }
}

/// The thread goes free when this is dropped.
pub struct Check<'t> {
    // The fields are dropped in this order, so that the thread does not wait for the references to be deleted.
    turn: Turn,
    hold: Box<dyn Hold + 't>,
    /// Takes the place of `hold` for looks, and keeps that meanwhile. It is made for the first.
    other_hold: Option<Result<Box<dyn Hold + 't>>>,
    answerer: Answerer<'t>,
    _checking: MutexGuard<'static, ()>,
    env: Env<'t>,
    jdk: &'t Jdk,
    inspector: &'t Arc<Inspector>,
    budget: Budget,
    setting: Setting,
    allowance: Option<Duration>,
    /// What the brief check before this one cost.
    earlier: Pauses,
    suspect: &'t Suspect,
    began: Instant,
    deadline: Instant,
    grip: Grip,
    holds: u32,
    /// The time between glances.
    waited: Duration,
    /// The place and depth of the last hold.
    held_at: Option<(Place, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Grip {
    Held,
    /// Its moment is over, and the analyzer has yet to hear of that.
    Slipped,
    Released,
    Lost,
}

impl<'t> Check<'t> {
    fn start(
        request: &Request<'t, '_>,
        inspector: &'t Arc<Inspector>,
        checking: MutexGuard<'static, ()>,
        is_brief: bool,
        earlier: Pauses,
        deadline: Instant,
    ) -> Check<'t> {
        let Request { env, jdk, suspect, options, earlier_checks, is_awaited, allowance, .. } = *request;
        let budget = match is_brief {
            true => Budget::brief(options.hold, earlier_checks, inspector.suspends(), os::crowding()),
            false => Budget::long(options.hold),
        };
        let mut hold = hold::prepare(env, jdk, inspector, &suspect.thread, options.hold, deadline);
        if !is_brief {
            hold.seize();
        }
        let pause = options.pause.saturating_sub(Duration::from_micros(earlier.all_micros) / os::crowding());
        Check {
            turn: Turn::begin(env, &suspect.thread),
            hold,
            other_hold: None,
            answerer: Answerer::new(
                env,
                jdk,
                inspector,
                &suspect.thread,
                if request.crowd.may_walk_for(suspect) { pause } else { Duration::ZERO },
            ),
            _checking: checking,
            env,
            jdk,
            inspector,
            budget,
            setting: Setting {
                is_brief,
                pauses: suspect.pauses,
                is_sleeper: suspect.is_sleeper,
                is_awaited,
                is_by_attach: allowance.is_some(),
            },
            allowance,
            earlier,
            suspect,
            began: request.began,
            deadline,
            grip: if is_brief { Grip::Released } else { Grip::Held },
            holds: 0,
            waited: Duration::ZERO,
            held_at: None,
        }
    }

    /// None if the analyzer insists on a long hold.
    fn converse(&mut self, analyzer: &mut Analyzer, request: &Request) -> Result<Option<Outcome>> {
        let Request { number, crowd, .. } = *request;
        let opening = self.opening(request);
        log::info!("check {number} of thread {} begins, after {} ms of spinning", self.suspect.id, opening.spun_millis);
        analyzer.send(&Event::Check(opening), self.deadline)?;
        let mut reply = if self.grip == Grip::Held { self.relay(analyzer)? } else { Event::Released };
        let mut is_by_design = false;
        loop {
            analyzer.send(&reply, self.deadline)?;
            let mut command = self.next_command(analyzer, crowd)?;
            if let Command::Reserve(line) = command {
                request.reserve.replace(Some(line));
                command = self.next_command(analyzer, crowd)?;
            }
            if command == Command::KeepsLocks {
                log::info!("thread {} never lets go of a lock", self.suspect.id);
                answers::set_endless(self.suspect.id, true);
                command = self.next_command(analyzer, crowd)?;
            }
            if command == Command::ByDesign {
                (is_by_design, command) = (true, self.next_command(analyzer, crowd)?);
            }
            if !matches!(command, Command::Ask(_) | Command::Release(_) | Command::Conclude(_)) {
                self.choose_hold(matches!(command, Command::Look(_)));
            }
            reply = match command {
                Command::Resume(resume) => self.resume(analyzer, resume)?,
                Command::Coast(millis) => self.coast(analyzer, Duration::from_millis(millis.into()))?,
                Command::Glance(millis) | Command::Look(millis) => {
                    self.glance(analyzer, Duration::from_millis(millis.into()))?
                }
                Command::Seize => self.coast(analyzer, Duration::ZERO)?,
                Command::Release(steps) => self.release_after(analyzer, steps)?,
                Command::Ask(question) => {
                    if self.grip == Grip::Slipped {
                        self.grip = Grip::Released;
                        analyzer.send(&Event::Released, self.deadline)?;
                    }
                    Event::Answer(self.answer(question))
                }
                Command::Insist => {
                    log::info!("check {number} has earned a long hold");
                    return Ok(None);
                }
                Command::Conclude(conclusion) => {
                    let (verdict, holds) = (conclusion.verdict, self.holds);
                    let lost = Duration::from_micros(self.pauses().thread_micros);
                    log::info!("check {number} found {verdict}, and kept its thread for {lost:?} in {holds} holds");
                    let was_searched = holds > 0 || self.grip == Grip::Lost;
                    return Ok(Some(Outcome { conclusion, is_by_design, was_searched, lost, waited: self.waited }));
                }
                Command::Reports(_)
                | Command::AttachRequest(_)
                | Command::ByDesign
                | Command::Reserve(_)
                | Command::Settle(_)
                | Command::KeepsLocks => {
                    return Err("the analyzer spoke out of turn".into());
                }
            };
        }
    }

    fn next_command(&mut self, analyzer: &mut Analyzer, crowd: &Crowd) -> Result<Command> {
        analyzer.receive_while(self.deadline, || {
            crowd.enforce_limit();
            self.enforce()
        })
    }

    fn opening(&mut self, request: &Request) -> event::Check {
        let Request { suspect, number, earlier_checks, .. } = *request;
        // Only so many frames are sent, and the steady ones matter most.
        let passing = suspect.stack.len().saturating_sub(suspect.due.steady_depth as usize + MOST_PASSING_FRAMES);
        let stack = self.answerer.registry.stack((suspect.stack.len() - passing) as u32, &suspect.stack[passing..]);
        let has_probes = suspect.stack.iter().any(|frame| self.answerer.registry.probed(frame.method).is_some());
        event::Check {
            number,
            pid: process::id(),
            java_version: self.env.java_version(),
            recorder: self.hold.recorder(has_probes),
            thread_name: suspect.name.clone(),
            thread_id: suspect.id,
            is_virtual: suspect.is_virtual,
            spun_millis: suspect.due.spun.as_millis() as u64,
            earlier_checks,
            fills_heap: suspect.fills_heap,
            steady_depth: suspect.due.steady_depth.min(stack.depth),
            stack,
            elapsed_micros: self.began.elapsed().as_micros() as u64,
        }
    }

    /// Lets the thread go with an `Error`, if it is still held inside the frame of the loop.
    pub fn throw(self, conclusion: &Conclusion) -> Result<()> {
        if self.budget.is_brief() {
            return Err("the thread is not held in its loop".into());
        }
        self.hold.ensure_held()?;
        if self.env.frame_count(&self.suspect.thread)? < conclusion.loop_depth {
            return Err("the thread has left the loop".into());
        }
        // The thread may come to its next hang before this check has been cleared away.
        drop(self.turn);
        answers::set_endless(self.suspect.id, false);
        log::info!("throwing an Error in thread {}", self.suspect.id);
        self.hold.throw(conclusion)
    }

    fn pauses(&self) -> Pauses {
        let [all_micros, longest_micros] = self.inspector.stops();
        Pauses {
            thread_micros: self.earlier.thread_micros + self.budget.used().as_micros() as u64,
            all_micros: self.earlier.all_micros + all_micros,
            longest_micros: self.earlier.longest_micros.max(longest_micros),
        }
    }

    fn answer(&mut self, question: Question) -> Vec<Fact> {
        match question {
            Question::Pauses => vec![Fact::Pauses(self.pauses())],
            Question::Clocks => vec![Fact::Clocks(Clocks {
                free_micros: self.began.elapsed().saturating_sub(self.budget.used()).as_micros() as u64,
                used_nanos: self.env.cpu_time(&self.suspect.thread).ok().map(|time| time.as_nanos() as u64),
            })],
            Question::Allowance => {
                vec![Fact::Value(self.allowance.map_or(Datum::Null, |time| Datum::Bits(time.as_millis() as i64)))]
            }
            Question::Setting => vec![Fact::Setting(self.setting)],
            Question::Reach | Question::Reachers(_) | Question::Anchored { .. } if self.budget.is_brief() => {
                vec![Fact::Refused("the heap is not walked for a thread that may be healthy".into())]
            }
            _ => self.answerer.answer(question, &*self.hold, self.grip == Grip::Released),
        }
    }
}
