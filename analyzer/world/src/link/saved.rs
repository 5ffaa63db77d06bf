//! A saved conversation, indexed so that it answers in any order. A later release asks in another order than the one
//! that saved it.

use std::collections::hash_map::Entry as Slot;

use hangproof_trace::event::{Check, Command, Event, Resume, Run};
use hangproof_trace::fact::{Fact, Object, ObjectId};
use hangproof_trace::file::Entry;
use hangproof_trace::question::Question;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Leg, Link, Sight};
use crate::{Refusal, refusal, refuse};

/// Stands at the last hold at which the frames were read, which is the one that a proof speaks of.
#[derive(Default)]
pub struct Saved {
    answers: FxHashMap<Question, Vec<Fact>>,
    /// Kept apart, since there may be millions.
    objects: FxHashMap<ObjectId, Object>,
    later: std::vec::IntoIter<Leg>,
    /// The first steps after the thread was released from that hold.
    aftermath: Vec<Run>,
    /// What was read only after that.
    late_answers: FxHashSet<Question>,
    late_objects: FxHashSet<ObjectId>,
    was_late: bool,
    glances: std::vec::IntoIter<Glance>,
}

/// A hold after the search, and all that was asked before the next.
struct Glance {
    leg: Leg,
    /// Each says whether the thread had been released by then.
    answers: Vec<(Question, Vec<Fact>, bool)>,
}

impl Saved {
    /// Also gives the check, and the legs up to that hold.
    pub fn new(mut entries: Vec<Entry>) -> Result<(Check, Vec<Leg>, Saved), Refusal> {
        // What follows times the loop, and glances at it.
        let is_past_search =
            |entry: &Entry| matches!(entry, Entry::Command(Command::Coast(_) | Command::Glance(_) | Command::Look(_)));
        let glances = glances(entries.split_off(entries.iter().position(is_past_search).unwrap_or(entries.len())));
        let is_frames = |entry: &Entry| matches!(entry, Entry::Command(Command::Ask(Question::Frames(_))));
        let ends_leg = |entry: &&Entry| matches!(entry, Entry::Event(Event::Hold(_) | Event::Lost(_)));
        let until = entries.iter().rposition(is_frames).unwrap_or(entries.len());
        let earlier_legs = entries[..until].iter().filter(ends_leg).count();

        let mut entries = entries.into_iter();
        let Some(check) = entries.find_map(|entry| match entry {
            Entry::Event(Event::Check(check)) => Some(check),
            _ => None,
        }) else {
            refuse!("the trace holds no check");
        };
        let (mut legs, mut command, mut saved) = (Vec::new(), None, Saved::default());
        saved.glances = glances.into_iter();
        let (mut is_released, mut is_brief) = (false, false);
        while let Some(entry) = entries.next() {
            match entry {
                Entry::Command(next) => command = Some(next),
                Entry::Event(Event::Released) => (is_released, is_brief) = (true, true),
                Entry::Event(Event::Answer(facts)) => {
                    let Some(Command::Ask(question)) = command.take() else { return Err(super::out_of_turn()) };
                    // A brief check counts the threads once, while they run.
                    let lasts = !question.is_about_one_hold() || (is_brief && question == Question::Threads);
                    if legs.len() == earlier_legs || lasts {
                        saved.index(question, facts, is_released);
                    }
                }
                Entry::Event(first) => {
                    let mut first = Some(first);
                    let leg = Leg::gather(|| match first.take().map(Entry::Event).or_else(|| entries.next()) {
                        Some(Entry::Event(event)) => Ok(event),
                        _ => Err(super::out_of_turn()),
                    })?;
                    is_released = matches!(command, Some(Command::Release(_))) || (is_released && leg.hold.is_err());
                    match command.take() {
                        Some(Command::Release(_)) if legs.len() == earlier_legs => saved.aftermath = leg.runs,
                        Some(Command::Release(_)) => {}
                        Some(Command::Resume(resume)) => legs.push(leg.ordered_by(resume, is_brief)),
                        _ => legs.push(leg),
                    }
                }
            }
        }
        saved.later = legs.split_off(earlier_legs.min(legs.len())).into_iter();
        Ok((check, legs, saved))
    }

    pub(super) fn leave_hold(&mut self) {
        self.answers.retain(|question, _| !question.is_about_one_hold());
        self.objects.clear();
    }

