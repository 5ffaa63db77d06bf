//! Where facts come from: a live agent, or a saved trace.

mod live;
mod saved;
mod saved_waits;

use std::cell::RefCell;
use std::rc::Rc;

use hangproof_trace::event::{AttachResult, Event, Hold, Peek, Place, Resume, Run};
use hangproof_trace::fact::Fact;
use hangproof_trace::question::Question;
pub use live::Live;
pub use saved::Saved;
pub use saved_waits::SavedWaits;

use crate::{Refusal, refusal};

pub trait Link {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal>;
    fn resume(&mut self, resume: Resume) -> Result<Leg, Refusal>;

    /// Whether this is a trace that does not answer the question, as one that was saved before it was first asked.
    fn lacks(&self, _question: &Question) -> bool {
        false
    }

    /// Only a running JVM has a full speed to run at.
    fn coast(&mut self, _millis: u32) -> Result<Leg, Refusal> {
        Err(refusal!("the thread cannot be timed"))
    }

    /// The same for a look at the thread after the search, which a trace can repeat.
    fn glance(&mut self, _millis: u32, _sight: Sight) -> Result<Leg, Refusal> {
        Err(refusal!("the thread cannot be looked at again"))
    }

    /// Lets the thread run on, and gives up to this many of its first steps.
    fn release(&mut self, _steps: u64) -> Result<Vec<Run>, Refusal> {
        Ok(Vec::new())
    }

    /// Holds the thread again, if it has been released.
    fn seize(&mut self) -> Result<Option<Leg>, Refusal> {
        Ok(None)
    }

    /// Whether the last answer was found after the thread had been released.
    fn was_late(&self) -> bool {
        false
    }
}

/// What a glance is to show of the thread's frames.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Everything,
    /// These cost the program next to nothing.
    Numbers,
}

/// Clones share one link.
#[derive(Clone)]
pub(crate) struct SharedLink(pub Rc<RefCell<Box<dyn Link>>>);

impl SharedLink {
    pub fn lacks(&self, question: &Question) -> bool {
        self.0.borrow().lacks(question)
    }

    pub fn was_late(&self) -> bool {
        self.0.borrow().was_late()
    }

    pub fn ask(&self, question: Question) -> Result<Vec<Fact>, Refusal> {
        let facts = self.0.borrow_mut().ask(question)?;
        match facts.first() {
            Some(Fact::Refused(reason)) => Err(refusal!("{reason}")),
            _ => Ok(facts),
        }
    }
}

/// What the thread did between two holds.
#[derive(Clone)]
pub struct Leg {
    pub runs: Vec<Run>,
    pub peeks: Vec<Peek>,
    /// The instructions that had their chance to give a peek.
    pub watched: Vec<Place>,
    pub hold: Result<Hold, Refusal>,
}

impl Leg {
    /// Reads events up to the next hold.
    pub fn gather(mut next: impl FnMut() -> Result<Event, Refusal>) -> Result<Leg, Refusal> {
        let (mut runs, mut peeks) = (Vec::new(), Vec::new());
        let hold = loop {
            match next()? {
                Event::Steps(more) => runs.extend(more),
                Event::Peek(peek) => peeks.push(peek),
                Event::Hold(hold) => break Ok(hold),
                Event::Lost(reason) => break Err(refusal!("{reason}")),
                Event::Released => break Err(refusal!("the thread was never held")),
                other => return Err(unexpected(other)),
            }
        };
        Ok(Leg { runs, peeks, watched: Vec::new(), hold })
    }

    /// In a brief check, a leg that was cut short may not have come to all of its watches.
    fn ordered_by(self, resume: Resume, is_brief: bool) -> Leg {
        let steps: u64 = self.runs.iter().map(|run| run.pcs.len() as u64).sum();
        let has_had_chance = |watch: &Place| {
            !is_brief || steps >= resume.max_steps || self.peeks.iter().any(|peek| peek.watch == *watch)
        };
        Leg { watched: resume.watches.iter().copied().filter(has_had_chance).collect(), ..self }
    }
}

fn out_of_turn() -> Refusal {
    refusal!("the agent spoke out of turn")
}

fn unexpected(event: Event) -> Refusal {
    match event {
        // The agent gives up in the middle of a check when its JVM exits.
        Event::AttachResult(AttachResult { failure: Some(reason), .. }) => refusal!("{reason}"),
        _ => out_of_turn(),
    }
}

pub fn wrong_answer() -> Refusal {
    refusal!("the agent's answer does not fit the question")
}

/// The entry for an id. Ids are dense, so one far beyond the last is a damaged fact.
pub(crate) fn entry<T>(table: &mut Vec<Option<T>>, id: u32) -> Result<&mut Option<T>, Refusal> {
    const ID_LIMIT: u32 = 1 << 24;
    if id >= ID_LIMIT {
        return Err(refusal!("the loop touches more than {ID_LIMIT} objects"));
    }
    if table.len() <= id as usize {
        table.resize_with(id as usize + 1, || None);
    }
    Ok(&mut table[id as usize])
}
