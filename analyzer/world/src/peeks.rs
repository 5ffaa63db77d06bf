//! What only the running thread can show: how a call site or a constant is linked, and what a native method returns.

use std::rc::Rc;

use hangproof_bytecode::arithmetic::wrap;
use hangproof_bytecode::{Instruction, Kind, Type};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Datum, FrameValues, Loader, ObjectId};

use crate::Refusal;
use crate::World;
use crate::class::{Class, Method};

/// HotSpot links an `invokedynamic`, or a call of a handle, once and for all to a static adapter. The adapter takes
/// the call's arguments and one more, the appendix.
pub struct CallSite {
    pub adapter: Rc<Method>,
    pub appendix: ObjectId,
}

impl World {
    /// `argument_slots` counts the receiver.
    pub fn call_site(&mut self, place: Place, argument_slots: usize) -> Result<Option<CallSite>, Refusal> {
        let Some(frame) = self.peeks.get(&place).and_then(|frames| frames.last()) else { return Ok(None) };
        let (entered, Some(&Datum::Object(appendix))) = (frame.place, frame.locals.get(argument_slots)) else {
            return Ok(None);
        };
        let adapter = self.classes.method(entered.method)?;
        let is_adapter = adapter.class.loader == Loader::Boot
            && adapter.class.package() == "java/lang/invoke"
            && !adapter.class.is("java/lang/invoke/MethodHandleNatives")
            && adapter.argument_slots == argument_slots + 1
            && entered.pc == 0;
        Ok(is_adapter.then_some(CallSite { adapter, appendix }))
    }

    /// The JVM computes a dynamic constant once for its class, so any load of it shows what every other one gives.
    /// JaCoCo keeps its probes in one, which each method loads.
    pub(super) fn loaded_constant(&mut self, class: &Class, entry: u16) -> Result<Option<Datum>, Refusal> {
        let watches: Vec<Place> = self.peeks.keys().copied().collect();
        for watch in watches {
            let (method, body, index) = self.classes.instruction_at(watch)?;
            let loads_it =
                matches!(body.code.instructions[index as usize], Instruction::Constant(it, _) if it == entry);
            if method.class.id != class.id || !loads_it {
                continue;
            }
            // If the load failed, such a handler's exception would pass for the constant.
            if self.classes.handlers(&method)?.iter().any(|handler| handler.target == index + 1) {
                continue;
            }
            let after = method.place(&body, index + 1);
            let frame = self.peeks[&watch].iter().find(|frame| frame.place == after);
            if let Some(&datum @ (Datum::Object(_) | Datum::Null)) = frame.and_then(|frame| frame.operands.last()) {
                return Ok(Some(datum));
            }
        }
        Ok(None)
    }

    /// Whether the few steps of a brief check did not come to this call.
    pub fn was_missed(&self, place: Place) -> bool {
        self.setting.is_brief && self.was_watched(place) && !self.peeks.contains_key(&place)
    }

    pub fn was_watched(&self, place: Place) -> bool {
        self.watched.contains(&place)
    }

    /// The caller's frame each time that the native call at this place was seen to return, oldest first.
    pub fn native_returns(&self, place: Place) -> Vec<FrameValues> {
        // A call takes three bytes, or five through an interface. Any other place is a handler.
        let is_after = |at: Place| at.method == place.method && matches!(at.pc.wrapping_sub(place.pc), 3 | 5);
        self.peeks.get(&place).into_iter().flatten().filter(|frame| is_after(frame.place)).cloned().collect()
    }

    /// What the native call at this place was seen to return, oldest first.
    pub fn native_results(&mut self, place: Place, result: Type) -> Vec<i64> {
        let kind = if result.kind().slots() == 2 { Kind::Long } else { Kind::Int };
        let bits = |slot| if let Datum::Bits(bits) = slot { Some(wrap(kind, bits)) } else { None };
        self.returned_values(place).into_iter().filter_map(bits).collect()
    }

    pub(super) fn returned_values(&mut self, place: Place) -> Vec<Datum> {
        let frames = |world: &World, place| world.peeks.get(&place).cloned().unwrap_or_default();
        let returned = self.native_returns(place).into_iter();
        let mut slots: Vec<Datum> = returned.filter_map(|mut frame| frame.operands.pop()).collect();
        if let Some(following) = self.classes.call_after(place).filter(|_| slots.is_empty()) {
            for frame in frames(self, following).into_iter().filter(|frame| frame.place.pc == 0) {
                let last = self
                    .classes
                    .method(frame.place.method)
                    .ok()
                    .and_then(|callee| callee.argument_slots.checked_sub(1));
                slots.extend(last.and_then(|last| frame.locals.get(last)));
            }
        }
        slots
    }
}
