//! Where facts come from: a live agent, or a saved trace.

mod live;
mod saved;

use hangproof_trace::event::{Event, Hold, Peek, Resume, Run};
use hangproof_trace::fact::Fact;
use hangproof_trace::question::Question;
pub use live::Live;
pub use saved::Saved;

use crate::{Refusal, refusal};

pub trait Link {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal>;
    fn resume(&mut self, resume: Resume) -> Result<Leg, Refusal>;

    /// Only a running JVM has a full speed to run at.
    fn coast(&mut self, _millis: u32) -> Result<Leg, Refusal> {
        Err(refusal!("the thread cannot be timed"))
    }
}

/// What the thread did between two holds.
#[derive(Clone)]
pub struct Leg {
    pub runs: Vec<Run>,
    pub peeks: Vec<Peek>,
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
                _ => return Err(out_of_turn()),
            }
        };
        Ok(Leg { runs, peeks, hold })
    }
}

fn out_of_turn() -> Refusal {
    refusal!("the agent spoke out of turn")
}
