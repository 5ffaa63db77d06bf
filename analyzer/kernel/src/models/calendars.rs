//! `java.util.Calendar`, whose bookkeeping would hide that its dates go round.

use super::{Call, DECLINED, DONE, Modelled};
use crate::machine::{Access, Ref, Stop, Value};

/// The stamps below it say that a field is unset or computed.
const FIRST_STAMP: i64 = 2;
const COMPUTED: Value = Value::Bits(1);
/// The machine has other values in these than the JVM, so nothing but the calendar's own code may read them.
pub const RENUMBERED: [&str; 2] = ["stamp", "nextStamp"];

/// Each `set` stamps its field with a count that only rises. A calendar goes by nothing but the order of its stamps, and
/// itself renumbers them when the count is used up. This does so before every `set`.
pub fn renumber_stamps(machine: &mut Access, call: &Call) -> Modelled {
    let calendar = machine.require_object(call.arguments[0])?;
    let (Value::Object(array), Value::Bits(next)) =
        (machine.read_named(calendar, "stamp")?, machine.read_named(calendar, "nextStamp")?)
    else {
        return DECLINED;
    };
    let stamps: Option<Vec<i64>> = machine.elements(array)?.into_iter().map(Value::bits).collect();
    let Some(stamps) = stamps.filter(|stamps| next >= FIRST_STAMP && stamps.iter().all(|&it| it < next)) else {
        return DECLINED;
    };
    let mut order: Vec<i64> = stamps.iter().copied().filter(|&stamp| stamp >= FIRST_STAMP).collect();
    order.sort_unstable();
    order.dedup();
    for (index, stamp) in (0..).zip(stamps) {
        if let Ok(rank) = order.binary_search(&stamp) {
            machine.write_element(array, index, Value::Bits(FIRST_STAMP + rank as i64))?;
        }
    }
    machine.write_named(calendar, "nextStamp", Value::Bits(FIRST_STAMP + order.len() as i64))?;
    DECLINED
}

/// Every new calendar is first set to the clock, and most are then set to another time. Working out the fields for a time
/// that is not known cannot fail, and changes nothing else but caches. Its `time` being [`Value::Grown`] says that they
/// follow from it, so that the next known time gives the same fields whether or not it is the same time.
pub fn set_time(machine: &mut Access, call: &Call) -> Modelled {
    let calendar = machine.require_object(call.arguments[0])?;
    if !machine.class(calendar)?.is("java/util/GregorianCalendar") {
        return DECLINED;
    }
    if let Value::Bits(time) = call.arguments[1] {
        if machine.peek_named(calendar, "time")? == Value::Grown {
            machine.write_named(calendar, "time", Value::Bits(!time))?;
            machine.write_named(calendar, "cachedFixedDate", Value::Bits(i64::MIN))?;
        }
        return DECLINED;
    }
    let zone = machine.follow(calendar, "zone")?;
    if matches!(calendar, Ref::Real(_)) || !machine.class(zone)?.is("sun/util/calendar/ZoneInfo") {
        return DECLINED;
    }
    // A calendar that has this time already is left as it is, which is right only if its fields follow from it.
    if machine.read_named(calendar, "isTimeSet")? != false.into() {
        return DECLINED;
    }
    for (name, value) in [("fields", Value::Any), ("stamp", COMPUTED), ("isSet", true.into())] {
        fill(machine, calendar, name, value)?;
    }
    let numbers = machine.follow(calendar, "fields").and_then(|fields| machine.class_of(fields))?;
    let offsets = machine.allocate(numbers, vec![Value::Any; 2])?;
    let unknown = ["cachedFixedDate", "cdate", "calsys"].map(|name| (name, Value::Any));
    let set = ["isTimeSet", "areFieldsSet", "areAllFieldsSet"].map(|name| (name, true.into()));
    for (name, value) in [("time", Value::Grown), ("zoneOffsets", offsets.into())].into_iter().chain(unknown).chain(set)
    {
        machine.write_named(calendar, name, value)?;
    }
    machine.note_skipped_cache();
    DONE
}

/// The fields no longer follow from the time once the Gregorian calendar begins on another day.
pub fn set_cutover(machine: &mut Access, call: &Call) -> Modelled {
    let calendar = machine.require_object(call.arguments[0])?;
    if machine.peek_named(calendar, "time")? == Value::Grown {
        machine.write_named(calendar, "time", Value::Any)?;
    }
    DECLINED
}

fn fill(machine: &mut Access, calendar: Ref, name: &str, value: Value) -> Result<(), Stop> {
    let array = machine.follow(calendar, name)?;
    (0..machine.elements(array)?.len() as u32).try_for_each(|index| machine.write_element(array, index, value))
}
