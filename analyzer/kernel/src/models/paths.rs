//! The calls of NIO and of `FileInputStream` on a file that does not exist. It is an input, which the loop may poll.

use hangproof_bytecode::Type;
use hangproof_trace::fact::Datum;
use hangproof_trace::question::{FileName, Question};

use super::{Call, DECLINED, Modelled, returned};
use crate::machine::{Access, Input, Ref, Stop, Value};

/// Linux's `ENOENT`.
const NO_SUCH_FILE: i64 = 2;
/// Linux's flags of `open` that only say what the file is opened for: `O_WRONLY`, `O_RDWR`, `O_TRUNC` and `O_APPEND`.
const PLAIN_FLAGS: i64 = 0o3003;

/// The methods of `UnixNativeDispatcher` that take a path.
pub fn look_up(machine: &mut Access, call: &Call) -> Modelled {
    let name = &*call.method.name;
    let may_create = name == "open" && call.arguments[1].bits().is_none_or(|flags| flags & !PLAIN_FLAGS != 0);
    let Some(path) = machine.object(call.arguments[0])?.filter(|_| !may_create) else { return DECLINED };
    let bytes = machine.call_pure(path, "getByteArrayForSysCalls", "()[B")?;
    let bytes = machine.require_object(bytes)?;
    let units: Option<Vec<u16>> = machine.elements(bytes)?.into_iter().map(|it| Some(it.bits()? as u16)).collect();
    if !is_missing(machine, units)? {
        return DECLINED;
    }
    match (name, call.method.signature.result) {
        ("open" | "opendir", _) | (_, None) => {
            let known = [("errno", Value::Bits(NO_SUCH_FILE)), ("msg", Value::Null)];
            Err(Stop::Thrown(machine.anonymous("sun/nio/fs/UnixException", &known)?))
        }
        // That `stat` gives the file's mode, or none.
        ("stat", _) | (_, Some(Type::Boolean)) => returned(Value::Bits(0)),
        _ => returned(Value::Bits(NO_SUCH_FILE)),
    }
}

/// The native of `FileInputStream`.
pub fn open(machine: &mut Access, call: &Call) -> Modelled {
    let path = machine.object(call.arguments[1])?.map(|path| machine.string_units(path)).transpose()?;
    if !is_missing(machine, path.flatten())? {
        return DECLINED;
    }
    let message: Ref = machine.anonymous("java/lang/String", &[])?;
    let known = [("detailMessage", message.into()), ("cause", Value::Null), ("suppressedExceptions", Value::Null)];
    Err(Stop::Thrown(machine.anonymous("java/io/FileNotFoundException", &known)?))
}

/// False also if the file is free to appear. A name beyond ASCII may be encoded in any way.
fn is_missing(machine: &mut Access, units: Option<Vec<u16>>) -> Result<bool, Stop> {
    let Some(units) = units.filter(|units| units.iter().all(|unit| (1..0x80).contains(unit))) else { return Ok(false) };
    let path = String::from_utf16_lossy(&units);
    if machine.constant(Question::IsMissing(path.clone())) != Ok(Datum::Bits(1)) {
        return Ok(false);
    }
    machine.note_frozen(FileName::Path(path));
    Ok(machine.input(Input::Files, Value::Null) == Value::Null)
}
