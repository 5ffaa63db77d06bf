//! What a model sees of values that are known only in outline: drawn numbers, summaries and parts of texts.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Comparison;

use crate::machine::{
    Access, Assumption, Collection, Condition, Element, Hint, Ref, Sharing, Stop, Summary, TEXT_LIMIT, Text, TextId,
    Value,
};

impl Access<'_, '_> {
    offer! {
        fn draw(kind: Kind) -> Value;
        fn draw_within(kind: Kind, ends: &[i64]) -> Value;
        fn float_range(value: Value) -> Option<[i64; 2]>;
        fn suppose(kind: Kind, how: Comparison, left: Value, right: Value) -> Result<(), Stop>;
        fn choose(count: usize) -> Result<usize, Stop>;
        fn summary_counts(collection: &Collection) -> Result<[Value; 2], Stop>;
        fn set_summary_counts(collection: &Collection, counts: [Value; 2]) -> Result<(), Stop>;
        fn publish_in(collection: &Collection, value: Value) -> Result<(), Stop>;
        fn make_strings_plain(values: &mut [Value]) -> Result<(), Stop>;
    }

    pub fn summary(&mut self, collection: Value) -> Result<Option<(Collection, Summary)>, Stop> {
        let Some(summary) = collection.real().and_then(|id| self.0.rules.summaries.of(id)) else { return Ok(None) };
        Ok(Some((Collection::new(&mut self.0.context.world, summary.collection)?, summary.clone())))
    }

    /// A value that stands for every element of this kind.
    pub fn representative(&mut self, element: Element) -> Result<Value, Stop> {
        Ok(match element {
            Element::Null => Value::Null,
            Element::Object(id) => id.into(),
            Element::Anything => Value::Any,
            Element::Instance(class) => match self.classes().class(class)? {
                class if class.is("java/lang/String") => Value::Text(self.text_id(Text::UNKNOWN)),
                class => self.0.anonymous_of(&class, &[])?.into(),
            },
        })
    }

    pub fn hint(&mut self, hint: Hint) {
        if !self.0.notes.hints.contains(&hint) {
            self.0.notes.hints.push(hint);
        }
    }

    pub fn is_well_formed(&mut self, collection: Ref) -> Result<bool, Stop> {
        Ok(matches!(self.condition(collection)?, Condition::WellFormed(_)))
    }

    /// None unless the value is sure to be a string.
    pub fn text_of(&mut self, value: Value) -> Result<Option<Text>, Stop> {
        if !matches!(self.0.rules.sharing, Sharing::Nothing) {
            self.assume(Assumption::Constants);
        }
        match value {
            Value::Text(id) => {
                let text = self.0.context.texts.get(id);
                self.spend(text.units.len() as u64)?;
                Ok(Some(Text::clone(&text)))
            }
            Value::Object(string) if self.class(string)?.is("java/lang/String") => self.read_text(string),
            _ => Ok(None),
        }
    }

    /// Of a string, or of a builder that no other thread can reach.
    pub fn read_text(&mut self, object: Ref) -> Result<Option<Text>, Stop> {
        let text = Text::read(&mut self.0.context.world, &self.0.heap, object, TEXT_LIMIT)?;
        self.spend(text.as_ref().map_or(0, |text| text.units.len() as u64))?;
        Ok(text)
    }

    pub fn text_id(&mut self, text: Text) -> TextId {
        self.0.context.texts.id(text)
    }

    pub fn note_needle(&mut self, needle: Vec<u16>) {
        self.0.notes.needle = Some(needle);
    }
}