    /// A later answer replaces an earlier one, so what was read again after the walk for reach wins.
    /// One that was found after the thread's release replaces none from the hold.
    pub(super) fn index(&mut self, question: Question, facts: Vec<Fact>, is_late: bool) {
        if matches!(question, Question::Objects(_) | Question::Chain { .. }) {
            let objects =
                facts.into_iter().filter_map(|fact| if let Fact::Object(it) = fact { Some(it) } else { None });
            for object in objects {
                if !is_late {
                    self.objects.insert(object.id, object);
                } else if let Slot::Vacant(slot) = self.objects.entry(object.id) {
                    self.late_objects.insert(slot.insert(object).id);
                }
            }
            return;
        }
        if is_late && (question.reads_what_moves() || question.is_about_one_hold()) {
            if question.is_about_one_hold() && self.answers.contains_key(&question) {
                return;
            }
            self.late_answers.insert(question.clone());
        }
        if let [Fact::Class(class)] = &facts[..] {
            self.answers.insert(Question::Class(class.id), facts.clone());
        }
        // What was read before the walk may not be joined with its result.
        if question == Question::Reach {
            self.objects.clear();
            let is_of_heap =
                |it: &Question| matches!(it, Question::Page { .. } | Question::Statics(_)) || it.is_census();
            self.answers.retain(|question, _| !is_of_heap(question));
        }
        self.answers.insert(question, facts);
    }
}

fn glances(entries: Vec<Entry>) -> Vec<Glance> {
    let (mut glances, mut command, mut answers, mut is_late) = (Vec::new(), None, Vec::new(), true);
    for entry in entries {
        match (entry, command.take()) {
            (Entry::Command(next), _) => command = Some(next),
            (Entry::Event(event @ (Event::Hold(_) | Event::Lost(_))), Some(Command::Glance(_) | Command::Look(_))) => {
                is_late = !matches!(event, Event::Hold(_));
                let leg = Leg::gather(|| Ok(event.clone()));
                glances.extend(leg.map(|leg| Glance { leg, answers: std::mem::take(&mut answers) }));
            }
            (Entry::Event(Event::Answer(facts)), Some(Command::Ask(question))) => match glances.last_mut() {
                Some(glance) => glance.answers.push((question, facts, is_late)),
                // A class that was fetched while the loop was timed is not asked for again.
                None => answers.extend(Some((question, facts, true)).filter(|(it, ..)| !it.is_about_one_hold())),
            },
            // Whatever else the agent says, the thread no longer stands where the glance found it.
            (Entry::Event(_), pending) => (command, is_late) = (pending, true),
        }
    }
    glances
}

impl Link for Saved {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        let ids = match &question {
            Question::Objects(ids) => ids,
            Question::Chain { start, .. } => std::slice::from_ref(start),
            _ => {
                self.was_late = self.late_answers.contains(&question);
                return self.answers.get(&question).cloned().ok_or_else(missing);
            }
        };
        self.was_late = ids.iter().any(|id| self.late_objects.contains(id));
        let known: Vec<_> = ids.iter().filter_map(|id| self.objects.get(id)).cloned().map(Fact::Object).collect();
        Some(known).filter(|facts| !facts.is_empty()).ok_or_else(missing)
    }

    fn lacks(&self, question: &Question) -> bool {
        !self.answers.contains_key(question)
    }

    fn release(&mut self, _: u64) -> Result<Vec<Run>, Refusal> {
        Ok(self.aftermath.clone())
    }

    fn was_late(&self) -> bool {
        self.was_late
    }

    fn resume(&mut self, _: Resume) -> Result<Leg, Refusal> {
        self.leave_hold();
        self.later.next().ok_or_else(missing)
    }

    fn glance(&mut self, _: u32, _: Sight) -> Result<Leg, Refusal> {
        let Glance { leg, answers } = self.glances.next().ok_or_else(missing)?;
        self.leave_hold();
        self.late_objects.clear();
        self.late_answers.retain(|question| !question.is_about_one_hold());
        answers.into_iter().for_each(|(question, facts, is_late)| self.index(question, facts, is_late));
        Ok(leg)
    }
}

pub(super) fn missing() -> Refusal {
    refusal!("the trace does not hold all that a proof needs")
}
