//! One short look at a thread's frames. What it shows is evidence, and never part of a proof.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::wrap;
use hangproof_kernel::machine::{Context, Value};
use hangproof_trace::event::{Place, Stack};
use hangproof_trace::fact::{Clocks, Datum, FrameValues};
use hangproof_trace::question::Question;
use hangproof_world::{Refusal, Sight, World, ask};

/// No more fit in the moment for which a working thread is held.
const MOST_FRAMES: u32 = 200;

pub struct Glance {
    pub stack: Stack,
    pub clocks: Clocks,
    /// Newest first.
    frames: Vec<FrameValues>,
    /// Under stepping, a compiled frame shows an object that the compiler took apart as null.
    is_null_sure: bool,
}

impl Glance {
    /// Lets the thread run for this long, and reads its frames down to this depth. The heap can then be read while it moves.
    pub fn take(context: &mut Context, millis: u32, lowest_depth: u32, sight: Sight) -> Result<Glance, Refusal> {
        let is_null_sure = context.hold().keeps_compiled_code();
        Glance::take_in(&mut context.world, is_null_sure, millis, lowest_depth, sight)
    }

    /// `is_null_sure` says whether the thread is held in its compiled code.
    pub fn take_in(
        world: &mut World,
        is_null_sure: bool,
        millis: u32,
        lowest_depth: u32,
        sight: Sight,
    ) -> Result<Glance, Refusal> {
        world.glance(millis, sight)?;
        let stack = world.held()?.stack.clone();
        let count = (stack.depth + 1).saturating_sub(lowest_depth).clamp(1, MOST_FRAMES);
        let frames = ask!(world, Question::Glimpse(count), Frames).unwrap_or_default();
        let clocks = ask!(world, Question::Clocks, Clocks);
        if world.setting().is_brief {
            world.release(0)?;
        }
        Ok(Glance { stack, clocks: clocks?, frames, is_null_sure })
    }

    /// Of a thread that is not held. `frames` are newest first.
    pub fn of_sleeper(stack: Stack, frames: Vec<FrameValues>) -> Glance {
        Glance { stack, clocks: Clocks { free_micros: 0, used_nanos: None }, frames, is_null_sure: false }
    }

    pub fn seconds(&self) -> f64 {
        self.clocks.free_micros as f64 / 1e6
    }

    pub fn place(&self, depth: u32) -> Option<Place> {
        self.stack.at(depth)
    }

    /// By slot, the locals that the frame will read again and that could be read. An object is given in any case.
    pub fn locals(&self, world: &mut World, depth: u32) -> Vec<Option<Value>> {
        let frame = self.stack.depth.checked_sub(depth).and_then(|above| self.frames.get(above as usize));
        let Some(frame) = frame else { return Vec::new() };
        let at = world.classes.instruction_at(frame.place);
        let kinds = at.and_then(|(method, _, index)| world.classes.live_kinds(&method, index)).unwrap_or_default();
        let local = |slot: usize| {
            let kind = kinds.get(slot).copied().flatten();
            // A wide value lies in the second of its slots.
            match (kind, *frame.locals.get(slot + kind.map_or(1, Kind::slots) - 1)?) {
                (None | Some(Kind::Reference), Datum::Object(id)) => Some(id.into()),
                (Some(Kind::Reference), Datum::Null | Datum::Bits(0)) => {
                    Some(Value::Null).filter(|_| self.is_null_sure || !frame.is_compiled)
                }
                (Some(Kind::Int | Kind::Float), Datum::Bits(bits)) => Some(Value::Bits(wrap(Kind::Int, bits))),
                (Some(Kind::Long | Kind::Double), Datum::Bits(bits)) => Some(Value::Bits(bits)),
                _ => None,
            }
        };
        (0..frame.locals.len()).map(local).collect()
    }
}
