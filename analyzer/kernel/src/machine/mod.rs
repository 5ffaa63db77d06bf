//! The interpreter. It runs the loop ahead of the held thread, on known values and on sets of values alike, and writes
//! only to its own overlay of the heap.
//!
//! One run follows one path. Where a test could go both ways, a [`Path`] decides, and whoever wants every path runs
//! again with other decisions. Whatever the machine cannot follow exactly, or cover by `Any`, it refuses.

mod access;
mod allocate;
mod branch;
mod calls;
mod catchers;
mod container;
mod context;
mod domain;
mod draws;
mod entry;
mod expectation;
mod failures;
mod identity;
mod invocation;
mod memory;
mod model;
mod point;
mod ring;
mod rules;
mod sharing;
mod state;
mod stepped;
mod summarised;
mod summary;
mod table;
mod text;
mod value;

use std::rc::Rc;

pub use branch::{Operation, Path, Signature};
pub use container::{Condition, Container};
pub use context::{Context, HeldState, Hold};
pub use entry::Resumption;
pub use expectation::OUT_OF_MEMORY;
use hangproof_bytecode::step::{Next, push, step};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{ClassId, ObjectId};
use hangproof_world::{Body, Method, Refusal, World, refuse};
pub use invocation::LoopInvocation;
pub use model::{Call, Family, Learned, Model, Modelled, Models, Outcome};
pub use point::{Point, Unfinished};
pub use rules::{Assumption, Dependency, Freedom, Input, Notes, Rules, Sharing, Use};
use rustc_hash::FxHashMap;
pub use sharing::{is_immutable, is_null_queue, is_of_logging};
pub use state::{Fresh, Heap, State};
pub use summarised::{Element, Hint, Ring, Summaries, Summary};
pub use summary::{Collection, Shape};
pub use table::Work;
pub use text::{Extent, TEXT_LIMIT, Text, Texts};
pub use value::{Ref, TextId, Value};

/// Why a run did not come back to the loop head.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// It left the loop from this instruction of the loop's frame, perhaps by an exception.
    Exit(u32, Option<ClassId>),
    OutOfFuel,
    /// The call, or the load of a computed constant, at this place must first be seen on the real thread.
    Unseen(Place),
    Refused(Refusal),
    /// On its way to a handler. It never leaves the machine.
    Thrown(Ref),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Stop {
        Stop::Refused(refusal)
    }
}

impl From<hangproof_bytecode::Malformed> for Stop {
    fn from(malformed: hangproof_bytecode::Malformed) -> Stop {
        Stop::Refused(malformed.into())
    }
}

#[derive(Clone)]
pub struct Frame {
    pub method: Rc<Method>,
    pub body: Rc<Body>,
    /// The instruction that runs next, or the call that has not yet returned.
    pub index: u32,
    /// Where its locals start in the stack.
    base: usize,
    /// How many monitors were held before it was called.
    outer_monitors: usize,
    /// Its steps stay out of the signature.
    is_muted: bool,
    /// Whether its class, or that of a caller, names an error for running out of memory or stack.
    may_expect_shortage: bool,
}

pub struct Machine<'a> {
    pub context: &'a mut Context,
    pub invocation: &'a LoopInvocation,
    rules: &'a Rules,
    pub(crate) heap: Heap,
    pub path: Path,
    pub(crate) notes: Notes,
    pub signature: Signature,
    /// How many calls a model has stood in for.
    pub(crate) modelled_calls: u64,
    /// A lap also ends at the head of one of these inner loops.
    pub inner_heads: &'a [Place],
    /// Where the last lap ended.
    point: Option<Rc<Point>>,
    /// The locals and operands of all frames.
    stack: Vec<Value>,
    frame: Frame,
    callers: Vec<Frame>,
    /// Those entered since the loop head, oldest first.
    monitors: Vec<Ref>,
    /// The native method in which the thread was suspended, until the first lap has begun.
    unfinished: Option<Unfinished>,
    /// Whether it was suspended with a result that it hides, until the first lap has begun.
    has_hidden_object: bool,
    /// What stands for that result, in slots only.
    placeholder: Option<Ref>,
    /// How many `java.util.concurrent` locks were taken since the loop head.
    locks: u32,
    /// Arrays whose elements other threads are assumed to leave alone, and whether even those that are still zero.
    constant_arrays: FxHashMap<ObjectId, bool>,
    /// As in the rules, until the first volatile read.
    may_keep_old_values: bool,
    /// An object that another thread may have replaced. See [`Freedom::One`].
    doubted: Option<Ref>,
    /// While a model tries a call for purity: the number of older fresh objects, which it may not write either.
    read_only_below: Option<usize>,
    collect_at: usize,
}

