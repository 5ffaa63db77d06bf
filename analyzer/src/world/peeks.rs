//! What only the running thread can show: how a call site is linked, and what a native method returns.

use std::rc::Rc;

use hangproof_bytecode::Type;
use hangproof_bytecode::arithmetic::wrap;
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Datum, Loader, ObjectId};

use super::{Method, World};
use crate::refusal::Refusal;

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
        let adapter = self.method(entered.method)?;
        let is_adapter = adapter.class.loader == Loader::Boot
            && adapter.class.package() == "java/lang/invoke"
            && !adapter.class.is("java/lang/invoke/MethodHandleNatives")
            && adapter.argument_slots == argument_slots + 1
            && entered.pc == 0;
        Ok(is_adapter.then_some(CallSite { adapter, appendix }))
    }

    /// Whether it is worth stopping a run, to watch this call on the real thread first.
    pub fn may_yet_see(&self, place: Place) -> bool {
        self.wants_peeks && !self.was_watched(place)
    }

    pub fn was_watched(&self, place: Place) -> bool {
        self.watched.contains(&place)
    }

    /// What the native call at this place was seen to return, oldest first.
    pub fn native_results(&self, place: Place, result: Type) -> Vec<i64> {
        let returned = self.peeks.get(&place).into_iter().flatten().filter(|frame| frame.place.method == place.method);
        // A call takes three bytes, or five through an interface. Any other place is a handler.
        let returned = returned.filter(|frame| matches!(frame.place.pc.wrapping_sub(place.pc), 3 | 5));
        let results = returned.filter_map(|frame| match *frame.operands.last()? {
            Datum::Bits(bits) if result.kind().slots() == 2 => Some(bits),
            Datum::Bits(bits) => Some(wrap(hangproof_bytecode::Kind::Int, bits)),
            _ => None,
        });
        results.collect()
    }
}
