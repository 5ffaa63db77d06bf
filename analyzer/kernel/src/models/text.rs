//! Boxes and strings of values that are not known. A loop may make and print them, but not look inside a string.

use hangproof_bytecode::{Type, split_descriptor};

use super::{
    Call, Condition, DECLINED, Modelled, Outcome, formats, is_immutable, is_known_text, partial_text, returned,
    settings,
};
use crate::machine::{Access, Ref, Stop, Value};

const CONCATENATION: &str = "java/lang/invoke/StringConcatFactory";
const MOST_FORMATTED_VALUES: i64 = 64;

fn unknown_string(machine: &mut Access) -> Result<Value, Stop> {
    machine.anonymous("java/lang/String", &[]).map(Value::from)
}

pub fn boxed(machine: &mut Access, call: &Call) -> Modelled {
    match call.arguments[0] {
        Value::Bits(_) => DECLINED,
        value => returned(machine.anonymous(&call.method.class.name, &[("value", value)])?),
    }
}

pub fn printed(machine: &mut Access, call: &Call) -> Modelled {
    if call.arguments[0].is_known() { DECLINED } else { returned(unknown_string(machine)?) }
}

pub fn built(machine: &mut Access, call: &Call) -> Modelled {
    let builder = machine.require_object(call.arguments[0])?;
    match (partial_text::built(machine, call)?, machine.condition(builder)?) {
        (Outcome::Declined, Condition::Grown) => returned(unknown_string(machine)?),
        (outcome, _) => Ok(outcome),
    }
}

/// `String.format` of a number or a string that is not known. The real code finds a locale's digits through soft references,
/// and cannot be followed once the collector is free to clear them. So then it stands for known numbers too.
pub fn formatted(machine: &mut Access, call: &Call) -> Modelled {
    let [.., pattern, values @ Value::Object(array)] = *call.arguments else { return DECLINED };
    if machine.length(array)?.bits().is_none_or(|length| length > MOST_FORMATTED_VALUES) {
        return DECLINED;
    }
    let (mut elements, mut is_known) = (machine.elements(array)?, true);
    machine.make_strings_plain(&mut elements)?;
    for &value in &elements {
        let is_text = value.object().map(|it| machine.class(it)).transpose()?.is_some_and(|class| is_immutable(&class));
        is_known &= !is_text || is_known_text(machine, value)?;
    }
    let needs_digits = machine.are_inputs_free() && formats::has_number(machine, pattern)?;
    if is_known && !needs_digits || !settings::has_stock_locales(machine)? {
        return DECLINED;
    }
    formats::run_arguments(machine, pattern, values)?;
    elements.into_iter().try_for_each(|value| machine.may_fail_to_copy(value))?;
    returned(unknown_string(machine)?)
}

/// The JVM writes the message when it is first asked for.
pub fn null_pointer_message(machine: &mut Access, call: &Call) -> Modelled {
    let exception = machine.require_object(call.arguments[0])?;
    match machine.read_named(exception, "detailMessage")? {
        message @ Value::Object(_) => returned(message),
        _ => returned(Value::Any),
    }
}

/// A string that the loop makes may be the first with its text, or any equal one may be.
pub fn intern(machine: &mut Access, call: &Call) -> Modelled {
    let string = machine.require_object(call.arguments[0])?;
    if let (Ref::Real(id), Some(units)) = (string, machine.string_units(string)?) {
        return returned(machine.intern(id, units)?);
    }
    returned(machine.equal_string(string)?)
}

/// The result of an `invokedynamic` that joins strings, if its adapter cannot be run: an argument is not known, or
/// the call has not been seen. No argument may have a `toString` of the application's.
pub fn concatenation(
    machine: &mut Access,
    index: u16,
    descriptor: &str,
    arguments: &[Value],
) -> Result<Option<Value>, Stop> {
    let (parameters, result) = split_descriptor(descriptor)?;
    if result != "Ljava/lang/String;" {
        return Ok(None);
    }
    let slots = parameters.iter().filter_map(|parameter| Type::of(parameter)).map(|it| it.kind().slots()).sum();
    let mut can_run = machine.can_see_adapter(slots)?;
    for (parameter, &argument) in parameters.into_iter().zip(arguments) {
        let is_plain = match argument {
            Value::Object(object) => is_immutable(&*machine.class(object)?),
            Value::Text(_) => true,
            _ => argument.is_known() || parameter.len() == 1 || parameter == result,
        };
        if !is_plain {
            return Ok(None);
        }
        can_run &= is_known_text(machine, argument)?;
    }
    if can_run {
        return Ok(None);
    }
    let class = machine.caller().class.clone();
    let file = machine.classes().class_file(&class)?;
    if file.bootstrap(index).is_none_or(|bootstrap| bootstrap.class != CONCATENATION) {
        return Ok(None);
    }
    machine.require_linkable(&class, CONCATENATION, &[descriptor])?;
    arguments.iter().try_for_each(|&argument| machine.may_fail_to_copy(argument))?;
    let has_recipe = file.bootstrap(index).is_some_and(|it| it.name == "makeConcatWithConstants");
    let recipe = file.recipe(index).filter(|_| has_recipe);
    match recipe.map(|recipe| partial_text::joined(machine, &recipe, arguments)).transpose()?.flatten() {
        Some(text) => Ok(Some(text)),
        None => unknown_string(machine).map(Some),
    }
}
