//! Letting the thread of a check go on, and holding it again.

use std::time::{Duration, Instant};

use hangproof_trace::event::{self, Event, Peek, Place, Resume, Run};
use hangproof_trace::text::escaped;

use super::{Check, Grip};
use crate::hold::{self, Goal, Plan, Progress, Record, instrument, overdue};
use crate::jvm::{Failure, Result, os};
use crate::life;
use crate::session::analyzer::Analyzer;
use crate::session::budget::Leg;

/// For how long a thread runs after a hold that has used up its moment.
const LEAST_REST: Duration = Duration::from_millis(5);
/// For how long a suspended thread runs between two samples.
const LEAST_RUN: Duration = Duration::from_micros(60);
/// The thread is let go after this, even if the one that checks it is held up.
const LONGEST_LOOK: Duration = Duration::from_secs(1);
const TIME_FOR_LAST_STEPS: Duration = Duration::from_millis(20);

impl Check<'_> {
    /// Lets the thread go if its time is up, and says when to look again.
    pub(super) fn enforce(&mut self) -> Option<Instant> {
        if self.grip == Grip::Held && self.budget.end_of_moment().is_some_and(|end| Instant::now() >= end) {
            self.let_run(Grip::Slipped);
        } else if self.grip == Grip::Held && !self.budget.is_brief() && self.budget.is_spent() {
            self.lose(overdue(self.budget.limit()));
        }
        self.budget.end_of_moment()
    }

    fn let_run(&mut self, grip: Grip) {
        if self.grip != Grip::Lost {
            self.hold.release();
            self.grip = grip;
        }
        self.budget.stop();
    }

    fn lose(&mut self, reason: Failure) {
        self.hold.lose(reason);
        self.grip = Grip::Lost;
        self.budget.stop();
    }

    /// Lets the thread run at full speed for this long, and holds it again.
    pub(super) fn coast(&mut self, analyzer: &mut Analyzer, time: Duration) -> Result<Event> {
        let rest = if self.grip == Grip::Slipped { LEAST_REST } else { Duration::ZERO };
        self.let_run(Grip::Released);
        if self.budget.is_spent() && self.grip != Grip::Lost {
            return Ok(Event::Lost("the search needs the thread for longer than a working thread may be held".into()));
        }
        if self.grip != Grip::Lost {
            life::nap(time.max(rest).min(self.deadline.saturating_duration_since(Instant::now())));
            self.hold.seize();
            self.grip = Grip::Held;
        }
        self.relay(analyzer)
    }

    /// Steps throw compiled code away, and would spoil the very rate that looks are to measure.
    pub(super) fn choose_hold(&mut self, is_for_look: bool) {
        let was_for_look = std::mem::replace(&mut self.answerer.is_looking, is_for_look);
        if was_for_look == is_for_look
            || self.grip == Grip::Lost
            || !self.budget.is_brief()
            || self.inspector.suspends()
            || self.suspect.is_virtual
        {
            return;
        }
        self.let_run(Grip::Released);
        let prepare =
            || hold::prepare_suspension(self.env, self.jdk, self.inspector, &self.suspect.thread, LONGEST_LOOK);
        if let Ok(other) = self.other_hold.get_or_insert_with(prepare) {
            std::mem::swap(&mut self.hold, other);
        }
    }

    pub(super) fn glance(&mut self, analyzer: &mut Analyzer, time: Duration) -> Result<Event> {
        if time.is_zero() && self.grip == Grip::Held && !self.budget.is_brief() {
            return self.note_hold();
        }
        self.budget.allow_glance();
        self.waited += time;
        self.coast(analyzer, time)
    }

    pub(super) fn resume(&mut self, analyzer: &mut Analyzer, resume: Resume) -> Result<Event> {
        let time = Duration::from_millis(resume.max_millis.into());
        if self.inspector.suspends() {
            return self.coast(analyzer, time.max(LEAST_RUN));
        }
        if self.grip != Grip::Held
            && let lost @ Event::Lost(_) = self.coast(analyzer, Duration::ZERO)?
        {
            return Ok(lost);
        }
        let plan = self.plan(resume)?;
        // On a crowded machine the same steps take longer.
        self.hold.resume(plan, time * os::crowding());
        self.relay(analyzer)
    }

    pub(super) fn release_after(&mut self, analyzer: &mut Analyzer, steps: u64) -> Result<Event> {
        if self.grip == Grip::Held && steps > 0 && !self.inspector.suspends() {
            self.hold.resume(Plan::new(steps, None, Vec::new(), 0), TIME_FOR_LAST_STEPS);
            let (start, mut leg) = (Instant::now(), Leg::begin());
            while matches!(self.pass_on_steps(analyzer, &mut leg)?, Progress::Running)
                && start.elapsed() < TIME_FOR_LAST_STEPS
            {}
            self.budget.end_leg(&leg);
        }
        self.let_run(Grip::Released);
        Ok(Event::Released)
    }

    fn plan(&mut self, resume: Resume) -> Result<Plan> {
        let registry = &mut self.answerer.registry;
        let goal = match resume.stop {
            Some(stop) => Some(Goal { frame: registry.frame(stop.place)?, depth: stop.depth, arrivals: stop.arrivals }),
            None => None,
        };
        let watches = resume.watches.iter().map(|&place| registry.frame(place)).collect::<Result<_>>()?;
        let mut plan = Plan::new(resume.max_steps, goal, watches, resume.peeks_per_watch);
        if let Some((place, depth)) = self.held_at.filter(|_| instrument::is_on()) {
            plan.allow_probes((registry.frame(place)?, depth), |method| registry.probed(method).is_some());
        }
        Ok(plan)
    }

    /// Passes the thread's steps on until it is held, and gives the event that says so.
    pub(super) fn relay(&mut self, analyzer: &mut Analyzer) -> Result<Event> {
        let mut leg = Leg::begin();
        loop {
            // A brief check counts from the first step, since the thread runs as usual until then.
            if !self.budget.is_brief() && self.grip == Grip::Held {
                self.budget.start();
                self.enforce();
            }
            match self.pass_on_steps(analyzer, &mut leg)? {
                Progress::Running if life::is_dying() || Instant::now() > self.deadline => {
                    return Err("a check took too long and was stopped".into());
                }
                Progress::Running if self.budget.is_leg_over(&leg) => self.hold.hurry(),
                Progress::Running => analyzer.ensure_alive()?,
                Progress::Held => {
                    self.budget.end_leg(&leg);
                    self.budget.start();
                    return self.note_hold();
                }
                Progress::Lost(reason) => {
                    log::debug!("lost the thread: {}", escaped(&reason.0));
                    self.budget.end_leg(&leg);
                    self.lose(reason.clone());
                    return Ok(Event::Lost(reason.0));
                }
            }
        }
    }

    fn pass_on_steps(&mut self, analyzer: &mut Analyzer, leg: &mut Leg) -> Result<Progress> {
        let (records, progress) = self.hold.poll();
        for record in &records {
            match record {
                Record::Run { pcs, .. } => leg.note_steps(pcs.len()),
                Record::Peek { .. } => leg.note_peek(),
            }
        }
        self.events_of(records)?.iter().try_for_each(|event| analyzer.send(event, self.deadline))?;
        Ok(progress)
    }

    fn note_hold(&mut self) -> Result<Event> {
        // After a long hold a proof ends with a leg that confirms it, so none that rests on replaced code gets past this.
        if let Some(class) = self.answerer.registry.redefined_class() {
            return Ok(Event::Lost(format!("{class} was redefined during the check")));
        }
        let stack = self.answerer.registry.stack_of(&self.suspect.thread, usize::MAX)?;
        log::trace!("hold {} is at depth {}", self.holds, stack.depth);
        self.answerer.note_hold();
        self.holds += 1;
        self.held_at = stack.frames.first().map(|&place| (place, stack.depth));
        Ok(Event::Hold(event::Hold { number: self.holds - 1, stack }))
    }

    fn events_of(&mut self, records: Vec<Record>) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for record in records {
            match record {
                Record::Run { method, depth, pcs } => {
                    let run = Run { method: self.answerer.registry.method_id(method), depth, pcs };
                    match events.last_mut() {
                        Some(Event::Steps(runs)) => runs.push(run),
                        _ => events.push(Event::Steps(vec![run])),
                    }
                }
                Record::Peek { watch, frame } => {
                    let watch = Place { method: self.answerer.registry.method_id(watch.method), pc: watch.pc };
                    events.push(Event::Peek(Peek { watch, frame: self.answerer.peeked_values(frame)? }));
                }
            }
        }
        Ok(events)
    }
}
