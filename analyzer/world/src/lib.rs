//! The JVM as the analyzer knows it: classes, code and the heap of one hold, each fetched when first needed.

mod access;
mod arrays;
mod class;
mod classes;
mod copy;
mod fields;
pub mod link;
mod linking;
mod methods;
mod peeks;
mod refusal;
mod snapshot;
mod strings;

use std::rc::Rc;
use std::time::Duration;

pub use class::{Body, Class, Field, FieldRef, Method, MethodRef};
pub use classes::{Classes, class_name};
use hangproof_trace::event::{Hold, Place, Resume, Run};
use hangproof_trace::fact::{ClassId, Datum, Fact, FrameValues, Setting, Threads};
use hangproof_trace::question::Question;
pub use peeks::CallSite;
use rustc_hash::{FxHashMap, FxHashSet};
pub use snapshot::{Footprint, Holder, Location, Snapshot};

use crate::link::{Leg, Link, SharedLink};
pub use crate::link::{Sight, wrong_answer};
pub use crate::refusal::Refusal;

/// Asks a question that is answered by one fact of the given variant.
#[macro_export]
macro_rules! ask {
    ($world:expr, $question:expr, $variant:ident) => {
        $world.ask($question).and_then(|mut facts| match facts.pop() {
            Some(hangproof_trace::fact::Fact::$variant(answer)) => Ok(answer),
            _ => Err($crate::wrong_answer()),
        })
    };
}

/// Lasts for one check.
pub struct World {
    pub classes: Classes,
    /// The heap at the present hold.
    pub snapshot: Snapshot,
    setting: Setting,
    copy: copy::Copy,
    link: SharedLink,
    /// Where the thread stands, or why it is not held.
    hold: Result<Hold, Refusal>,
    /// How often the thread has moved on.
    legs: u32,
    watched: FxHashSet<Place>,
    peeks: FxHashMap<Place, Vec<FrameValues>>,
    primitive_arrays: FxHashMap<hangproof_bytecode::Type, ClassId>,
    /// Answers that hold for the whole check, or about a descriptor for one hold.
    constants: FxHashMap<Question, Datum>,
    /// The classes whose use runs no initialiser, at this hold.
    usable: FxHashSet<ClassId>,
    /// By a class and an index of its pool. See [`World::is_link_open`].
    open_links: FxHashSet<(ClassId, u16)>,
    strings: strings::Strings,
    threads: Option<Rc<Threads>>,
}

impl World {
    pub fn new(link: Box<dyn Link>) -> World {
        let link = SharedLink(Rc::new(link.into()));
        // A trace of format 1 has no answer.
        let setting = ask!(link, Question::Setting, Setting).unwrap_or_default();
        World {
            setting,
            copy: Default::default(),
            classes: Classes::new(link.clone()),
            snapshot: Snapshot::new(link.clone()),
            link,
            hold: Err(refusal!("the thread was never held")),
            legs: 0,
            watched: FxHashSet::default(),
            peeks: FxHashMap::default(),
            primitive_arrays: FxHashMap::default(),
            constants: FxHashMap::default(),
            usable: FxHashSet::default(),
            open_links: FxHashSet::default(),
            strings: Default::default(),
            threads: None,
        }
    }

    pub fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        if question.divides_time() {
            self.forget_heap();
        }
        self.copy.answer(&question).map_or_else(|| self.link.ask(question), Ok)
    }

    /// Whether this is a trace that was saved before the question was first asked.
    pub fn lacks(&self, question: &Question) -> bool {
        self.link.lacks(question)
    }

    pub fn setting(&self) -> Setting {
        self.setting
    }

    /// How long the check may take, if someone is waiting for it.
    pub fn allowance(&mut self) -> Option<Duration> {
        let Ok(Datum::Bits(millis)) = self.constant(Question::Allowance) else { return None };
        Some(Duration::from_millis(millis.unsigned_abs()))
    }

    /// Tells one hold from another.
    pub fn legs(&self) -> u32 {
        self.legs
    }

    /// Lets the thread run to its next hold, and gives its steps.
    pub fn resume(&mut self, resume: Resume) -> Result<Vec<Run>, Refusal> {
        self.seize()?;
        let leg = self.link.0.borrow_mut().resume(resume)?;
        Ok(self.advance(leg))
    }

    /// Lets the thread run at full speed, and holds it wherever it is then.
    pub fn coast(&mut self, millis: u32) -> Result<(), Refusal> {
        self.held()?;
        let leg = self.link.0.borrow_mut().coast(millis)?;
        self.advance(leg);
        self.held().map(drop)
    }

    /// The same once the search is over, even if that has lost its hold.
    pub fn glance(&mut self, millis: u32, sight: Sight) -> Result<(), Refusal> {
        let leg = self.link.0.borrow_mut().glance(millis, sight)?;
        self.advance(leg);
        self.held().map(drop)
    }

    /// Moves on to the hold that ends this leg. Nothing that was read at another hold survives.
    pub fn advance(&mut self, leg: Leg) -> Vec<Run> {
        (self.hold, self.legs) = (leg.hold, self.legs + 1);
        self.forget_heap();
        self.copy = Default::default();
        self.threads = self.threads.take().filter(|_| self.setting.is_brief);
        self.watched.extend(leg.watched);
        self.forget_stand_ins();
        self.constants.retain(|question, _| !question.is_about_a_file());
        for peek in leg.peeks {
            self.peeks.entry(peek.watch).or_default().push(peek.frame);
        }
        leg.runs
    }

    pub fn held(&self) -> Result<&Hold, Refusal> {
        self.hold.as_ref().map_err(Refusal::clone)
    }

    /// Asked once for each hold, before anything on the heap is read: a thread that was dead by then wrote nothing
    /// after. A brief check asks only once, and rests no proof on the answer.
    pub fn threads(&mut self) -> Result<Rc<Threads>, Refusal> {
        if let Some(threads) = &self.threads {
            return Ok(threads.clone());
        }
        let threads = Rc::new(ask!(self, Question::Threads, Threads)?);
        self.forget_heap();
        Ok(self.threads.insert(threads).clone())
    }

    fn forget_heap(&mut self) {
        self.snapshot = Snapshot::new(self.link.clone());
        self.forget_what_follows_from_values();
    }

    /// Forgets every value, so that all that is read from now on is newer than this moment.
    pub fn read_again(&mut self) -> Result<(), Refusal> {
        self.forget_what_follows_from_values();
        self.snapshot.read_again()
    }

    fn forget_what_follows_from_values(&mut self) {
        self.usable.clear();
        self.constants.retain(|question, _| !question.is_census());
    }

    /// The answer to a question that gives one value, such as `IdentityHash` or `Evaluate`.
    pub fn constant(&mut self, question: Question) -> Result<Datum, Refusal> {
        if let Some(&datum) = self.constants.get(&question) {
            return Ok(datum);
        }
        let datum = ask!(self, question.clone(), Value)?;
        self.copy.has_late_input |= question.reads_what_moves() && self.link.was_late();
        self.constants.insert(question, datum);
        Ok(datum)
    }
}
