//! One check of one thread: the agent's side of the conversation, from `Check` to `Conclude`.

use std::process;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use hangproof_trace::event::{self, Command, Conclusion, Event, Peek, Place, Resume, Run};
use hangproof_trace::fact::{Fact, Pauses};
use hangproof_trace::options::Options;
use hangproof_trace::question::Question;
use hangproof_trace::text::escaped;

use super::analyzer::Analyzer;
use crate::answers::Answerer;
use crate::hold::instrument::{self, trips::Turn};
use crate::hold::{self, Goal, Hold, Plan, Progress, Record, overdue};
use crate::jdk::Jdk;
use crate::jvm::{Env, Inspector, Result};
use crate::life::{self, lock};
use crate::watch::Suspect;

/// The watchdog and an attach take turns.
static CHECKING: Mutex<()> = Mutex::new(());

/// The thread goes free when this is dropped.
pub struct Check<'t> {
    // The fields are dropped in this order, so that the thread does not wait for the references to be deleted.
    turn: Turn,
    hold: Box<dyn Hold + 't>,
    answerer: Answerer<'t>,
    _checking: MutexGuard<'static, ()>,
    env: Env<'t>,
    inspector: &'t Inspector,
    budget: Budget,
    suspect: &'t Suspect,
    deadline: Instant,
    holds: u32,
    /// The place and depth of the last hold.
    held_at: Option<(Place, u32)>,
}

/// How long the thread has been kept from running freely, and may be.
struct Budget {
    /// Moves on by the time for which the thread coasts.
    since: Instant,
    limit: Duration,
    /// The time used, once the thread has been let go for that reason.
    spent: Option<Duration>,
}

impl Budget {
    fn used(&self) -> Duration {
        self.spent.unwrap_or_else(|| self.since.elapsed())
    }

    fn enforce(&mut self, hold: &mut dyn Hold) {
        if self.spent.is_none() && self.used() > self.limit {
            self.spent = Some(self.used());
            hold.lose(overdue(self.limit));
        }
    }
}

