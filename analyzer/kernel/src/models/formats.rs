//! Format strings that cannot throw, whatever the values of their arguments.

use crate::machine::{Access, Stop, Value};
use hangproof_world::refuse;

const INTEGERS: &[&str] = &["java/lang/Byte", "java/lang/Short", "java/lang/Integer", "java/lang/Long"];
const FLOATS: &[&str] = &["java/lang/Float", "java/lang/Double"];

pub fn require_fitting(machine: &mut Access, pattern: Value, values: Value) -> Result<(), Stop> {
    let pattern = machine.require_object(pattern)?;
    let Some(wanted) = machine.string_units(pattern)?.and_then(|units| arguments(&String::from_utf16_lossy(&units)))
    else {
        refuse!("it prints with a format that may throw");
    };
    let values = machine.object(values)?.map_or(Ok(Vec::new()), |values| machine.elements(values))?;
    if values.len() < wanted.len() {
        refuse!("it prints with a format that lacks an argument");
    }
    for (value, classes) in values.into_iter().zip(wanted).filter(|(_, classes)| !classes.is_empty()) {
        let Some(object) = machine.object(value)? else { continue };
        let class = machine.class(object)?;
        if !classes.iter().any(|name| class.is(name)) {
            refuse!("it prints a {} with a format that may not take it", class.java_name());
        }
    }
    Ok(())
}

/// The classes that each argument may have, or none for any. Only the plainest specifiers are known.
fn arguments(pattern: &str) -> Option<Vec<&'static [&'static str]>> {
    let (mut wanted, mut rest) = (Vec::new(), pattern);
    while let Some((_, specifier)) = rest.split_once('%') {
        let (options, after) =
            specifier.split_at(specifier.find(|letter: char| letter.is_alphabetic() || letter == '%')?);
        let conversion = after.chars().next()?;
        rest = &after[conversion.len_utf8()..];
        let (flags, classes): (&str, &[&str]) = match conversion {
            '%' | 'n' if options.is_empty() => continue,
            's' | 'S' | 'b' | 'B' => ("-", &[]),
            'c' => ("-", &["java/lang/Character"]),
            'd' => ("-0,", INTEGERS),
            'x' | 'X' | 'o' => ("-0", INTEGERS),
            'f' => ("-0,", FLOATS),
            'e' | 'g' => ("-0", FLOATS),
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
        wanted.push(classes);
    }
    Some(wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_plain_specifiers() {
        assert_eq!(arguments("%s is %,d%% of %-8.2f, %05x%n"), Some(vec![&[][..], INTEGERS, FLOATS, INTEGERS]));
    }

    #[test]
    fn refuses_what_may_throw() {
        for pattern in ["%", "%q", "%-d", "%0d", "%.2d", "%05s", "%,x", "%2$s", "%<s", "%tY", "%5n", "%-05d", "%.s"] {
            assert_eq!(arguments(pattern), None, "{pattern}");
        }
    }
}
