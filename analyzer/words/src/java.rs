//! Names, numbers and operators, as a Java programmer writes them.

use hangproof_bytecode::Type;
use hangproof_bytecode::arithmetic::{Binary, to_double, to_float};

use crate::redact;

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

pub fn number(declared: Type, bits: i64) -> String {
    let real = |text: String| text.replace("inf", "Infinity");
    redact::value(match declared {
        // It is only ever shown of what steers the loop, where the verdict gives it away.
        Type::Boolean => return (bits != 0).to_string(),
        Type::Char => char::from_u32(bits as u32).map_or_else(|| bits.to_string(), |letter| format!("{letter:?}")),
        Type::Float => real(format!("{:?}", to_float(bits))),
        Type::Double => real(format!("{:?}", to_double(bits))),
        _ => bits.to_string(),
    })
}

/// A constant in the code. Steps and sentinels are no secret.
pub fn literal(declared: Type, bits: i64) -> String {
    if matches!((declared, bits), (Type::Int | Type::Long, -1..=1)) { bits.to_string() } else { number(declared, bits) }
}

pub fn symbol(operator: Binary) -> &'static str {
    match operator {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Remainder => "%",
        Binary::ShiftLeft => "<<",
        Binary::ShiftRight => ">>",
        Binary::ShiftRightUnsigned => ">>>",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::CompareLow | Binary::CompareHigh => "<=>",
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
}
