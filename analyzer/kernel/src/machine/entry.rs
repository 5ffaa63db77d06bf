//! The state of a thread that was suspended wherever it happened to be: after any call, inside monitors, or in a
//! native method.

use std::rc::Rc;

use hangproof_bytecode::slots::effect;
use hangproof_bytecode::{Instruction, Kind, access, monitors};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Datum, FrameValues, Stance};

use super::point::{Entry, require_plain_call, slot_values};
use super::{Access, Context, Frame, Fresh, LoopInvocation, Machine, Point, Ref, State, Stop, Unfinished, Value};
use hangproof_world::{Refusal, refusal, refuse};
use hangproof_world::{World, wrong_answer};

/// Stands for the object of a synchronized method when that was not kept. It equals no object.
const UNKNOWN_MONITOR: Ref = Ref::Fresh(u32::MAX);

/// Where the Java frames go on, from the loop's to the newest, and the native method above them.
pub struct Resumption {
    places: Vec<Place>,
    native: Option<Unfinished>,
    /// How many operand slots the call that has just ended left behind.
    result: Option<Kind>,
}

impl Resumption {
    /// `stack` is newest first, and ends with the loop's frame.
    pub fn new(context: &mut Context, stack: &[Place], stance: Stance) -> Result<Resumption, Refusal> {
        let world = &mut context.world;
        for pair in stack.windows(2) {
            let callee = world.classes.method(pair[0].method)?;
            require_plain_call(world, pair[1], &callee)?;
        }
        let (mut places, mut native): (Vec<Place>, _) = (stack.iter().rev().copied().collect(), None);
        if matches!(stance, Stance::InNative | Stance::Asleep) {
            let method = world.classes.method(places.pop().ok_or_else(wrong_answer)?.method)?;
            native = Some(
                context.models.unfinished(&method).ok_or_else(|| refusal!("it is in the native method {method}"))?,
            );
            if native == Some(Unfinished::Sleep) && stance != Stance::Asleep {
                refuse!("it is in {method} and not asleep, so that may be about to throw");
            }
        }
        let newest = places.last_mut().ok_or_else(wrong_answer)?;
        let (method, body, index) = world.classes.instruction_at(*newest)?;
        let result = match (stance, body.code.instructions[index as usize]) {
            (Stance::Before, _) => None,
            (Stance::Returned { .. } | Stance::InNative | Stance::Asleep, call @ Instruction::Invoke(..)) => {
                newest.pc = *body.code.offsets.get(index as usize + 1).ok_or_else(wrong_answer)?;
                effect(call, &*world.classes.pool(&method.class)?)?.1
            }
            _ => refuse!("the thread was in the middle of an instruction"),
        };
        Ok(Resumption { places, native, result })
    }

    pub fn hides_result(&self, stance: Stance) -> bool {
        self.result == Some(Kind::Reference) && !matches!(stance, Stance::Returned { integer: Some(0), .. })
    }
}

impl Context {
    /// `frames` are newest first, down to the loop's.
    pub(crate) fn suspended_state(
        &mut self,
        invocation: &LoopInvocation,
        frames: &[FrameValues],
        stance: Stance,
    ) -> Result<State, Refusal> {
        let stack: Vec<Place> = frames.iter().map(|frame| frame.place).collect();
        let Resumption { places, mut native, result } = Resumption::new(self, &stack, stance)?;
        if let Some(Unfinished::Read(descriptor) | Unfinished::Write(descriptor)) = &mut native {
            // It is the first reference that these natives make, once they have accepted their arguments.
            *descriptor = frames[0].operands.first().and_then(|&datum| Value::from(datum).real());
        }
        let mut point = Point::new(&mut self.world, places)?;
        let own = frames.last().ok_or_else(wrong_answer)?.place;
        let index = invocation.body.code.index_at(own.pc).filter(|_| own.method == invocation.method.id);
        if !index.is_some_and(|index| invocation.is_member[index as usize]) {
            refuse!("the thread has left the loop");
        }

        let returned = returned_slots(stance, result);
        let ends = point.frames.iter().skip(1).map(|frame| frame.base).chain([point.kinds.len() - returned.len()]);
        let mut raw = Vec::new();
        for ((values, frame), end) in frames.iter().rev().zip(&point.frames).zip(ends) {
            raw.extend(values.locals.iter().chain(&values.operands).copied().map(Some));
            // A caller may still show the arguments of its call.
            let is_exact = stance == Stance::Before && end == point.kinds.len() && std::ptr::eq(values, &frames[0]);
            if values.locals.len() != frame.body.max_locals || raw.len() < end || (is_exact && raw.len() > end) {
                refuse!("the values in the frame of {} could not be read", frame.method);
            }
            raw.truncate(end);
        }
        raw.extend(returned);
        // An interpreted frame and a register have no types, so null is a zero there.
        for (datum, kind) in raw.iter_mut().zip(&point.kinds) {
            if (*datum, *kind) == (Some(Datum::Bits(0)), Some(Kind::Reference)) {
                *datum = Some(Datum::Null);
            }
        }
        let mut monitors = Vec::new();
        for (depth, frame) in point.frames.iter_mut().enumerate() {
            frame.outer_monitors = monitors.len();
            monitors.extend(monitors_of(&mut self.world, frame, frame.index, &raw)?);
            if depth == 0 {
                let outside = monitors_of(&mut self.world, frame, invocation.head, &raw)?;
                if !monitors.starts_with(&outside) {
                    refuse!("{} releases a monitor that it took before the loop", frame.method);
                }
                let outside = monitors.drain(..outside.len());
                self.owned_monitors = outside.filter_map(|object| Value::from(object).real()).collect();
            }
        }
        let slots = slot_values(&point.kinds, &raw);
        let has_hidden_object = result == Some(Kind::Reference)
            && matches!(stance, Stance::Returned { integer: Some(address), .. } if address != 0);
        point.entry = Some(Entry { monitors, native, has_hidden_object });
        Ok(State { point: Some(Rc::new(point)), slots, ..State::default() })
    }
}

