//! A loop that works on a text for as long as that holds some word, and never gets rid of the first one.

use hangproof_bytecode::Instruction;
use hangproof_bytecode::pool::Constant;

use super::series::LEAST_SIGHTINGS;
use super::subject::Subject;

const TEXTS: [&str; 3] = ["java/lang/String", "java/lang/StringBuilder", "java/lang/StringBuffer"];

pub struct KeptMatch {
    /// The call that looks for the word.
    pub search: u32,
    pub position: usize,
}

/// Set if the loop's one exit looks for a literal, and each glance has found that at the same place.
pub fn kept_match(subject: &Subject) -> Option<KeptMatch> {
    let exits = &subject.exits;
    let &[test] = &exits.tests[..] else { return None };
    let search = exits.producer(test, 0)?;
    let call = exits.call(search).filter(|call| TEXTS.contains(&call.class))?;
    // An `indexOf` that is given a start has more operands.
    let is_search = matches!(call.name, "contains" | "indexOf") && exits.producers(search).count() == 2;
    let word: Vec<u16> = match exits.instruction(exits.producer(search, 1).filter(|_| is_search)?) {
        Instruction::Number(_, letter) => vec![letter as u16],
        Instruction::Constant(index, _) => {
            if let Constant::String(units) = exits.pool.constant(index).ok()? {
                units
            } else {
                return None;
            }
        }
        _ => return None,
    };
    let text = exits.instruction(exits.producer(search, 0)?);
    let input = subject.inputs.iter().find(|input| exits.instruction(input.read) == text)?;
    let find = |start: &[u16]| start.windows(word.len().max(1)).position(|window| window == word);
    let found: Vec<Option<usize>> = input.values.iter().flatten().map(|(_, near)| find(&near.start)).collect();
    let position = (*found.first()?)?;
    (found.len() >= LEAST_SIGHTINGS && found.iter().all(|&it| it == Some(position)))
        .then_some(KeptMatch { search, position })
}
