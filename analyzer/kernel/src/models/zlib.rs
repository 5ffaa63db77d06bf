//! An `Inflater` that can get no further. Any call that might change its stream is refused, and so is each
//! of its other natives, so the stream stays as it is at the hold.
//!
//! zlib returns with room left for output only if it has done all that it can with the input so far. That is not
//! so of a `Deflater` whose level has been changed, which therefore has no model.

use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;
use hangproof_world::refuse;

use super::{Call, Modelled, returned};
use crate::machine::{Access, Value};

/// The bits of a native's result.
const FINISHED: i64 = 1 << 62;
const NEEDS_DICTIONARY: i64 = 1 << 63;
const ZERO: Value = Value::Bits(0);

/// The offsets of `avail_in`, `avail_out` and `msg` in a `z_stream`, on a 64-bit Unix.
const OFFSETS: [i64; 3] = [8, 32, 48];

pub fn inflate(machine: &mut Access, call: &Call) -> Modelled {
    let inflater = machine.require_object(call.arguments[0])?;
    // Only `reset` and `setDictionary` lead out of these two states.
    for (field, result) in [("finished", FINISHED), ("needDict", NEEDS_DICTIONARY)] {
        match machine.read_named(inflater, field)? {
            ZERO => {}
            Value::Bits(_) => return returned(Value::Bits(result)),
            _ => refuse!("it uses an Inflater whose state keeps changing"),
        }
    }
    if !is_starved(machine, call) {
        refuse!("it inflates data, and what comes out is not known");
    }
    returned(ZERO)
}

/// Whether the stream is given no input now, and has done all that it can with what it had. After an error it has a
/// message, and only repeats that.
fn is_starved(machine: &mut Access, call: &Call) -> bool {
    let &[_, Value::Bits(address), _, _, ZERO, ..] = call.arguments else { return false };
    let word = |offset| match machine.constant(Question::NativeWord(address.wrapping_add(offset) as u64)) {
        Ok(Datum::Bits(word)) => Some(word),
        _ => None,
    };
    let [Some(input), Some(room), Some(0)] = OFFSETS.map(word) else { return false };
    cfg!(target_endian = "little") && input as u32 == 0 && room as u32 > 0
}
