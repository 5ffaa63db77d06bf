//! All that the runs of one check share.

mod held;
mod hold;

use std::rc::Rc;

pub use held::HeldState;
pub use hold::Hold;

use hangproof_bytecode::access;
use hangproof_logic::{Solver, Terms};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Loader, MethodId, ObjectId};
use hangproof_world::{FieldRef, Method, Refusal, World, refuse};
use rustc_hash::FxHashMap;

use super::draws::Draws;
use super::expectation::{self, Shortage};
use super::{Input, Learned, LoopInvocation, Model, Models, Point, Texts, Unfinished, catchers};

pub struct Context {
    pub world: World,
    pub terms: Terms,
    pub solver: Solver,
    pub texts: Texts,
    pub(crate) draws: Draws,
    /// How many more instructions may be executed.
    pub fuel: u64,
    /// How many have been, for the log.
    pub executed: u64,
    /// Whether a run stops at an unseen call, to be tried again after the thread was watched.
    pub stops_for_unseen: bool,
    pub(super) java_version: u32,
    pub(super) hold: &'static dyn Hold,
    pub(super) models: &'static dyn Models,
    pub(super) learned: Learned,
    /// The monitors that the loop's frame holds at the head.
    pub(super) owned_monitors: Vec<ObjectId>,
    pub(super) points: FxHashMap<Vec<Place>, Rc<Point>>,
    /// By the ids of methods and classes, which are dense. An entry is `None` until it is first asked for.
    modelled: Vec<Option<Option<&'static Model>>>,
    inputs: Vec<Option<Vec<(FieldRef, Input)>>>,
    shortage_by_class: Vec<Option<Shortage>>,
    shortage_by_method: Vec<Option<Shortage>>,
    /// With the hold and the depth that it was found for, and whether for a recursion.
    awaited: Option<((u32, u32, bool), Shortage)>,
    catchers: FxHashMap<(MethodId, u32, &'static [&'static str]), Option<u32>>,
}

impl Context {
    pub(crate) fn with(
        world: World,
        java_version: u32,
        hold: &'static dyn Hold,
        models: &'static dyn Models,
    ) -> Context {
        Context {
            world,
            terms: Terms::default(),
            solver: Solver::default(),
            texts: Texts::default(),
            draws: Draws::default(),
            fuel: 0,
            executed: 0,
            stops_for_unseen: false,
            java_version,
            hold,
            models,
            learned: Learned::default(),
            owned_monitors: Vec::new(),
            points: FxHashMap::default(),
            modelled: Vec::new(),
            inputs: Vec::new(),
            shortage_by_class: Vec::new(),
            shortage_by_method: Vec::new(),
            awaited: None,
            catchers: FxHashMap::default(),
        }
    }

