//! A saved conversation, indexed so that it answers in any order. A later release asks in another order than the one
//! that saved it.

use hangproof_trace::event::{Check, Command, Event, Resume};
use hangproof_trace::fact::{Fact, Object, ObjectId};
use hangproof_trace::file::Entry;
use hangproof_trace::question::Question;
use rustc_hash::FxHashMap;

use super::{Leg, Link};
use crate::{Refusal, refusal, refuse};

/// Stands at the last hold at which the frames were read, which is the one that a proof speaks of.
pub struct Saved {
    answers: FxHashMap<Question, Vec<Fact>>,
    /// Kept apart, since there may be millions.
    objects: FxHashMap<ObjectId, Object>,
    later: std::vec::IntoIter<Leg>,
}

impl Saved {
    /// Also gives the check, and the legs up to that hold.
    pub fn new(mut entries: Vec<Entry>) -> Result<(Check, Vec<Leg>, Saved), Refusal> {
        // What follows only times the loop.
        let coast = entries.iter().position(|entry| matches!(entry, Entry::Command(Command::Coast(_))));
        entries.truncate(coast.unwrap_or(usize::MAX));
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
        let (mut legs, mut asked) = (Vec::new(), None);
        let mut saved =
            Saved { answers: FxHashMap::default(), objects: FxHashMap::default(), later: Default::default() };
        while let Some(entry) = entries.next() {
            match entry {
                Entry::Command(Command::Ask(question)) => asked = Some(question),
                Entry::Command(_) => {}
                Entry::Event(Event::Answer(facts)) => {
                    let question = asked.take().ok_or_else(super::out_of_turn)?;
                    if legs.len() == earlier_legs || !question.is_about_one_hold() {
                        saved.index(question, facts);
                    }
                }
                Entry::Event(first) => {
                    let mut first = Some(first);
                    legs.push(Leg::gather(|| match first.take().map(Entry::Event).or_else(|| entries.next()) {
                        Some(Entry::Event(event)) => Ok(event),
                        _ => Err(super::out_of_turn()),
                    })?);
                }
            }
        }
        saved.later = legs.split_off(earlier_legs.min(legs.len())).into_iter();
        Ok((check, legs, saved))
    }

    /// A later answer replaces an earlier one, so what was read again after the walk for reach wins.
    fn index(&mut self, question: Question, facts: Vec<Fact>) {
        if matches!(question, Question::Objects(_) | Question::Chain { .. }) {
            let objects =
                facts.into_iter().filter_map(|fact| if let Fact::Object(it) = fact { Some(it) } else { None });
            return self.objects.extend(objects.map(|object| (object.id, object)));
        }
        if let [Fact::Class(class)] = &facts[..] {
            self.answers.insert(Question::Class(class.id), facts.clone());
        }
        // What was read before the walk may not be joined with its result.
        if question == Question::Reach {
            self.objects.clear();
            self.answers.retain(|question, _| !matches!(question, Question::Page { .. } | Question::Statics(_)));
        }
        self.answers.insert(question, facts);
    }
}

impl Link for Saved {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        let ids = match &question {
            Question::Objects(ids) => ids,
            Question::Chain { start, .. } => std::slice::from_ref(start),
            _ => return self.answers.get(&question).cloned().ok_or_else(missing),
        };
        let known: Vec<_> = ids.iter().filter_map(|id| self.objects.get(id)).cloned().map(Fact::Object).collect();
        Some(known).filter(|facts| !facts.is_empty()).ok_or_else(missing)
    }

    fn lacks(&self, question: &Question) -> bool {
        !self.answers.contains_key(question)
    }

    fn resume(&mut self, _: Resume) -> Result<Leg, Refusal> {
        self.answers.retain(|question, _| !question.is_about_one_hold());
        self.objects.clear();
        self.later.next().ok_or_else(missing)
    }
}

fn missing() -> Refusal {
    refusal!("the trace does not hold all that a proof needs")
}
