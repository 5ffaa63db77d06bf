//! The JVM as the analyzer knows it: classes, code and the heap of one hold, each fetched when first needed.

mod class;
mod classes;
pub mod link;
mod linking;
mod methods;
mod peeks;
mod refusal;
mod snapshot;

use std::rc::Rc;

pub use class::{Body, Class, Field, FieldRef, Method};
pub use classes::class_name;
use hangproof_trace::event::{Hold, Place, Resume, Run};
use hangproof_trace::fact::{ClassId, Datum, Fact, FrameValues, MethodId, ObjectId, Threads};
use hangproof_trace::question::Question;
pub use linking::MethodRef;
pub use peeks::CallSite;
use rustc_hash::{FxHashMap, FxHashSet};
use snapshot::Snapshot;
pub use snapshot::{Holder, Location};

use crate::link::{Leg, Link};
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
    link: Box<dyn Link>,
    /// Where the thread stands, or why it is not held.
    pub hold: Result<Hold, Refusal>,
    /// The methods that `MemberName` objects stand for.
    pub members: FxHashMap<ObjectId, Rc<Method>>,
    /// By a class and an index of its pool, the class of the lambda that is made there, if that is known.
    pub lambdas: FxHashMap<(ClassId, u16), Option<ClassId>>,
    /// For each native call that reads from outside, the stream and the position that it was first made on.
    pub sources: FxHashMap<Place, (ObjectId, i64)>,
    /// Whether a run that stops for an unseen call is tried again after the thread was watched.
    pub wants_peeks: bool,
    /// Whether the finding is to get a page, which takes more questions.
    pub wants_picture: bool,
    /// Whether the thread can only be suspended, so that none of its steps is ever seen.
    pub is_sampled: bool,
    watched: FxHashSet<Place>,
    classes: Vec<Option<Rc<Class>>>,
    methods: FxHashMap<MethodId, Rc<Method>>,
    resolved: FxHashMap<(Option<ClassId>, String), Rc<Class>>,
    primitive_arrays: FxHashMap<hangproof_bytecode::Type, ClassId>,
    subtypes: FxHashMap<(ClassId, ClassId), bool>,
    selected: FxHashMap<(ClassId, MethodId), Rc<Method>>,
    /// Answers that hold for the whole check, or about a descriptor for one hold.
    constants: FxHashMap<Question, Datum>,
    peeks: FxHashMap<Place, Vec<FrameValues>>,
    snapshot: Snapshot,
    threads: Option<Rc<Threads>>,
}

impl World {
    pub fn new(link: Box<dyn Link>) -> World {
        World {
            link,
            hold: Err(refusal!("the thread was never held")),
            members: FxHashMap::default(),
            lambdas: FxHashMap::default(),
            sources: FxHashMap::default(),
            wants_peeks: false,
            wants_picture: false,
            is_sampled: false,
            watched: Default::default(),
            classes: Vec::new(),
            methods: FxHashMap::default(),
            resolved: FxHashMap::default(),
            primitive_arrays: FxHashMap::default(),
            subtypes: FxHashMap::default(),
            selected: FxHashMap::default(),
            constants: FxHashMap::default(),
            peeks: FxHashMap::default(),
            snapshot: Snapshot::default(),
            threads: None,
        }
    }

    pub fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        let facts = self.link.ask(question)?;
        match facts.first() {
            Some(Fact::Refused(reason)) => Err(refusal!("{reason}")),
            _ => Ok(facts),
        }
    }

    /// Lets the thread run to its next hold, and gives its steps.
    pub fn resume(&mut self, resume: Resume) -> Result<Vec<Run>, Refusal> {
        self.held()?;
        self.watched.extend(&resume.watches);
        let leg = self.link.resume(resume)?;
        Ok(self.advance(leg))
    }

    /// Lets the thread run at full speed, and holds it wherever it is then.
    pub fn coast(&mut self, millis: u32) -> Result<(), Refusal> {
        self.held()?;
        let leg = self.link.coast(millis)?;
        self.advance(leg);
        self.held().map(drop)
    }

    /// Moves on to the hold that ends this leg. Nothing that was read at another hold survives.
    pub fn advance(&mut self, leg: Leg) -> Vec<Run> {
        self.hold = leg.hold;
        self.snapshot = Snapshot::default();
        self.threads = None;
        self.constants.retain(|question, _| !matches!(question, Question::IsAtEnd(_)));
        for peek in leg.peeks {
            self.peeks.entry(peek.watch).or_default().push(peek.frame);
        }
        leg.runs
    }

    pub fn held(&self) -> Result<&Hold, Refusal> {
        self.hold.as_ref().map_err(Refusal::clone)
    }

    /// Asked once for each hold, before anything on the heap is read: a thread that was dead by then wrote nothing
    /// after.
    pub fn threads(&mut self) -> Result<Rc<Threads>, Refusal> {
        if let Some(threads) = &self.threads {
            return Ok(threads.clone());
        }
        let threads = Rc::new(ask!(self, Question::Threads, Threads)?);
        self.snapshot = Snapshot::default();
        Ok(self.threads.insert(threads).clone())
    }

    /// The answer to `Intern`, `IdentityHash`, `Evaluate` or `IsAtEnd`.
    pub fn constant(&mut self, question: Question) -> Result<Datum, Refusal> {
        if let Some(&datum) = self.constants.get(&question) {
            return Ok(datum);
        }
        let datum = ask!(self, question.clone(), Value)?;
        self.constants.insert(question, datum);
        Ok(datum)
    }
}

pub fn wrong_answer() -> Refusal {
    refusal!("the agent's answer does not fit the question")
}

/// The entry for an id. Ids are dense, so one far beyond the last is a damaged fact.
fn entry<T>(table: &mut Vec<Option<T>>, id: u32) -> Result<&mut Option<T>, Refusal> {
    const ID_LIMIT: u32 = 1 << 24;
    if id >= ID_LIMIT {
        return Err(refusal!("the loop touches more than {ID_LIMIT} objects"));
    }
    if table.len() <= id as usize {
        table.resize_with(id as usize + 1, || None);
    }
    Ok(&mut table[id as usize])
}
