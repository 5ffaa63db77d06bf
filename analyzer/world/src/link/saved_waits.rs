//! A saved check of waits. Its proof rests on what was read between which questions, so those must be asked in the order
//! in which they were saved. Between two of them, any order will do.

use std::iter::Peekable;
use std::vec::IntoIter;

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
    later: Peekable<IntoIter<(Question, Vec<Fact>)>>,
}

impl SavedWaits {
    /// `None` if it is the trace of another kind of check.
    pub fn new(entries: &[Entry]) -> Option<(WaitCheck, SavedWaits)> {
        let Entry::Event(Event::Wait(check)) = entries.first()? else { return None };
        let (mut now, mut later) = (Saved::default(), Vec::new());
        for pair in entries.windows(2) {
            if let [Entry::Command(Command::Ask(question)), Entry::Event(Event::Answer(facts))] = pair {
                match question.is_about_one_hold() || question.divides_time() {
                    true => later.push((question.clone(), facts.clone())),
                    false => now.index(question.clone(), facts.clone(), false),
                }
            }
        }
        Some((check.clone(), SavedWaits { now, later: later.into_iter().peekable() }))
    }
}

impl Link for SavedWaits {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        if !question.divides_time() {
            return self.now.ask(question);
        }
        let (_, facts) = self.later.next_if(|(next, _)| *next == question).ok_or_else(missing)?;
        self.now.leave_hold();
        while let Some((question, facts)) = self.later.next_if(|(next, _)| !next.divides_time()) {
            self.now.index(question, facts, false);
        }
        Ok(facts)
    }

    fn resume(&mut self, _: Resume) -> Result<Leg, Refusal> {
        Err(missing())
    }
}
