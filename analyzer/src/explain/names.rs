//! How classes, frames, variables and numbers are written.

use std::fmt;
use std::rc::Rc;

use hangproof_bytecode::class_file::Variable;
use hangproof_bytecode::{Type, access};
use hangproof_trace::event::Place;

use super::redact;
use crate::world::{Class, Method, World};

/// Prints as in a stack trace, so that IDEs link it.
pub struct Frame {
    pub method: Rc<Method>,
    line: Option<u32>,
}

impl Frame {
    pub fn at(world: &mut World, place: Place) -> Option<Frame> {
        let method = world.method(place.method).ok()?;
        let line = world.body(&method).ok().and_then(|body| body.line(place.pc));
        Some(Frame { method, line })
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.method.class.source_file, self.line) {
            _ if self.method.has(access::NATIVE) => write!(formatter, "{}(Native Method)", self.method),
            (Some(file), Some(line)) => write!(formatter, "{}({file}:{line})", self.method),
            (Some(file), None) => write!(formatter, "{}({file})", self.method),
            (None, _) => write!(formatter, "{}(Unknown Source)", self.method),
        }
    }
}

pub fn simple(class: &Class) -> String {
    simple_name(&class.name)
}

/// Of an internal name, or of an array's descriptor.
pub fn simple_name(name: &str) -> String {
    if let Some(component) = name.strip_prefix('[') {
        return match Type::of(component) {
            Some(Type::Reference) => {
                simple_name(component.strip_prefix('L').unwrap_or(component).trim_end_matches(';'))
            }
            primitive => primitive.map_or("?", |primitive| primitive.names().1).to_owned(),
        } + "[]";
    }
    let name = name.split('.').next().unwrap_or(name);
    let name = name.rsplit('/').next().unwrap_or(name);
    let inner = name.rsplit('$').next().filter(|inner| inner.starts_with(char::is_alphabetic) && !name.contains("$$"));
    inner.unwrap_or(name).to_owned()
}

/// The locals of one method.
pub struct Locals {
    variables: Vec<Variable>,
    has_receiver: bool,
}

impl Locals {
    pub fn of(world: &mut World, method: &Method) -> Locals {
        let file = (!method.class.is_hidden()).then(|| world.class_file(&method.class).ok()).flatten();
        let variables = file.and_then(|file| Some(file.code(&method.name, &method.descriptor)?.variables()));
        Locals { variables: variables.unwrap_or_default(), has_receiver: !method.has(access::STATIC) }
    }

    pub fn variable(&self, slot: usize, pc: u16) -> Option<&Variable> {
        self.variables.iter().find(|it| usize::from(it.slot) == slot && it.offsets.contains(&pc.into()))
    }

    pub fn name(&self, slot: usize, pc: u16) -> String {
        match self.variable(slot, pc) {
            Some(variable) => variable.name.clone(),
            None if slot == 0 && self.has_receiver => "this".to_owned(),
            None => format!("local{slot}"),
        }
    }
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    let digits = redact::count(number).to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let bound = if redact::is_coarse(number) { "≤" } else { "" };
    bound.to_owned() + &groups.collect::<Vec<_>>().join(",")
}

/// In the largest unit of which there are at least two.
pub fn duration(seconds: f64) -> String {
    let units = [(31_557_600.0, "years"), (86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes"), (1.0, "seconds")];
    match units.into_iter().find(|&(length, _)| seconds >= 2.0 * length) {
        Some((length, unit)) => format!("{} {unit}", count((seconds / length).round() as u64)),
        None => "a second".to_owned(),
    }
}

/// `a, b or c`.
pub fn listed(items: &[String], conjunction: &str) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortens_class_names() {
        let names = ["java/util/HashMap$Node", "a/B$1", "[[I", "[Ljava/lang/String;", "a/B$$Lambda.0x1", "Ring$"];
        assert_eq!(names.map(simple_name), ["Node", "B$1", "int[][]", "String[]", "B$$Lambda", "Ring$"]);
    }

    #[test]
    fn rounds_times() {
        assert_eq!([0.2, 119.0, 10_000.0, 1e12].map(duration), ["a second", "119 seconds", "3 hours", "31,688 years"]);
    }

    #[test]
    fn groups_digits() {
        assert_eq!([0, 999, 1_000, 12_345_678].map(count), ["0", "999", "1,000", "12,345,678"]);
    }
}
