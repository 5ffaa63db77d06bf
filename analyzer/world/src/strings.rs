//! Literals and other interned strings.
//!
//! A check must not intern a string, so it knows the identity only of one that the program has put in the table. For any
//! other it uses a stand-in: a new string with the same text, which the machine may not tell from an equal one.

use hangproof_trace::event::Place;
use hangproof_trace::fact::{ClassId, Datum, ObjectId};
use hangproof_trace::question::Question;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::World;
use crate::link::wrong_answer;
use crate::{Refusal, ask, refuse};

#[derive(Default)]
pub(super) struct Strings {
    /// Those that a class holds in the table.
    literals: FxHashMap<Vec<u16>, ObjectId>,
    stand_ins: FxHashSet<ObjectId>,
    /// The pool entries that the JVM had not resolved at this hold.
    unresolved: Vec<(ClassId, u16)>,
    /// What `intern` gives for a string at this hold. Every run must get the same.
    interned: FxHashMap<ObjectId, ObjectId>,
}

impl World {
    #[inline]
    pub fn is_stand_in(&self, id: ObjectId) -> bool {
        !self.strings.stand_ins.is_empty() && self.strings.stand_ins.contains(&id)
    }

    pub(super) fn literal(&mut self, class: ClassId, index: u16, units: Vec<u16>) -> Result<ObjectId, Refusal> {
        if let Some(&known) = self.strings.literals.get(&units) {
            return Ok(known);
        }
        let question = Question::Literal { class, index };
        let question = if self.link.lacks(&question) { Question::Intern(units.clone()) } else { question };
        if let Ok(Datum::Object(id)) = ask!(self, question, Value) {
            self.strings.literals.insert(units, id);
            return Ok(id);
        }
        self.strings.unresolved.push((class, index));
        self.interned_text(units)
    }

    /// The interned string with this text, such as a class's name.
    pub fn interned_text(&mut self, units: Vec<u16>) -> Result<ObjectId, Refusal> {
        let question = Question::FindLiteral(units.clone());
        let question = if self.link.lacks(&question) { Question::Intern(units.clone()) } else { question };
        match self.constant(question) {
            Ok(Datum::Object(id)) => Ok(id),
            _ => self.stand_in(units),
        }
    }

    /// What the call of `String.intern` at this place gives. `None` if watching the real thread there may tell more,
    /// and it `can_watch`.
    pub fn intern(
        &mut self,
        string: ObjectId,
        units: Vec<u16>,
        place: Place,
        can_watch: bool,
    ) -> Result<Option<ObjectId>, Refusal> {
        if let Some(&known) = self.strings.interned.get(&string) {
            return Ok(Some(known));
        }
        let is_old_trace = self.link.lacks(&Question::FindLiteral(units.clone()))
            && !self.link.lacks(&Question::Intern(units.clone()));
        let interned = match self.strings.literals.get(&units) {
            Some(&literal) => literal,
            None => self.interned_text(units)?,
        };
        let interned = match self.is_stand_in(interned) && interned != string {
            // A string that `intern` has returned stays in the table for as long as it lives.
            true if self.returned_values(place).contains(&Datum::Object(string)) => string,
            true if can_watch => return Ok(None),
            false if is_old_trace && interned != string => {
                refuse!("it interns a string, and the check that saved the trace may have interned an equal one first")
            }
            _ => interned,
        };
        self.strings.interned.insert(string, interned);
        Ok(Some(interned))
    }

    fn stand_in(&mut self, units: Vec<u16>) -> Result<ObjectId, Refusal> {
        let Datum::Object(id) = self.constant(Question::NewString(units))? else { return Err(wrong_answer()) };
        self.strings.stand_ins.insert(id);
        Ok(id)
    }

    /// The thread has moved on, and may have resolved more.
    pub(super) fn forget_stand_ins(&mut self) {
        self.strings.interned.clear();
        for (class, index) in std::mem::take(&mut self.strings.unresolved) {
            let Ok(class) = self.classes.class(class) else { continue };
            class.linked.borrow_mut().get_mut(usize::from(index)).map(Option::take);
        }
    }
}
