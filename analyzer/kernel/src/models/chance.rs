//! The JDK's random generators. Once a seed is no longer known, each number is any that its range allows.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Comparison, from_double, from_float, to_double};

use super::{Call, DECLINED, Modelled, returned, threads};
use crate::machine::{Access, Ref, Stop, Value};

pub fn draw(machine: &mut Access, call: &Call) -> Modelled {
    let generator = machine.require_object(call.arguments[0])?;
    let Some((holder, name)) = seed_of(machine, generator)? else { return DECLINED };
    let Some(kind) = call.method.signature.result.map(|result| result.kind()) else { return DECLINED };
    if machine.read_named(holder, name)?.is_known() {
        return DECLINED;
    }
    let result = match (&*call.method.name, &call.arguments[1..]) {
        ("nextBoolean", []) => machine.draw_within(kind, &[0, 1]),
        ("nextFloat", []) => machine.draw_within(kind, &[0, from_float(1f32.next_down())]),
        ("nextDouble", []) => machine.draw_within(kind, &[0, from_double(1f64.next_down())]),
        (_, []) => machine.draw(kind),
        (_, limits @ &[.., bound]) => {
            let origin = if limits.len() == 2 { limits[0] } else { Value::Bits(0) };
            // The real code throws for an empty range, before it uses the seed.
            if machine.test(kind, Comparison::GreaterOrEqual, origin, bound)? {
                return DECLINED;
            }
            let number = machine.draw(kind);
            machine.suppose(kind, Comparison::GreaterOrEqual, number, origin)?;
            machine.suppose(kind, Comparison::Less, number, bound)?;
            number
        }
    };
    machine.write_named(holder, name, Value::Any)?;
    returned(result)
}

/// The object and the field that hold the seed. None for a subclass, which may override anything.
fn seed_of(machine: &mut Access, generator: Ref) -> Result<Option<(Ref, &'static str)>, Stop> {
    let class = machine.class(generator)?;
    if class.is("java/util/concurrent/ThreadLocalRandom") {
        // Some releases mix the thread's id into each seed.
        let is_plain = threads::has_stock_id(machine)?;
        return Ok(is_plain.then_some((Ref::Real(machine.threads()?.current), "threadLocalRandomSeed")));
    }
    Ok(match class.is("java/util/Random") {
        true => Some((machine.follow(generator, "seed")?, "value")),
        false => class.is("java/util/SplittableRandom").then_some((generator, "seed")),
    })
}

/// `floor`, `ceil` and `rint` never fall as their argument rises. Their real code goes through the bits.
pub fn rounded(machine: &mut Access, call: &Call) -> Modelled {
    let Some(ends) = machine.float_range(call.arguments[0]).filter(|_| !call.arguments[0].is_known()) else {
        return DECLINED;
    };
    let round = match &*call.method.name {
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        _ => f64::round_ties_even,
    };
    returned(machine.draw_within(Kind::Double, &ends.map(|end| from_double(round(to_double(end))))))
}
