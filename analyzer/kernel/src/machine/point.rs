//! A place inside the loop other than its head, with the frames that lead there.

use hangproof_bytecode::arithmetic::wrap;
use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::slots::{Slot, effect};
use hangproof_bytecode::{Instruction, Kind, Signature, Type};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Datum, ObjectId};

use super::{Frame, Ref, Value};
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

/// What the iteration had begun when the thread was suspended.
#[derive(Clone, Default, PartialEq)]
pub struct Entry {
    /// Those entered since the loop head, oldest first.
    pub(super) monitors: Vec<Ref>,
    /// The call before the newest frame's instruction, if that has not yet returned.
    pub(super) native: Option<Unfinished>,
    /// Whether the newest operand is a result of which nothing is known but that it is not null.
    pub(super) has_hidden_object: bool,
}

/// A native in which a thread was suspended.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    Sleep,
    Pause,
    /// With its `FileDescriptor`, if the native has fetched that.
    Write(Option<ObjectId>),
    /// Likewise. It is followed only at the end of its input.
    Read(Option<ObjectId>),
    StackTrace,
    /// It only has a result.
    Query,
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
        if (member.name, member.descriptor) == (&callee.name, &callee.descriptor) || is_handle_step(member, callee) {
            return Ok(());
        }
    }
    refuse!("{callee} was not called by {caller} itself")
}

/// Whether a call of a method handle goes straight to such a method. The JVM may also call others there, to link it.
fn is_handle_step(call: MemberName, callee: &Method) -> bool {
    let class = &callee.class;
    let is_form = class.is_jdk()
        && class.package() == "java/lang/invoke"
        && (class.name.ends_with("$Holder") || class.name.starts_with("java/lang/invoke/LambdaForm$"));
    let Ok(signature) = Signature::parse(call.descriptor) else { return false };
    let (given, has_result) = (signature.slots(), signature.result.map(Type::kind));
    call.class == "java/lang/invoke/MethodHandle"
        && has_result == callee.signature.result.map(Type::kind)
        && match call.name {
            "invokeExact" | "invoke" => is_form && callee.name.ends_with("_MT"),
            "invokeBasic" => is_form && callee.argument_slots == given + 1,
            "linkToStatic" | "linkToVirtual" | "linkToSpecial" | "linkToInterface" => {
                callee.argument_slots + 1 == given
                    && !callee.name.starts_with('<')
                    && class.package() != "java/lang/invoke"
            }
            _ => false,
        }
}

impl Point {
    pub(super) fn new(world: &mut World, places: Vec<Place>) -> Result<Point, Refusal> {
        let (mut kinds, mut frames) = (Vec::new(), Vec::new());
        for (depth, &place) in places.iter().enumerate() {
            let (method, body, index) = world.classes.instruction_at(place)?;
            let (base, pool) = (kinds.len(), world.classes.pool(&method.class)?);
            kinds.extend(world.classes.live_kinds(&method, index)?);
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
