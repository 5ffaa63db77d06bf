//! An `Inflater` or `Deflater` that can get no further. Any call that might change its stream is refused, and so is each
//! of their other natives, so the stream stays as it is at the hold.
//!
//! zlib returns with room left for output only if it has done all that it can with the input so far.

use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;
use hangproof_world::refuse;

use super::{Call, Modelled, returned};
use crate::machine::{Access, Value};

/// The bits of a native's result.
const FINISHED: i64 = 1 << 62;
const NEEDS_DICTIONARY: i64 = 1 << 63;
const ZERO: Value = Value::Bits(0);

/// The offsets of `avail_in`, `avail_out`, `total_out` and `msg` in a `z_stream`, on a 64-bit Unix.
const OFFSETS: [i64; 4] = [8, 32, 40, 48];

struct Stream {
    has_put_out: bool,
    has_message: bool,
}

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
    // After an error it only repeats that.
    if starved(machine, call).is_none_or(|stream| stream.has_message) {
        refuse!("it inflates data, and what comes out is not known");
    }
    returned(ZERO)
}

/// A stream that has put out nothing yet may still owe its header.
pub fn deflate(machine: &mut Access, call: &Call) -> Modelled {
    let deflater = machine.require_object(call.arguments[0])?;
    let is_plain = call.arguments.ends_with(&[ZERO, ZERO]) && machine.read_named(deflater, "finish")? == ZERO;
    if !is_plain || starved(machine, call).is_none_or(|stream| !stream.has_put_out) {
        refuse!("it deflates data, and what comes out is not known");
    }
    returned(ZERO)
}

/// None unless the stream is given no input now, and has done all that it can with what it had.
fn starved(machine: &mut Access, call: &Call) -> Option<Stream> {
    let &[_, Value::Bits(address), _, _, ZERO, ..] = call.arguments else { return None };
    let word = |offset| match machine.constant(Question::NativeWord(address.wrapping_add(offset) as u64)) {
        Ok(Datum::Bits(word)) => Some(word),
        _ => None,
    };
    let [input, room, total, message] = OFFSETS.map(word);
    let stream = Stream { has_put_out: total? != 0, has_message: message? != 0 };
    (cfg!(target_endian = "little") && input? as u32 == 0 && room? as u32 > 0).then_some(stream)
}