/// The machine as a model sees it. Its methods are in `access.rs`.
pub struct Access<'m, 'a>(&'m mut Machine<'a>);

impl<'a> Machine<'a> {
    pub fn new(
        context: &'a mut Context,
        invocation: &'a LoopInvocation,
        rules: &'a Rules,
        state: State,
    ) -> Machine<'a> {
        let (method, body) = (invocation.method.clone(), invocation.body.clone());
        let mut callers = state.point.as_ref().map_or_else(Vec::new, |point| point.frames.clone());
        let at_head = Frame {
            method,
            body,
            index: invocation.head,
            base: 0,
            outer_monitors: 0,
            is_muted: false,
            may_expect_shortage: false,
        };
        let entry = state.point.as_ref().and_then(|point| point.entry.clone()).unwrap_or_default();
        Machine {
            context,
            invocation,
            rules,
            heap: state.heap,
            path: Path::default(),
            notes: Notes::default(),
            signature: Signature::default(),
            modelled_calls: 0,
            stack: state.slots,
            frame: callers.pop().unwrap_or(at_head),
            callers,
            inner_heads: &[],
            point: state.point,
            monitors: entry.monitors,
            unfinished: entry.native,
            has_hidden_object: entry.has_hidden_object,
            placeholder: None,
            locks: 0,
            constant_arrays: FxHashMap::default(),
            may_keep_old_values: rules.may_keep_old_values,
            doubted: None,
            read_only_below: None,
            collect_at: 0,
        }
    }

    /// Runs from the loop head until it is there again.
    pub fn lap(&mut self) -> Result<(), Stop> {
        self.watched_lap(|_| {})
    }

    /// Calls `watch` before each instruction.
    pub fn watched_lap(&mut self, mut watch: impl FnMut(&mut Machine)) -> Result<(), Stop> {
        if self.heap.fresh.len() > self.collect_at {
            self.collect();
        }
        (self.signature, self.locks) = (Signature::default(), 0);
        self.path.test_places.clear();
        self.begin_run()?;
        let mut last_own = self.callers.first().unwrap_or(&self.frame).index;
        loop {
            let body = self.frame.body.clone();
            let depth = self.callers.len();
            while self.callers.len() == depth && Rc::ptr_eq(&body, &self.frame.body) {
                if self.placeholder.is_some() {
                    self.drop_placeholder_before(Some(body.code.instructions[self.frame.index as usize]));
                }
                watch(self);
                if depth == 0 {
                    last_own = self.frame.index;
                }
                self.advance(&body, 0).map_err(|stop| self.exit_despite(stop, depth))?;
                if self.invocation.is_recursion
                    && self.callers.len() > depth
                    && self.frame.method.id == self.invocation.method.id
                {
                    self.descend();
                }
                if self.callers.is_empty() {
                    if !self.invocation.is_member[self.frame.index as usize] {
                        return Err(Stop::Exit(last_own, None));
                    }
                    if self.frame.index == self.invocation.head {
                        return self.arrive(None);
                    }
                }
                if !self.inner_heads.is_empty() && self.inner_heads.contains(&self.frame.place()) {
                    let point = self.context.point(self.invocation, self.places())?;
                    return self.arrive(point);
                }
            }
        }
    }

    /// One instruction, for a search that has no use for laps. It takes no account of errors that a handler awaits.
    pub fn step(&mut self) -> Result<(), Stop> {
        self.advance(&self.frame.body.clone(), 0)
    }

    /// Lets such a search skip the call that has just begun.
    pub fn return_at_once(&mut self, result: Value) -> Result<(), Stop> {
        self.frame.method.signature.result.into_iter().for_each(|declared| push(self, declared.kind(), result));
        self.finish_call()
    }

    fn begin_run(&mut self) -> Result<(), Stop> {
        let mut is_named = self.context.awaited_shortage(self.invocation)?.is_any();
        for frame in self.callers.iter_mut().chain([&mut self.frame]) {
            is_named |= self.context.named_shortage(&frame.method)?.is_any();
            frame.may_expect_shortage = is_named;
        }
        if let Some(native) = self.unfinished.take() {
            self.finish_native(native)?;
        }
        if std::mem::take(&mut self.has_hidden_object) {
            self.place_hidden_object()?;
        }
        Ok(())
    }

    /// Executes one instruction of the newest frame. An exception may not pass the frame with `floor` callers.
    #[inline(always)]
    fn advance(&mut self, body: &Body, floor: usize) -> Result<(), Stop> {
        self.spend(1)?;
        self.context.executed += 1;
        let outcome = match step(self, &body.code, self.frame.index) {
            Ok(Next::Following) => {
                self.frame.index += 1;
                return Ok(());
            }
            Ok(Next::Jump(to)) => {
                self.note_path(to.into());
                self.frame.index = to;
                return Ok(());
            }
            Ok(Next::Call(dispatch, index)) => self.invoke(dispatch, index),
            Ok(Next::Return) => self.finish_call(),
            Err(stop) => Err(stop),
        };
        match outcome {
            Err(Stop::Thrown(exception)) => self.unwind(exception, floor),
            other => other,
        }
    }

    fn arrive(&mut self, point: Option<Rc<Point>>) -> Result<(), Stop> {
        if self.placeholder.is_some() {
            self.drop_placeholder_before(None);
        }
        self.point = point;
        let height = self.point.as_ref().map_or(&self.invocation.kinds, |point| &point.kinds).len();
        if !self.monitors.is_empty() || self.stack.len() != height {
            refuse!("an iteration ends with a monitor that it took");
        }
        Ok(())
    }

    /// False after a lap that ended at an inner head.
    pub fn is_at_head(&self) -> bool {
        self.point.is_none()
    }

    #[inline(always)]
    pub fn spend(&mut self, fuel: u64) -> Result<(), Stop> {
        if self.context.solver.is_cancelled() {
            self.context.fuel = 0;
        }
        self.context.fuel = self.context.fuel.checked_sub(fuel).ok_or(Stop::OutOfFuel)?;
        Ok(())
    }

    /// Only between laps.
    pub fn state(&mut self) -> State {
        self.collect();
        self.context.fuel = self.context.fuel.saturating_sub(self.heap.size());
        State { point: self.point.clone(), slots: self.stack.clone(), heap: self.heap.clone() }
    }

    fn collect(&mut self) {
        let kinds = self.point.as_ref().map_or(&self.invocation.kinds, |point| &point.kinds);
        let dead = self.stack.iter_mut().zip(kinds).filter(|(_, kind)| kind.is_none());
        dead.for_each(|(slot, _)| *slot = Value::Any);
        self.heap.collect(&mut self.stack);
        self.collect_at = 2 * self.heap.fresh.len() + self.heap.written.len() + 1024;
        self.doubted = self.doubted.filter(|object| matches!(object, Ref::Real(_)));
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// From the loop's frame to the newest.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.callers.iter().chain([&self.frame])
    }

    pub fn places(&self) -> Vec<Place> {
        self.frames().map(Frame::place).collect()
    }

    /// The number of frames above the loop's.
    pub fn depth(&self) -> usize {
        self.callers.len()
    }

    /// The newest frame's locals, then its operands.
    pub fn slots(&self) -> &[Value] {
        &self.stack[self.frame.base..]
    }

    /// Lets a search try what would follow from other values. The checker runs machines of its own.
    pub fn slots_mut(&mut self) -> &mut [Value] {
        &mut self.stack[self.frame.base..]
    }

    /// What the run has relied on so far.
    pub fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.notes.dependencies.keys()
    }

    /// For looking at values between two instructions.
    pub fn view(&mut self) -> (&mut World, &Heap) {
        (&mut self.context.world, &self.heap)
    }

    pub fn heap(&self) -> &Heap {
        &self.heap
    }
}

impl Frame {
    pub fn place(&self) -> Place {
        self.method.place(&self.body, self.index)
    }
}
