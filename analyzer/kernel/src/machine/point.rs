//! A place inside the loop other than its head, with the frames that lead there.

use std::rc::Rc;

use hangproof_bytecode::arithmetic::wrap;
use hangproof_bytecode::slots::{Slot, effect, live_kinds};
use hangproof_bytecode::{Instruction, Kind, access};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Datum, FrameValues};

use super::entry::Entry;
use super::{Context, Frame, LoopInvocation, State, Value};
use hangproof_world::{Method, World};
use hangproof_world::{Refusal, refuse};

pub struct Point {
    /// From the loop's frame to the newest.
    pub places: Vec<Place>,
    /// What the slots of all those frames hold.
    pub kinds: Vec<Slot>,
    pub(super) frames: Vec<Frame>,
    /// Set for the place at which a thread was suspended. No lap ends there.
    pub(super) entry: Option<Entry>,
}

impl PartialEq for Point {
    fn eq(&self, other: &Point) -> bool {
        (&self.places, &self.entry) == (&other.places, &other.entry)
    }
}

impl std::fmt::Debug for Point {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.places.fmt(formatter)
    }
}

impl Context {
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

    /// The state of a held thread whose newest frames these are, down to the loop's.
    pub(crate) fn stepped_state(
        &mut self,
        invocation: &LoopInvocation,
        frames: &[FrameValues],
    ) -> Result<State, Refusal> {
        for pair in frames.windows(2) {
            let callee = self.world.classes.method(pair[0].place.method)?;
            require_plain_call(&mut self.world, pair[1].place, &callee)?;
        }
        let point = self.point(invocation, frames.iter().rev().map(|frame| frame.place).collect())?;
        let mut state = State { point, ..State::default() };
        let starts = state.point.as_ref().map_or(vec![0], |point| point.frames.iter().map(|it| it.base).collect());
        let (mut raw, mut is_readable) = (Vec::new(), frames.first().is_some_and(|newest| !newest.is_compiled));
        for (frame, start) in frames.iter().rev().zip(starts) {
            let (method, body, index) = self.world.classes.instruction_at(frame.place)?;
            let is_in_loop = start > 0 || (method.id == invocation.method.id && invocation.is_member[index as usize]);
            is_readable &= is_in_loop && raw.len() == start && frame.locals.len() == body.max_locals;
            // A compiled frame shows an object that the compiler took apart as null.
            let known = |&datum: &Datum| (!frame.is_compiled || datum != Datum::Null).then_some(datum);
            raw.extend(frame.locals.iter().chain(&frame.operands).map(known));
        }
        let kinds = state.kinds(invocation);
        if !is_readable || raw.len() != kinds.len() {
            refuse!("the values in the loop's frame could not be read");
        }
        state.slots = slot_values(kinds, &raw);
        // A monitor that an iteration took before the hold would look like one from outside the loop.
        let monitors = frames.iter().flat_map(|frame| &frame.monitors).filter(|_| state.point.is_none());
        self.owned_monitors = monitors.copied().collect();
        Ok(state)
    }
}

/// Gives raw slots their types. A wide value lies in the second of its slots.
pub(super) fn slot_values(kinds: &[Slot], raw: &[Option<Datum>]) -> Vec<Value> {
    let value = |(slot, kind): (usize, &Slot)| match kind
        .and_then(|kind| Some((kind, (*raw.get(slot + kind.slots() - 1)?)?)))
    {
        Some((Kind::Reference, datum @ (Datum::Null | Datum::Object(_)))) => datum.into(),
        Some((Kind::Int | Kind::Float, Datum::Bits(bits))) => Value::Bits(wrap(Kind::Int, bits)),
        Some((Kind::Long | Kind::Double, Datum::Bits(bits))) => Value::Bits(bits),
        _ => Value::Any,
    };
    kinds.iter().enumerate().map(value).collect()
}

/// The JVM also pushes frames of its own accord, to load and initialise classes and to link calls.
pub(super) fn require_plain_call(world: &mut World, place: Place, callee: &Method) -> Result<(), Refusal> {
    let (caller, body, index) = world.classes.instruction_at(place)?;
    if let Instruction::Invoke(_, member) = body.code.instructions[index as usize] {
        let pool = world.classes.pool(&caller.class)?;
        let member = pool.member(member)?;
        if (member.name, member.descriptor) == (&callee.name, &callee.descriptor) {
            return Ok(());
        }
    }
    refuse!("{callee} was not called by {caller} itself")
}

impl Point {
    pub(super) fn new(world: &mut World, places: Vec<Place>) -> Result<Point, Refusal> {
        let (mut kinds, mut frames) = (Vec::new(), Vec::new());
        for (depth, &place) in places.iter().enumerate() {
            let (method, body, index) = world.classes.instruction_at(place)?;
            let (loops, pool) = (world.classes.loops(&method)?, world.classes.pool(&method.class)?);
            let arguments: Vec<Kind> = method.argument_kinds().collect();
            let base = kinds.len();
            kinds.extend(live_kinds(&body.code, &loops.0, &pool, &arguments, body.max_locals, index)?);
            // A caller's arguments have become its callee's locals.
            if depth + 1 < places.len() {
                kinds.truncate(kinds.len().saturating_sub(effect(body.code.instructions[index as usize], &pool)?.0));
            }
            frames.push(Frame {
                method,
                body,
                index,
                base,
                outer_monitors: 0,
                is_muted: false,
                may_expect_shortage: false,
            });
        }
        Ok(Point { places, kinds, frames, entry: None })
    }
}
