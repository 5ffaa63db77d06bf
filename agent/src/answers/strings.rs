//! Answers about string literals. None of them interns a string: the program could tell, since the first string that is
//! interned is the one that all equal ones stand for.

use hangproof_trace::fact::{ClassId, Datum};
use rustc_hash::FxHashMap;

use super::Answerer;
use crate::jvm::{Global, Kind, Object, Result};

/// The resolved literals of the check's first `classes` classes, by their text.
#[derive(Default)]
pub(super) struct Literals {
    by_text: FxHashMap<String, Global>,
    classes: u32,
}

impl Answerer<'_> {
    pub(super) fn literal(&mut self, class: ClassId, index: u16) -> Result<Datum> {
        let class = self.registry.class(class)?;
        if !class.signature.starts_with('L') {
            return Err("an array or primitive class has no literals".into());
        }
        let Some(constants) = self.pools()?.constants(&class.mirror)? else { return Ok(Datum::Null) };
        let Some(position) = (0..).zip(&constants.entries).find_map(|(at, &it)| (it == index).then_some(at)) else {
            return Ok(Datum::Null);
        };
        let element = self.env.elements(&constants.objects, Kind::Reference, position..position + 1)?.pop();
        match element.and_then(|element| element.object()) {
            Some(string) => self.pin(&string),
            None => Ok(Datum::Null),
        }
    }

    pub(super) fn find_literal(&mut self, units: &[u16]) -> Result<Datum> {
        while let Ok(class) = self.registry.class(ClassId(self.literals.classes)) {
            self.literals.classes += 1;
            if class.signature.starts_with('L') && !class.signature.contains('.') {
                self.collect_literals(&class.mirror)?;
            }
        }
        // That character also stands for half of a surrogate pair.
        let text = String::from_utf16(units).ok().filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
        match text.and_then(|text| self.env.local(self.literals.by_text.get(&text)?)) {
            Some(string) => self.pin(&string),
            None => Ok(Datum::Null),
        }
    }

    fn collect_literals(&mut self, class: &Object) -> Result<()> {
        const STRING_TAG: u8 = 8;
        let (env, pools) = (self.env, self.pools()?);
        let (Some(constants), tags) = (pools.constants(class)?, pools.tags(class)?) else { return Ok(()) };
        for (position, &entry) in (0..).zip(&constants.entries) {
            if tags.get(usize::from(entry)) == Some(&STRING_TAG)
                && let Some(element) = env.elements(&constants.objects, Kind::Reference, position..position + 1)?.pop()
                && let Some(string) = element.object()
            {
                self.literals.by_text.insert(env.string_value(&string), env.global(&string)?);
            }
        }
        Ok(())
    }

    pub(super) fn new_string(&mut self, units: &[u16]) -> Result<Datum> {
        let string = self.env.new_string_of_units(units)?;
        self.pin(&string)
    }

    fn pin(&mut self, string: &Object) -> Result<Datum> {
        self.pinned.push(self.env.global(string)?);
        self.registry.object_id(string).map(Datum::Object)
    }
}
