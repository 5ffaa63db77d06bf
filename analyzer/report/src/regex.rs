//! The pattern and the input of a match that backtracks, and the part of the pattern that is to blame.

use hangproof_bytecode::Type;
use hangproof_kernel::machine::{Heap, Ref};
use hangproof_trace::fact::ObjectId;
use hangproof_world::World;

use crate::describe::Viewer;

const PATTERN_LETTERS: u32 = 200;

pub fn lines(world: &mut World, matcher: ObjectId) -> Option<[(&'static str, String); 2]> {
    let mut viewer = Viewer { world, heap: &Heap::default() };
    let source =
        ["parentPattern", "pattern"].into_iter().try_fold(Ref::Real(matcher), |at, it| viewer.follow(at, it))?;
    let (pattern, input) = (viewer.letters(source, PATTERN_LETTERS)?, viewer.field(Ref::Real(matcher), "text")?);
    let why = match ambiguous_group(&pattern) {
        Some(group) => format!("the pattern {pattern} backtracks: {group} can split the same text in many ways"),
        None => format!("the pattern {pattern} has been on one input throughout"),
    };
    Some([("why", why), ("input", viewer.with_length(Type::Reference, input))])
}

/// The first group that is repeated, and has a repetition or a choice inside it.
fn ambiguous_group(pattern: &str) -> Option<&str> {
    // For each open group, where it starts and whether it can match in several ways.
    let (mut open, mut is_in_class, mut letters) = (Vec::new(), false, pattern.char_indices());
    while let Some((at, letter)) = letters.next() {
        let rest = &pattern[at + letter.len_utf8()..];
        match letter {
            '\\' => drop(letters.next()),
            '[' | ']' => is_in_class = letter == '[',
            _ if is_in_class => {}
            '(' => open.push((at, false)),
            // A possessive repetition gives nothing back.
            '*' | '+' if rest.starts_with('+') => drop(letters.next()),
            '*' | '+' | '{' | '|' => open.iter_mut().for_each(|group| group.1 = true),
            ')' => {
                let (start, is_ambiguous) = open.pop()?;
                let group = &pattern[start..=at];
                if is_ambiguous && rest.starts_with(['*', '+', '{']) && !group.starts_with("(?>") {
                    return Some(group);
                }
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::ambiguous_group;

    #[test]
    fn blames_a_repetition_or_a_choice_inside_a_repetition() {
        assert_eq!(ambiguous_group("^(.*?,){20}P.*"), Some("(.*?,)"));
        assert_eq!(ambiguous_group(r"(é)x(\w+\s?)*$"), Some(r"(\w+\s?)"));
        assert_eq!(ambiguous_group("(?:a|aa)+b"), Some("(?:a|aa)"));
    }

    #[test]
    fn blames_nothing_that_has_only_one_way_to_match() {
        for pattern in ["(ab)*c", r"(a\+)*", "([+*])+", "(a++b)*", "(?>a+)*", "(a+)b", "a)("] {
            assert_eq!(ambiguous_group(pattern), None, "{pattern}");
        }
    }
}
