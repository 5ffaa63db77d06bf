//! Format strings that cannot throw, whatever the values of their arguments.
//!
//! This rests on `java.util.Formatter`: for the specifiers that are known here, it calls no method of an argument but
//! `toString` under `%s`, or `formatTo` if there is one.

use hangproof_world::refuse;

use super::is_immutable;
use crate::machine::{Access, Ref, Stop, Value};

const INTEGERS: &[&str] = &["java/lang/Byte", "java/lang/Short", "java/lang/Integer", "java/lang/Long"];
const FLOATS: &[&str] = &["java/lang/Float", "java/lang/Double"];
/// Before it, grouping divides by zero in a locale that has no groups (JDK-8196399).
const FIRST_JDK_THAT_ALWAYS_GROUPS: u32 = 11;

/// What a specifier takes without throwing, besides null.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Takes {
    Anything,
    /// Any object. Its text may be null only if that is not padded, cut or put in upper case.
    Text {
        may_be_null: bool,
    },
    OneOf(&'static [&'static str]),
}

/// Runs what formatting calls on the values, and refuses a format that may throw for them.
pub fn run_arguments(machine: &mut Access, pattern: Value, values: Value) -> Result<(), Stop> {
    let pattern = machine.require_object(pattern)?;
    let may_group = machine.java_version() >= FIRST_JDK_THAT_ALWAYS_GROUPS;
    let Some(wanted) = machine.text(pattern)?.and_then(|pattern| arguments(&pattern, may_group)) else {
        refuse!("it prints with a format that may throw");
    };
    let values = machine.object(values)?.map_or(Ok(Vec::new()), |values| machine.elements(values))?;
    if values.len() < wanted.len() {
        refuse!("it prints with a format that lacks an argument");
    }
    for (value, takes) in values.into_iter().zip(wanted).filter(|&(_, takes)| takes != Takes::Anything) {
        let Some(object) = machine.object(value)? else { continue };
        let class = machine.class(object)?;
        let fits = match takes {
            Takes::OneOf(classes) => classes.iter().any(|name| class.is(name)),
            _ if is_immutable(&class) => true,
            _ if machine.classes().all_interfaces(&class)?.iter().any(|it| it.is("java/util/Formattable")) => false,
            _ => text_of(machine, object)?.object().is_some() || takes == Takes::Text { may_be_null: true },
        };
        if !fits {
            refuse!("it prints a {} with a format that may not take it", class.java_name());
        }
    }
    Ok(())
}

/// Whether it is a known format that takes a number.
pub fn has_number(machine: &mut Access, pattern: Value) -> Result<bool, Stop> {
    let Some(pattern) = pattern.object() else { return Ok(false) };
    let wanted = machine.text(pattern)?.and_then(|pattern| arguments(&pattern, true)).unwrap_or_default();
    Ok(wanted.iter().any(|takes| matches!(takes, Takes::OneOf(INTEGERS | FLOATS))))
}

pub fn text_of(machine: &mut Access, object: Ref) -> Result<Value, Stop> {
    machine.call_pure(object, "toString", "()Ljava/lang/String;")
}

/// What each argument may be. Only the plainest specifiers are known.
fn arguments(pattern: &str, may_group: bool) -> Option<Vec<Takes>> {
    let (mut wanted, mut rest) = (Vec::new(), pattern);
    while let Some((_, specifier)) = rest.split_once('%') {
        let (options, after) =
            specifier.split_at(specifier.find(|letter: char| letter.is_alphabetic() || letter == '%')?);
        let conversion = after.chars().next()?;
        rest = &after[conversion.len_utf8()..];
        let decimal_flags = if may_group { "-0," } else { "-0" };
        let (flags, takes) = match conversion {
            '%' | 'n' if options.is_empty() => continue,
            's' | 'S' => ("-", Takes::Text { may_be_null: conversion == 's' && options.is_empty() }),
            'b' | 'B' => ("-", Takes::Anything),
            'c' => ("-", Takes::OneOf(&["java/lang/Character"])),
            'd' => (decimal_flags, Takes::OneOf(INTEGERS)),
            'x' | 'X' | 'o' => ("-0", Takes::OneOf(INTEGERS)),
            'f' => (decimal_flags, Takes::OneOf(FLOATS)),
            'e' | 'g' => ("-0", Takes::OneOf(FLOATS)),
            _ => return None,
        };
        let (padding, precision) = options.split_once('.').map_or((options, None), |(padding, it)| (padding, Some(it)));
        let width = padding.strip_prefix(|flag| flags.contains(flag)).unwrap_or(padding);
        let is_number = |digits: &str| (1..=3).contains(&digits.len()) && digits.bytes().all(|it| it.is_ascii_digit());
        let has_width = is_number(width) && !width.starts_with('0');
        let is_padded_well = has_width || padding.is_empty() || (padding == "," && width.is_empty());
        if !is_padded_well || precision.is_some_and(|digits| !is_number(digits) || !"sSfeg".contains(conversion)) {
            return None;
        }
        wanted.push(takes);
    }
    Some(wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_plain_specifiers() {
        let [integers, floats] = [INTEGERS, FLOATS].map(Takes::OneOf);
        let wanted = vec![Takes::Text { may_be_null: true }, integers, floats, integers];
        assert_eq!(arguments("%s is %,d%% of %-8.2f, %05x%n", true), Some(wanted));
    }

    #[test]
    fn only_a_bare_specifier_takes_a_null_text() {
        for pattern in ["%S", "%5s", "%-5s", "%.2s"] {
            assert_eq!(arguments(pattern, true), Some(vec![Takes::Text { may_be_null: false }]), "{pattern}");
        }
    }

    #[test]
    fn refuses_what_may_throw() {
        for pattern in ["%", "%q", "%-d", "%0d", "%.2d", "%05s", "%,x", "%2$s", "%<s", "%tY", "%5n", "%-05d", "%.s"] {
            assert_eq!(arguments(pattern, true), None, "{pattern}");
        }
        assert_eq!(arguments("%,d", false), None);
    }
}
