//! The methods of strings and builders whose [`Text`] is known only in part. A call that may throw, or whose result
//! cannot be told, runs its real code, and that is refused when it comes to the contents.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Comparison;

use super::{Call, DECLINED, Modelled, growth, returned};
use crate::machine::{Access, Assumption, Condition, Container, Extent, Ref, Stop, Text, Value};

/// A regular expression with none of these matches only itself.
const REGEX_SYNTAX: &str = r"\.[]{}()*+?^$|";
const REPLACEMENT_SYNTAX: &str = r"\$";

pub fn of_string(machine: &mut Access, call: &Call) -> Modelled {
    if !call.arguments.iter().any(|argument| matches!(argument, Value::Text(_))) {
        return match (&*call.method.name, call.arguments) {
            ("equals", &[_, Value::Any]) => returned(Value::Any),
            _ => DECLINED,
        };
    }
    let Some(text) = machine.text_of(call.arguments[0])? else { return DECLINED };
    let made = match (&*call.method.name, &call.arguments[1..]) {
        ("equals" | "hashCode", _) => return returned(Value::Any),
        ("concat", &[next]) => machine.text_of(next)?.map(|next| text.followed_by(&next)),
        (name @ ("replace" | "replaceAll" | "replaceFirst"), &[target, replacement]) => {
            replace(machine, name, &text, [target, replacement])?
        }
        ("substring", &[Value::Bits(from @ 0..)]) => text.after(from as usize),
        ("substring", &[Value::Bits(from @ 0..), Value::Bits(to @ 0..)]) => {
            text.start().get(from as usize..to as usize).map(|units| Text::new(Extent::Whole, units))
        }
        _ => return ask(machine, call, &text),
    };
    let Some(made) = made else { return DECLINED };
    machine.assume(Assumption::Memory);
    call.arguments.iter().try_for_each(|&argument| machine.may_fail_to_copy(argument))?;
    returned(Value::Text(machine.text_id(made)))
}

/// The methods of `AbstractStringBuilder`, which no class outside the JDK can extend.
pub fn of_builder(machine: &mut Access, call: &Call) -> Modelled {
    let builder = machine.require_object(call.arguments[0])?;
    let is_append = call.method.name == "append";
    let is_given_text = is_append && matches!(call.arguments[1], Value::Text(_));
    let Some(text) = builder_text(machine, builder, is_given_text)? else {
        if !is_append {
            return DECLINED;
        }
        let mut arguments = call.arguments.to_vec();
        machine.make_strings_plain(&mut arguments)?;
        return growth::append(machine, &Call { arguments: &arguments, ..*call });
    };
    let changed = match (&*call.method.name, &call.arguments[1..]) {
        ("append", &[next]) => Some(text.followed_by(&piece(machine, call, next)?)),
        ("insert", &[at, new]) => splice(&text, [at, at], &piece(machine, call, new)?),
        ("delete", &[from, to]) => splice(&text, [from, to], &Text::new(Extent::Whole, &[])),
        ("replace", &[from, to, new]) => machine.text_of(new)?.and_then(|new| splice(&text, [from, to], &new)),
        _ => return ask(machine, call, &text),
    };
    let Some(changed) = changed else { return DECLINED };
    let id = machine.text_id(changed);
    machine.assume(Assumption::Memory);
    machine.may_fail_to_copy(Value::Text(id))?;
    machine.write_named(builder, "value", Value::GrownText(id))?;
    returned(builder)
}

/// What is known of a builder that has grown out of sight. One that is well-formed does so if that is wanted.
fn builder_text(machine: &mut Access, builder: Ref, is_wanted: bool) -> Result<Option<Text>, Stop> {
    let class = machine.class(builder)?;
    let Some(slot) = Container::of(&class).and_then(|container| container.storage_slot(&class)) else {
        return Ok(None);
    };
    let storage = machine.peek(builder, slot)?;
    if !is_wanted && !matches!(storage, Value::GrownText(_)) {
        return Ok(None);
    }
    Ok(match (machine.condition(builder)?, storage) {
        (Condition::Grown, Value::GrownText(id)) => machine.text_of(Value::Text(id))?,
        (Condition::Grown, _) => Some(Text::UNKNOWN),
        (Condition::WellFormed(storage), _) if matches!(builder, Ref::Fresh(_)) => {
            let text = machine.read_text(builder)?;
            growth::lose_sight(machine, builder, storage)?;
            text
        }
        _ => None,
    })
}

/// The text that a builder or a concatenation makes of a string, a character or anything else.
fn piece(machine: &mut Access, call: &Call, value: Value) -> Result<Text, Stop> {
    Ok(match value {
        Value::Bits(unit) if call.method.descriptor.contains("C)") => Text::new(Extent::Whole, &[unit as u16]),
        _ => machine.text_of(value)?.unwrap_or(Text::UNKNOWN),
    })
}

/// None unless the range lies in the known start.
fn splice(text: &Text, range: [Value; 2], new: &Text) -> Option<Text> {
    let [Value::Bits(from @ 0..), Value::Bits(to @ 0..)] = range else { return None };
    let before = Text::new(Extent::Whole, text.start().get(..from as usize).filter(|_| from <= to)?);
    Some(before.followed_by(new).followed_by(&text.after(to as usize)?))
}

