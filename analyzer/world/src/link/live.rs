//! The conversation with a running JVM.

use std::cell::RefCell;
use std::rc::Rc;

use hangproof_trace::channel::{AnalyzerEnd, ChannelError};
use hangproof_trace::event::{Command, Event, Resume};
use hangproof_trace::fact::Fact;
use hangproof_trace::file::Entry;
use hangproof_trace::question::Question;

use super::{Leg, Link, out_of_turn};
use crate::{Refusal, refusal};

/// Clones share one channel.
#[derive(Clone)]
pub struct Live(Rc<RefCell<Conversation>>);

struct Conversation {
    end: AnalyzerEnd,
    /// Present only if traces are saved.
    transcript: Option<Vec<Entry>>,
}

impl Live {
    pub fn new(end: AnalyzerEnd, keeps_transcript: bool) -> Live {
        Live(Rc::new(RefCell::new(Conversation { end, transcript: keeps_transcript.then(Vec::new) })))
    }

    pub fn receive(&self) -> Result<Event, ChannelError> {
        let mut conversation = self.0.borrow_mut();
        let event = conversation.end.receive()?;
        if let Some(transcript) = &mut conversation.transcript {
            transcript.push(Entry::Event(event.clone()));
        }
        Ok(event)
    }

    pub fn send(&self, command: Command) -> Result<(), ChannelError> {
        let mut conversation = self.0.borrow_mut();
        conversation.end.send(&command)?;
        if let Some(transcript) = &mut conversation.transcript {
            transcript.push(Entry::Command(command));
        }
        Ok(())
    }

    /// All that was said since this was last called.
    pub fn take_transcript(&self) -> Vec<Entry> {
        self.0.borrow_mut().transcript.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn leg(&self) -> Result<Leg, Refusal> {
        Leg::gather(|| self.receive().map_err(broken))
    }
}

impl Link for Live {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        self.send(Command::Ask(question)).map_err(broken)?;
        match self.receive().map_err(broken)? {
            Event::Answer(facts) => Ok(facts),
            _ => Err(out_of_turn()),
        }
    }

    fn resume(&mut self, resume: Resume) -> Result<Leg, Refusal> {
        self.send(Command::Resume(resume)).map_err(broken)?;
        self.leg()
    }

    fn coast(&mut self, millis: u32) -> Result<Leg, Refusal> {
        self.send(Command::Coast(millis)).map_err(broken)?;
        self.leg()
    }
}

fn broken(error: ChannelError) -> Refusal {
    refusal!("the JVM stopped answering: {error}")
}
