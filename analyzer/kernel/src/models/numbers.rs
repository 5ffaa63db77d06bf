//! `Math`, and the bits of floats.

use hangproof_bytecode::Type;
use hangproof_bytecode::arithmetic::{from_double, from_float, to_double, to_float};
use hangproof_trace::question::Question;

use super::{Call, Modelled, returned};
use crate::machine::{Access, Value};

/// What one question to the agent costs, in instructions.
const QUESTION_FUEL: u64 = 500;

pub fn square_root(_: &mut Access, call: &Call) -> Modelled {
    returned(call.arguments[0].bits().map_or(Value::Any, |bits| Value::Bits(from_double(to_double(bits).sqrt()))))
}

/// From JDK 21 on the real code goes through the raw bits, which are not known of a NaN.
pub fn absolute(_: &mut Access, call: &Call) -> Modelled {
    returned(match (call.method.signature.parameters[0], call.arguments[0]) {
        (Type::Float, Value::Bits(bits)) => Value::Bits(from_float(to_float(bits).abs())),
        (Type::Double, Value::Bits(bits)) => Value::Bits(from_double(to_double(bits).abs())),
        _ => Value::Any,
    })
}

/// These may be off by an ulp or two, in a way that only this JVM knows.
pub fn evaluate(machine: &mut Access, call: &Call) -> Modelled {
    let Some(arguments) = call.arguments.iter().map(|argument| argument.bits()).collect() else {
        return returned(Value::Any);
    };
    machine.spend(QUESTION_FUEL)?;
    returned(machine.constant(Question::Evaluate { method: call.method.id, arguments })?)
}

/// The bits of a NaN differ between the interpreter and the compilers.
pub fn to_bits(_: &mut Access, call: &Call) -> Modelled {
    returned(raw_bits(call.method.signature.parameters[0], call.arguments[0]))
}

pub fn raw_bits(declared: Type, value: Value) -> Value {
    match (declared, value) {
        (Type::Float, Value::Bits(bits)) if to_float(bits).is_nan() => Value::Any,
        (Type::Double, Value::Bits(bits)) if to_double(bits).is_nan() => Value::Any,
        (_, Value::Bits(_)) => value,
        _ => Value::Any,
    }
}

pub fn from_bits(_: &mut Access, call: &Call) -> Modelled {
    returned(call.arguments[0].bits().map_or(Value::Any, Value::Bits))
}

pub fn is_big_endian(_: &mut Access, _: &Call) -> Modelled {
    returned(cfg!(target_endian = "big"))
}
