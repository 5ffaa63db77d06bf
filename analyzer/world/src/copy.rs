//! A brief check: the thread is held only to copy its frames and a part of the heap, and runs while they are used.
//!
//! Whatever else is read comes late, from a heap that moves. That will do for a search, but not for a proof.

use std::time::Instant;

use hangproof_trace::event::Run;
use hangproof_trace::fact::{Datum, Fact, FrameValues, ObjectId};
use hangproof_trace::question::Question;
use rustc_hash::FxHashMap;

use crate::snapshot::Footprint;
use crate::{Refusal, World, ask};

/// What only a held thread can tell, kept for after its release.
#[derive(Default)]
pub(super) struct Copy {
    frames: Vec<FrameValues>,
    answers: FxHashMap<Question, Vec<Fact>>,
    aftermath: Option<Vec<Run>>,
    released_at: Option<Instant>,
    /// It was asked only after the release whether an input has ended.
    pub has_late_input: bool,
}

impl Copy {
    pub fn answer(&self, question: &Question) -> Option<Vec<Fact>> {
        match *question {
            Question::Frames(count) => Some(vec![Fact::Frames(self.frames.get(..count.max(1) as usize)?.to_vec())]),
            _ => self.answers.get(question).cloned(),
        }
    }
}

impl World {
    /// Holds the thread again, if it has been released.
    pub fn seize(&mut self) -> Result<(), Refusal> {
        let leg = self.link.0.borrow_mut().seize()?;
        leg.into_iter().for_each(|leg| drop(self.advance(leg)));
        self.held().map(drop)
    }

    /// Keeps the answer to a question about this hold.
    pub fn copy_answer(&mut self, question: Question) -> Result<(), Refusal> {
        let facts = self.ask(question.clone())?;
        self.copy.answers.insert(question, facts);
        Ok(())
    }

    /// Keeps this many of the newest frames, the objects in their slots, and the footprint.
    pub fn copy_state(&mut self, frames: u32, footprint: Footprint) -> Result<(), Refusal> {
        self.copy.frames = ask!(self, Question::Frames(frames), Frames)?;
        let slots = self.copy.frames.iter().flat_map(|frame| frame.locals.iter().chain(&frame.operands));
        let objects: Vec<ObjectId> =
            slots.filter_map(|&datum| if let Datum::Object(id) = datum { Some(id) } else { None }).collect();
        self.snapshot.read_objects(&objects)?;
        self.snapshot.read(footprint)
    }

    /// Lets the thread run on, and keeps this many of its first steps.
    pub fn release(&mut self, steps: u64) -> Result<(), Refusal> {
        let runs = self.link.0.borrow_mut().release(steps)?;
        self.copy.aftermath.get_or_insert(runs);
        self.copy.released_at.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// The first steps after this hold, if the thread has been released.
    pub fn aftermath(&self) -> Option<&[Run]> {
        self.copy.aftermath.as_deref()
    }

    pub fn released_at(&self) -> Option<Instant> {
        self.copy.released_at
    }

    /// Whether every value that is known was read while the thread was held.
    pub fn is_of_one_moment(&self) -> bool {
        !self.snapshot.has_late_values() && !self.copy.has_late_input
    }

    /// A search reads more than its certificate needs.
    pub fn forget_late_values(&mut self) {
        self.snapshot.forget_late_values();
        self.usable.clear();
    }
}