    pub fn hold(&self) -> &'static dyn Hold {
        self.hold
    }

    /// See [`Models::knows_internals`].
    pub fn knows_internals(&self) -> bool {
        self.models.knows_internals()
    }

    /// Lets `work` use at most `limit` of the fuel that is left, and says how much it used.
    pub fn rationed<T>(&mut self, limit: u64, work: impl FnOnce(&mut Context) -> T) -> (T, u64) {
        let ration = limit.min(self.fuel);
        let reserve = std::mem::replace(&mut self.fuel, ration) - ration;
        let result = work(self);
        let used = ration - self.fuel;
        self.fuel += reserve;
        (result, used)
    }

    #[inline]
    pub fn model(&mut self, method: &Method) -> Option<&'static Model> {
        *entry(&mut self.modelled, method.id.0).get_or_insert_with(|| self.models.find(method))
    }

    /// None for the head of the loop itself.
    pub fn point(&mut self, invocation: &LoopInvocation, places: Vec<Place>) -> Result<Option<Rc<Point>>, Refusal> {
        if places == [invocation.place()] {
            return Ok(None);
        }
        if !self.points.contains_key(&places) {
            let point = Point::new(&mut self.world, places.clone())?;
            if let Some(frame) = point.frames.iter().skip(1).find(|frame| frame.method.has(access::SYNCHRONIZED)) {
                refuse!("a long loop runs inside the synchronized {}", frame.method);
            }
            self.points.insert(places.clone(), Rc::new(point));
        }
        Ok(self.points.get(&places).cloned())
    }

    /// What a thread in this native is doing, if that is known.
    pub fn unfinished(&self, native: &Method) -> Option<Unfinished> {
        self.models.unfinished(native)
    }

    /// The errors that a method, or anything in its class, may test for.
    #[inline]
    pub(super) fn named_shortage(&mut self, method: &Method) -> Result<Shortage, Refusal> {
        match self.shortage_by_method.get(method.id.0 as usize) {
            Some(&Some(known)) => Ok(known),
            _ => self.named_shortage_anew(method),
        }
    }

    #[cold]
    fn named_shortage_anew(&mut self, method: &Method) -> Result<Shortage, Refusal> {
        let classes = &mut self.world.classes;
        let by_class = match entry(&mut self.shortage_by_class, method.class.id.0) {
            Some(known) => *known,
            unknown => *unknown.insert(expectation::named_by(classes, &method.class)?),
        };
        let named = if catchers::asks_about_error(classes, method)? { Shortage::BOTH } else { by_class };
        Ok(*entry(&mut self.shortage_by_method, method.id.0).insert(named))
    }

    /// See [`expectation::awaited_by_callers`].
    pub(super) fn awaited_shortage(&mut self, invocation: &LoopInvocation) -> Result<Shortage, Refusal> {
        let key = (self.world.legs(), invocation.depth, invocation.is_recursion);
        if let Some((_, awaited)) = self.awaited.filter(|(known, _)| *known == key) {
            return Ok(awaited);
        }
        let awaited = expectation::awaited_by_callers(&mut self.world, invocation)?;
        self.awaited = Some((key, awaited));
        Ok(awaited)
    }

    /// See [`catchers::find`].
    pub(super) fn catcher(
        &mut self,
        method: &Method,
        index: u32,
        caught: &'static [&'static str],
    ) -> Result<Option<u32>, Refusal> {
        if let Some(&known) = self.catchers.get(&(method.id, index, caught)) {
            return Ok(known);
        }
        let target = catchers::find(&mut self.world.classes, method, index, caught)?;
        self.catchers.insert((method.id, index, caught), target);
        Ok(target)
    }

    /// Set if the JVM itself changes the field.
    #[inline]
    pub(super) fn field_input(&mut self, field: FieldRef) -> Result<Option<Input>, Refusal> {
        match self.inputs.get(field.owner.0 as usize) {
            Some(Some(inputs)) => Ok(inputs.iter().find(|(it, _)| *it == field).map(|&(_, input)| input)),
            _ => self.field_input_anew(field),
        }
    }

    #[cold]
    fn field_input_anew(&mut self, field: FieldRef) -> Result<Option<Input>, Refusal> {
        let owner = self.world.classes.class(field.owner)?;
        let fields = owner.declared_fields.iter().filter(|_| owner.loader == Loader::Boot);
        let mut inputs = Vec::new();
        for declared in fields {
            match self.models.field_input(&owner, declared) {
                Ok(input) => inputs.extend(input.map(|input| (declared.reference, input))),
                // Such a class is asked about at each access, since its other fields may be known.
                Err(_) => return self.models.field_input(&owner, &*self.world.classes.field(field)?),
            }
        }
        *entry(&mut self.inputs, owner.id.0) = Some(inputs);
        self.field_input(field)
    }
}

#[inline]
fn entry<T>(table: &mut Vec<Option<T>>, id: u32) -> &mut Option<T> {
    if table.len() <= id as usize {
        table.resize_with(id as usize + 1, || None);
    }
    &mut table[id as usize]
}
