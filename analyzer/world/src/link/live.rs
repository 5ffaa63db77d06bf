//! The conversation with a running JVM.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hangproof_trace::channel::{AnalyzerEnd, ChannelError};
use hangproof_trace::event::{Command, Event, Resume, Run};
use hangproof_trace::fact::Fact;
use hangproof_trace::file::Entry;
use hangproof_trace::question::Question;

use super::{Leg, Link, Sight, unexpected};
use crate::{Refusal, refusal};

/// Clones share one channel.
#[derive(Clone)]
pub struct Live(Arc<Mutex<Conversation>>);

struct Conversation {
    end: AnalyzerEnd,
    /// Present only if traces are saved.
    transcript: Option<Vec<Entry>>,
    /// It takes a moment to notice that, and a search may ask thousands of questions more.
    is_closed: bool,
    is_released: bool,
    /// Only a brief check ever releases its thread.
    is_brief: bool,
}

impl Live {
    pub fn new(end: AnalyzerEnd, keeps_transcript: bool) -> Live {
        let transcript = keeps_transcript.then(Vec::new);
        Live(Arc::new(Mutex::new(Conversation {
            end,
            transcript,
            is_closed: false,
            is_released: false,
            is_brief: false,
        })))
    }

    pub fn receive(&self) -> Result<Event, ChannelError> {
        let mut conversation = self.conversation();
        let event = if conversation.is_closed { Err(ChannelError::Closed) } else { conversation.end.receive() };
        conversation.is_closed = matches!(event, Err(ChannelError::Closed));
        let event = event?;
        match event {
            Event::Check(_) | Event::Wait(_) => (conversation.is_released, conversation.is_brief) = (false, false),
            Event::Released => (conversation.is_released, conversation.is_brief) = (true, true),
            Event::Hold(_) => conversation.is_released = false,
            _ => {}
        }
        if let Some(transcript) = &mut conversation.transcript {
            transcript.push(Entry::Event(event.clone()));
        }
        Ok(event)
    }

    pub fn send(&self, command: Command) -> Result<(), ChannelError> {
        let mut conversation = self.conversation();
        if conversation.is_closed {
            return Err(ChannelError::Closed);
        }
        conversation.end.send(&command)?;
        if let Some(transcript) = &mut conversation.transcript {
            transcript.push(Entry::Command(command));
        }
        Ok(())
    }

    /// All that was said since this was last called.
    pub fn take_transcript(&self) -> Vec<Entry> {
        self.conversation().transcript.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn leg(&self) -> Result<Leg, Refusal> {
        Leg::gather(|| self.receive().map_err(broken))
    }

    fn leg_after(&self, command: Command) -> Result<Leg, Refusal> {
        self.send(command).map_err(broken)?;
        self.leg()
    }

    fn conversation(&self) -> MutexGuard<'_, Conversation> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link for Live {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        self.send(Command::Ask(question)).map_err(broken)?;
        loop {
            match self.receive().map_err(broken)? {
                Event::Answer(facts) => return Ok(facts),
                Event::Released => {}
                other => return Err(unexpected(other)),
            }
        }
    }

    fn resume(&mut self, resume: Resume) -> Result<Leg, Refusal> {
        let leg = self.leg_after(Command::Resume(resume.clone()))?;
        Ok(leg.ordered_by(resume, self.conversation().is_brief))
    }

    fn coast(&mut self, millis: u32) -> Result<Leg, Refusal> {
        self.leg_after(Command::Coast(millis))
    }

    fn glance(&mut self, millis: u32, sight: Sight) -> Result<Leg, Refusal> {
        self.leg_after(if sight == Sight::Numbers { Command::Look(millis) } else { Command::Glance(millis) })
    }

    fn release(&mut self, steps: u64) -> Result<Vec<Run>, Refusal> {
        if self.was_late() { Ok(Vec::new()) } else { Ok(self.leg_after(Command::Release(steps))?.runs) }
    }

    fn seize(&mut self) -> Result<Option<Leg>, Refusal> {
        self.was_late().then(|| self.leg_after(Command::Seize)).transpose()
    }

    fn was_late(&self) -> bool {
        self.conversation().is_released
    }
}

fn broken(error: ChannelError) -> Refusal {
    refusal!("the JVM stopped answering: {error}")
}
