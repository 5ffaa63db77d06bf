//! A saved check of waits. Its proof rests on what was read between which questions, so those must be asked in the order
//! in which they were saved. Between two of them, any order will do.

use std::collections::VecDeque;

use hangproof_trace::event::{Command, Event, Resume};
use hangproof_trace::fact::Fact;
use hangproof_trace::file::Entry;
use hangproof_trace::question::Question;
use hangproof_trace::wait::WaitCheck;

use super::saved::missing;
use super::{Leg, Link, Saved};
use crate::Refusal;

pub struct SavedWaits {
    now: Saved,
    /// Each answer that is not in `now` yet.
    later: VecDeque<(Question, Vec<Fact>)>,
}

impl SavedWaits {
    /// `None` if it is the trace of another kind of check.
    pub fn new(entries: &[Entry]) -> Option<(WaitCheck, SavedWaits)> {
        let Entry::Event(Event::Wait(check)) = entries.first()? else { return None };
        let mut saved = SavedWaits { now: Saved::default(), later: VecDeque::new() };
        for pair in entries.windows(2) {
            if let [Entry::Command(Command::Ask(question)), Entry::Event(Event::Answer(facts))] = pair {
                match question.is_about_one_hold() || question.divides_time() {
                    true => saved.later.push_back((question.clone(), facts.clone())),
                    false => saved.now.index(question.clone(), facts.clone(), false),
                }
            }
        }
        Some((check.clone(), saved))
    }
}

impl Link for SavedWaits {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        if !question.divides_time() {
            return self.now.ask(question);
        }
        let (_, facts) = self.later.pop_front_if(|(next, _)| *next == question).ok_or_else(missing)?;
        self.now.leave_hold();
        while let Some((question, facts)) = self.later.pop_front_if(|(next, _)| !next.divides_time()) {
            self.now.index(question, facts, false);
        }
        Ok(facts)
    }

    fn resume(&mut self, _: Resume) -> Result<Leg, Refusal> {
        Err(missing())
    }
}