/// A reference in a register cannot be told from any other, unless it is null.
fn returned_slots(stance: Stance, result: Option<Kind>) -> Vec<Option<Datum>> {
    let Some(kind) = result else { return Vec::new() };
    let bits = match (stance, kind) {
        (Stance::Returned { float, .. }, Kind::Float | Kind::Double) => float,
        (Stance::Returned { integer, .. }, _) => integer,
        _ => None,
    };
    vec![bits.map(Datum::Bits); kind.slots()]
}

/// The monitors that a frame holds at this instruction, oldest first.
fn monitors_of(world: &mut World, frame: &Frame, index: u32, raw: &[Option<Datum>]) -> Result<Vec<Ref>, Refusal> {
    let (method, code) = (&frame.method, &frame.body.code);
    let object_in = |local: u16| match raw.get(frame.base + usize::from(local)) {
        Some(&Some(Datum::Object(id))) => Ref::Real(id),
        _ => UNKNOWN_MONITOR,
    };
    let own = method.has(access::SYNCHRONIZED).then(|| match method.has(access::STATIC) {
        true => Ref::Real(method.class.mirror),
        false if code.instructions.iter().any(|it| matches!(it, Instruction::Store(_, 0))) => UNKNOWN_MONITOR,
        false => object_in(0),
    });
    let locals = monitors::held_before(code, &world.classes.loops(method)?.0, &world.classes.handlers(method)?, index);
    let locals = locals.ok_or_else(|| refusal!("the monitors of {method} could not be followed"))?;
    Ok(own.into_iter().chain(locals.into_iter().map(object_in)).collect())
}

impl Machine<'_> {
    /// Puts some object in place of a hidden result, so that a test for null comes out right.
    pub(super) fn place_hidden_object(&mut self) -> Result<(), Stop> {
        let class = self.context.world.classes.boot_class("java/lang/Object")?.id;
        let (length, cells) = (Value::Bits(0), Vec::new());
        let object = self.heap.add(Fresh { class, length, cells, is_blurred: false, is_anonymous: true });
        Access(self).set_result(object.into());
        self.placeholder = Some(object);
        Ok(())
    }

    /// Makes that result unknown again, unless the instruction only moves values between slots or tests one for null.
    pub(super) fn drop_placeholder_before(&mut self, next: Option<Instruction>) {
        use Instruction::{Duplicate, Goto, IfNull, Load, Nop, Pop, Return, Store};
        if !matches!(
            next,
            Some(Nop | Load(..) | Store(..) | Duplicate { .. } | Pop(_) | Goto(_) | IfNull(..) | Return(_))
        ) {
            let placeholder = self.placeholder.take().map(Value::from);
            self.stack.iter_mut().filter(|slot| Some(**slot) == placeholder).for_each(|slot| *slot = Value::Any);
        }
    }

    /// The frame already stands after the call, but an exception comes from the call itself.
    pub(super) fn finish_native(&mut self, native: Unfinished) -> Result<(), Stop> {
        self.frame.index -= 1;
        match self.context.models.finish(&mut Access(self), native) {
            Ok(()) => self.frame.index += 1,
            Err(Stop::Thrown(exception)) => self.unwind(exception, 0)?,
            Err(stop) => return Err(stop),
        }
        Ok(())
    }
}