impl<'t> Check<'t> {
    /// Stops the thread at once, since it may be filling the heap.
    pub fn start(
        env: Env<'t>,
        jdk: &'t Arc<Jdk>,
        inspector: &'t Arc<Inspector>,
        suspect: &'t Suspect,
        options: &Options,
        deadline: Instant,
    ) -> Check<'t> {
        let checking = lock(&CHECKING);
        let budget = Budget { since: Instant::now(), limit: options.hold, spent: None };
        let hold = hold::take(env, jdk, inspector, &suspect.thread, options.hold, deadline);
        Check {
            turn: Turn::begin(env, &suspect.thread),
            hold,
            answerer: Answerer::new(env, jdk, inspector, &suspect.thread, options.pause),
            _checking: checking,
            env,
            inspector,
            budget,
            suspect,
            deadline,
            holds: 0,
            held_at: None,
        }
    }

    /// The thread stays where it is held at the end.
    pub fn converse(&mut self, analyzer: &mut Analyzer, number: u32, began: Instant) -> Result<Conclusion> {
        let suspect = self.suspect;
        let stack = self.answerer.registry.stack(suspect.stack.len() as u32, &suspect.stack);
        let has_probes = suspect.stack.iter().any(|frame| self.answerer.registry.probed(frame.method).is_some());
        let opening = event::Check {
            number,
            pid: process::id(),
            java_version: self.env.java_version(),
            recorder: self.hold.recorder(has_probes),
            thread_name: suspect.name.clone(),
            thread_id: suspect.id,
            is_virtual: suspect.is_virtual,
            spun_millis: suspect.due.spun.as_millis() as u64,
            earlier_checks: suspect.due.earlier_checks,
            fills_heap: suspect.fills_heap,
            steady_depth: suspect.due.steady_depth.min(stack.depth),
            stack,
            elapsed_micros: began.elapsed().as_micros() as u64,
        };
        log::info!("check {number} of thread {} begins, after {} ms of spinning", suspect.id, opening.spun_millis);
        analyzer.send(&Event::Check(opening), self.deadline)?;
        self.relay_until_held(analyzer)?;
        loop {
            match analyzer.receive_while(self.deadline, || self.budget.enforce(&mut *self.hold))? {
                Command::Resume(resume) => {
                    let (time, plan) = (Duration::from_millis(resume.max_millis.into()), self.plan(resume)?);
                    self.budget.since += self.hold.resume(plan, time, self.deadline);
                    self.relay_until_held(analyzer)?;
                }
                Command::Coast(millis) => {
                    self.coast(Duration::from_millis(millis.into()));
                    self.relay_until_held(analyzer)?;
                }
                Command::Ask(question) => analyzer.send(&Event::Answer(self.answer(question)), self.deadline)?,
                Command::Conclude(conclusion) => {
                    let (verdict, holds, held) = (conclusion.verdict, self.holds, self.budget.used());
                    log::info!("check {number} found {verdict}, and kept its thread for {held:?} in {holds} holds");
                    return Ok(conclusion);
                }
                Command::Reports(_) | Command::AttachRequest(_) => return Err("the analyzer spoke out of turn".into()),
            }
        }
    }

    /// Lets the thread go with an `Error`, if it is still held inside the frame of the loop.
    pub fn throw(self, conclusion: &Conclusion) -> Result<()> {
        self.hold.ensure_held()?;
        if self.env.frame_count(&self.suspect.thread)? < conclusion.loop_depth {
            return Err("the thread has left the loop".into());
        }
        // The thread may come to its next hang before this check has been cleared away.
        drop(self.turn);
        log::info!("throwing an Error in thread {}", self.suspect.id);
        self.hold.throw(conclusion)
    }

    fn coast(&mut self, time: Duration) {
        let time = time.min(self.deadline.saturating_duration_since(Instant::now()));
        self.hold.coast(time);
        self.budget.since += time;
    }

    fn answer(&mut self, question: Question) -> Vec<Fact> {
        if question != Question::Pauses {
            return self.answerer.answer(question, &*self.hold);
        }
        let (thread_micros, [all_micros, longest_micros]) =
            (self.budget.used().as_micros() as u64, self.inspector.stops());
        vec![Fact::Pauses(Pauses { thread_micros, all_micros, longest_micros })]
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

    fn relay_until_held(&mut self, analyzer: &mut Analyzer) -> Result<()> {
        loop {
            self.budget.enforce(&mut *self.hold);
            let (records, progress) = self.hold.poll();
            for event in self.events_of(records)? {
                analyzer.send(&event, self.deadline)?;
            }
            // Every proof ends with a leg that confirms it, so none that rests on replaced code gets past this.
            let redefined =
                matches!(progress, Progress::Held).then(|| self.answerer.registry.redefined_class()).flatten();
            if let Some(class) = redefined {
                return analyzer.send(&Event::Lost(format!("{class} was redefined during the check")), self.deadline);
            }
            let ending = match progress {
                Progress::Running if life::is_dying() || Instant::now() > self.deadline => {
                    return Err("a check took too long and was stopped".into());
                }
                Progress::Running => {
                    analyzer.ensure_alive()?;
                    continue;
                }
                Progress::Held => {
                    let stack = self.answerer.registry.stack_of(&self.suspect.thread, usize::MAX)?;
                    log::trace!("hold {} is at depth {}", self.holds, stack.depth);
                    self.answerer.note_hold();
                    self.holds += 1;
                    self.held_at = stack.frames.first().map(|&place| (place, stack.depth));
                    Event::Hold(event::Hold { number: self.holds - 1, stack })
                }
                Progress::Lost(reason) => {
                    log::debug!("lost the thread: {}", escaped(&reason.0));
                    Event::Lost(reason.0)
                }
            };
            return analyzer.send(&ending, self.deadline);
        }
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