fn whole(machine: &mut Access, value: Value) -> Result<Option<Vec<u16>>, Stop> {
    Ok(machine.text_of(value)?.filter(|text| text.extent == Extent::Whole).map(|text| text.units))
}

fn replace(machine: &mut Access, name: &str, text: &Text, given: [Value; 2]) -> Result<Option<Text>, Stop> {
    let (Some(target), Some(replacement)) = (whole(machine, given[0])?, whole(machine, given[1])?) else {
        return Ok(None);
    };
    // A pattern takes a surrogate pair for one character.
    let is_literal = |units: &[u16], syntax: &str| {
        name == "replace"
            || units.iter().all(|&unit| char::from_u32(unit.into()).is_some_and(|it| !syntax.contains(it)))
    };
    let is_plain =
        !target.is_empty() && is_literal(&target, REGEX_SYNTAX) && is_literal(&replacement, REPLACEMENT_SYNTAX);
    Ok(is_plain.then(|| text.replaced(&target, &replacement, name == "replaceFirst")))
}

/// The methods that only read.
fn ask(machine: &mut Access, call: &Call, text: &Text) -> Modelled {
    let is_whole = text.extent == Extent::Whole;
    match (&*call.method.name, &call.arguments[1..]) {
        ("length", []) if is_whole => returned(Value::Bits(text.units.len() as i64)),
        ("length", []) => at_least(machine, text.units.len() as i64),
        ("isEmpty", []) if is_whole || !text.units.is_empty() => returned(text.units.is_empty()),
        ("isEmpty", []) => returned(Value::Any),
        ("charAt", &[Value::Bits(index @ 0..)]) => {
            text.start().get(index as usize).map_or(DECLINED, |&unit| returned(Value::Bits(unit.into())))
        }
        ("startsWith", &[start]) => match whole(machine, start)? {
            Some(start) if !is_whole && start.len() > text.start().len() && start.starts_with(text.start()) => {
                returned(Value::Any)
            }
            Some(start) => returned(text.start().starts_with(&start)),
            None => DECLINED,
        },
        ("contains" | "indexOf", &[needle]) => search(machine, call, text, needle, 0),
        ("indexOf", &[needle, Value::Bits(from)]) => search(machine, call, text, needle, from.max(0) as usize),
        _ => DECLINED,
    }
}

fn search(machine: &mut Access, call: &Call, text: &Text, needle: Value, from: usize) -> Modelled {
    let needle = match needle {
        Value::Bits(unit) => u16::try_from(unit).ok().map(|unit| vec![unit]),
        _ => whole(machine, needle)?,
    };
    let Some(needle) = needle.filter(|needle| !needle.is_empty()) else { return DECLINED };
    let found = text.find(&needle, from).filter(|_| text.extent != Extent::Part || from == 0);
    if found.is_none() {
        machine.note_needle(needle);
    }
    match (call.method.name == "contains", found, text.extent) {
        (true, Some(_), _) | (true, None, Extent::Whole) => returned(found.is_some()),
        (true, None, _) => returned(Value::Any),
        (false, Some(_), Extent::Part) => at_least(machine, 0),
        (false, Some(index), _) => returned(Value::Bits(index as i64)),
        (false, None, Extent::Whole) => returned(Value::Bits(-1)),
        (false, None, _) => at_least(machine, -1),
    }
}

fn at_least(machine: &mut Access, least: i64) -> Modelled {
    let number = machine.draw(Kind::Int);
    machine.suppose(Kind::Int, Comparison::GreaterOrEqual, number, Value::Bits(least))?;
    returned(number)
}

/// `toString` of a builder.
pub fn built(machine: &mut Access, call: &Call) -> Modelled {
    let builder = machine.require_object(call.arguments[0])?;
    let Some(text) = builder_text(machine, builder, false)? else { return DECLINED };
    let string = Value::Text(machine.text_id(text));
    machine.assume(Assumption::Memory);
    machine.may_fail_to_copy(string).and(returned(string))
}

/// What a concatenation by this recipe gives, if one of its arguments is known in part.
pub fn joined(machine: &mut Access, recipe: &[u16], arguments: &[Value]) -> Result<Option<Value>, Stop> {
    const ARGUMENT: u16 = 1;
    const CONSTANT: u16 = 2;
    if !arguments.iter().any(|argument| matches!(argument, Value::Text(_))) {
        return Ok(None);
    }
    let (mut text, mut arguments) = (Text::new(Extent::Whole, &[]), arguments.iter());
    for &unit in recipe {
        let next = match unit {
            ARGUMENT => arguments.next().map(|&argument| machine.text_of(argument)).transpose()?.flatten(),
            CONSTANT => None,
            _ => Some(Text::new(Extent::Whole, &[unit])),
        };
        text = text.followed_by(&next.unwrap_or(Text::UNKNOWN));
    }
    machine.assume(Assumption::Memory);
    Ok(Some(Value::Text(machine.text_id(text))))
}
