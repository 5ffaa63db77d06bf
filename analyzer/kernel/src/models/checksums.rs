//! The natives of `CRC32` and `Adler32`. Their callers have checked the range.

use super::{Call, Modelled, arrays, returned};
use crate::machine::{Access, Stop, Value};
use hangproof_world::refuse;

/// The sum of more bytes than this is left unknown.
const TRACKED_BYTES: i64 = 1 << 16;

pub fn update(machine: &mut Access, call: &Call) -> Modelled {
    let (Some(bytes), Some(sum)) = (bytes_of(machine, call)?, call.arguments[0].bits()) else {
        return returned(Value::Any);
    };
    let sum = if call.method.class.is("java/util/zip/CRC32") {
        let mut hasher = crc32fast::Hasher::new_with_initial(sum as u32);
        hasher.update(&bytes);
        hasher.finalize()
    } else {
        let mut hasher = adler2::Adler32::from_checksum(sum as u32);
        hasher.write_slice(&bytes);
        hasher.checksum()
    };
    returned(Value::Bits((sum as i32).into()))
}

/// None if they are not known.
fn bytes_of(machine: &mut Access, call: &Call) -> Result<Option<Vec<u8>>, Stop> {
    let [_, array, start, count] = *call.arguments else {
        return Ok(call.arguments[1].bits().map(|it| vec![it as u8]));
    };
    let array = machine.require_object(array)?;
    if !arrays::has_range(machine, array, start, count)? {
        refuse!("{} passes the JDK a range beyond its array", machine.caller());
    }
    let (Value::Bits(start), Value::Bits(count @ ..=TRACKED_BYTES)) = (start, count) else { return Ok(None) };
    machine.spend(count as u64 / 2)?;
    let byte = |index| machine.read_element(array, index as u32, false).map(|it| Some(it.bits()? as u8));
    (start..start + count).map(byte).collect()
}
