//! Values as a programmer would write them. No code of the application's is run for it.

pub mod rhino;

use std::rc::Rc;

use hangproof_bytecode::Type;
pub use hangproof_words::{literal, number};

use super::{names, redact};
use hangproof_kernel::machine::is_immutable;
use hangproof_kernel::machine::{Heap, Ref, Value};
use hangproof_world::{Class, World};

const SHOWN_LETTERS: u32 = 40;
const SHOWN_FIELDS: usize = 3;

/// Looks at objects without a trace in any run's notes.
pub struct Viewer<'a> {
    pub world: &'a mut World,
    pub heap: &'a Heap,
}

impl Viewer<'_> {
    pub fn class(&mut self, object: Ref) -> Option<Rc<Class>> {
        self.heap.class_of(self.world, object).and_then(|class| self.world.classes.class(class)).ok()
    }

    pub fn field(&mut self, object: Ref, name: &str) -> Option<Value> {
        let slot = self.class(object)?.slot(name)?.slot;
        self.heap.cell(self.world, object, slot).ok()
    }

    pub fn follow(&mut self, object: Ref, name: &str) -> Option<Ref> {
        self.field(object, name)?.object()
    }

    pub fn length(&mut self, array: Ref) -> Option<u32> {
        Some(self.heap.length_of(self.world, array).ok()?.bits()? as u32)
    }

    pub fn element(&mut self, array: Ref, index: u32) -> Option<Value> {
        (index < self.length(array)?).then(|| self.heap.cell(self.world, array, index).ok())?
    }

    /// The start of a string, without quotes.
    pub fn string(&mut self, string: Ref) -> Option<String> {
        self.letters(string, SHOWN_LETTERS)
    }

    /// A string's array, its coder and the number of its units.
    fn storage(&mut self, string: Ref) -> Option<(Ref, Option<u32>, u32)> {
        let class = self.class(string).filter(|class| class.is("java/lang/String"))?;
        // On JDK 8 a string has no coder, and each element is a whole unit.
        let coder =
            if class.slot("coder").is_some() { Some(self.field(string, "coder")?.bits()? as u32) } else { None };
        let bytes = self.follow(string, "value")?;
        Some((bytes, coder, self.length(bytes)? / width(coder)))
    }

    pub fn letters(&mut self, string: Ref, limit: u32) -> Option<String> {
        let (bytes, coder, length) = self.storage(string)?;
        let (width, mut units) = (width(coder), Vec::new());
        for index in 0..length.min(limit) {
            let mut element = |offset| self.element(bytes, index * width + offset)?.bits();
            units.push(match (coder, width) {
                (None, _) => element(0)? as u16,
                (_, 1) => (element(0)? as u8).into(),
                _ => u16::from_ne_bytes([element(0)? as u8, element(1)? as u8]),
            });
        }
        let text = String::from_utf16_lossy(&units) + if length > limit { "..." } else { "" };
        Some(if text.is_empty() { text } else { redact::value(text) })
    }

    pub fn value(&mut self, declared: Type, value: Value) -> String {
        let described = self.plain(declared, value).or_else(|| self.object(value.object()?));
        described.unwrap_or_else(|| "?".to_owned())
    }

    /// The same, and for a string that is cut, how long it is.
    pub fn with_length(&mut self, declared: Type, value: Value) -> String {
        let length = value.object().and_then(|string| self.storage(string)).map(|(.., length)| length);
        let length = length.filter(|&length| length > SHOWN_LETTERS).map(|it| names::count(it.into()));
        self.value(declared, value) + &length.map(|length| format!(" ({length} characters)")).unwrap_or_default()
    }

    /// A value that reads as a literal: a number, null, a string, a box or an enum constant.
    pub fn plain(&mut self, declared: Type, value: Value) -> Option<String> {
        let object = match value {
            Value::Bits(bits) => return Some(number(declared, bits)),
            Value::Null => return Some("null".to_owned()),
            _ => value.object()?,
        };
        let class = self.class(object)?;
        if class.is("java/lang/String") {
            self.string(object).map(|text| format!("\"{text}\""))
        } else if is_immutable(&class) {
            Some(number(class.slot("value")?.declared, self.field(object, "value")?.bits()?))
        } else if class.extends("java/lang/Enum") {
            self.follow(object, "name").and_then(|name| self.string(name))
        } else {
            None
        }
    }

    fn object(&mut self, object: Ref) -> Option<String> {
        let class = self.class(object)?;
        let (name, contents) = (names::simple(&class), self.contents(object, &class)?);
        Some(if redact::is_on() && contents != name {
            format!("{name}({})", redact::value(contents))
        } else {
            contents
        })
    }

    fn contents(&mut self, object: Ref, class: &Class) -> Option<String> {
        let name = names::simple(class);
        if class.element.is_some() {
            return Some(name.replacen("[]", &format!("[{}]", self.length(object)?), 1));
        }
        if class.extends("java/lang/Throwable") {
            let message = self.follow(object, "detailMessage").and_then(|message| self.string(message));
            return Some(message.map_or_else(|| name.clone(), |message| format!("{name}(\"{message}\")")));
        }
        if let Some(properties) = rhino::object(self, object) {
            return Some(properties);
        }
        // The key says all about a map's entry.
        let is_entry = class.is_jdk() && class.slot("key").is_some();
        let mut fields = Vec::new();
        for field in class.slots.iter().filter(|field| !is_entry || field.name == "key") {
            let value = self.heap.cell(self.world, object, field.reference.slot).ok()?;
            if fields.len() < SHOWN_FIELDS && value != Value::Null {
                let text = self.plain(field.reference.declared, value).or_else(|| is_entry.then(|| self.key(value))?);
                fields.extend(text.map(|text| format!("{}={text}", field.name)));
            }
        }
        Some(if fields.is_empty() { name } else { format!("{name}({})", fields.join(", ")) })
    }

    /// A key of the user's own class, by its values alone, as in `Key["acme", 192]`.
    fn key(&mut self, key: Value) -> Option<String> {
        let (key, class) = (key.object()?, self.class(key.object()?)?);
        let values = class.slots.iter().filter_map(|field| {
            let value = self.heap.cell(self.world, key, field.reference.slot).ok()?;
            self.plain(field.reference.declared, value)
        });
        let values: Vec<String> = values.take(SHOWN_FIELDS).collect();
        (!values.is_empty()).then(|| format!("{}[{}]", names::simple(&class), values.join(", ")))
    }
}

/// How many elements of a string's array one unit takes.
fn width(coder: Option<u32>) -> u32 {
    1 + coder.unwrap_or(0) % 2
}
