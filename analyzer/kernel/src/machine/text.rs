//! Strings and builders of which only a part is known: how they begin, or something that they contain.

use std::rc::Rc;

use hangproof_world::{Refusal, World};
use rustc_hash::FxHashMap;

use super::{Condition, Container, Heap, Ref, TextId, Value};

/// No more than this is kept of any text.
pub const TEXT_LIMIT: usize = 512;
/// How far a real text is searched for what it is said to contain.
pub const SEARCH_LIMIT: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub units: Vec<u16>,
    pub extent: Extent,
}

/// What the known units are of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Whole,
    Start,
    Part,
}

#[derive(Default)]
pub struct Texts {
    all: Vec<Rc<Text>>,
    ids: FxHashMap<Rc<Text>, TextId>,
}

impl Texts {
    pub fn id(&mut self, text: Text) -> TextId {
        let text = Rc::new(text.shortened());
        *self.ids.entry(text.clone()).or_insert_with(|| {
            self.all.push(text);
            TextId(self.all.len() as u32 - 1)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get(&self, id: TextId) -> Rc<Text> {
        self.all[id.0 as usize].clone()
    }
}

impl Text {
    pub const UNKNOWN: Text = Text { units: Vec::new(), extent: Extent::Start };

    pub fn new(extent: Extent, units: &[u16]) -> Text {
        Text { units: units.to_vec(), extent }
    }

    fn shortened(self) -> Text {
        match self.extent {
            Extent::Part if self.units.is_empty() => Text::UNKNOWN,
            _ if self.units.len() <= TEXT_LIMIT => self,
            Extent::Part => Text::new(Extent::Part, &self.units[..TEXT_LIMIT]),
            _ => Text::new(Extent::Start, &self.units[..TEXT_LIMIT]),
        }
    }

    /// The units that are known to stand at their index.
    pub fn start(&self) -> &[u16] {
        if self.extent == Extent::Part { &[] } else { &self.units }
    }

    /// Where the needle first stands among the known units, from this index on.
    pub fn find(&self, needle: &[u16], from: usize) -> Option<usize> {
        (from..=self.units.len()).find(|&index| self.units[index..].starts_with(needle))
    }

    /// Whether every text that the other stands for is one of this.
    pub fn covers(&self, other: &Text) -> bool {
        match self.extent {
            Extent::Whole => self == other,
            Extent::Start => other.start().starts_with(&self.units),
            Extent::Part => other.find(&self.units, 0).is_some(),
        }
    }

    /// A text that covers both.
    pub fn join(&self, other: &Text) -> Text {
        if let Some(wider) = [(self, other), (other, self)].into_iter().find(|(wide, narrow)| wide.covers(narrow)) {
            return wider.0.clone();
        }
        let shared = self.start().iter().zip(other.start()).take_while(|(one, other)| one == other).count();
        Text::new(Extent::Start, &self.start()[..shared])
    }

    pub fn followed_by(&self, next: &Text) -> Text {
        match (self.extent, next.extent) {
            (Extent::Part, _) => self.clone(),
            (_, Extent::Part) => next.clone(),
            (Extent::Whole, extent) => Text { units: [&self.units[..], &next.units].concat(), extent },
            _ if self.units.is_empty() => Text::new(Extent::Part, &next.units),
            _ => self.clone(),
        }
    }

    /// None unless the text is known to be this long.
    pub fn after(&self, index: usize) -> Option<Text> {
        let rest = self.start().get(index..)?;
        Some(if self.extent == Extent::Part { self.clone() } else { Text::new(self.extent, rest) })
    }

    /// With the first match replaced, or all of them. The target is not empty.
    pub fn replaced(&self, target: &[u16], replacement: &[u16], is_once: bool) -> Text {
        if self.extent == Extent::Part {
            // Either a match was replaced, or the text is as it was.
            let keeps = Text::new(Extent::Whole, replacement).find(&self.units, 0).is_some();
            return if keeps { self.clone() } else { Text::UNKNOWN };
        }
        let (mut units, mut rest) = (Vec::new(), &self.units[..]);
        while let [first, others @ ..] = rest {
            if let Some(after) = rest.strip_prefix(target) {
                units.extend(replacement);
                rest = after;
                if is_once {
                    units.extend(rest);
                    break;
                }
            } else if self.extent == Extent::Start && target.starts_with(rest) {
                break;
            } else {
                units.push(*first);
                rest = others;
            }
        }
        Text { units, extent: self.extent }
    }

    /// Up to `most` units of a string or of a well-formed builder, with no regard to other threads.
    pub fn read(world: &mut World, heap: &Heap, object: Ref, most: usize) -> Result<Option<Text>, Refusal> {
        let class = heap.class_of(world, object).and_then(|class| world.classes.class(class))?;
        let is_builder = class.extends("java/lang/AbstractStringBuilder");
        let is_text = match is_builder {
            true => matches!(Container::condition(world, heap, object)?, Condition::WellFormed(_)),
            false => class.is("java/lang/String"),
        };
        if !is_text {
            return Ok(None);
        }
        let mut field = |name| class.slot(name).map(|field| heap.cell(world, object, field.slot)).transpose();
        // JDK 8 has no `coder`, and keeps each unit in one element.
        let (value, coder, count) = (field("value")?, field("coder")?.unwrap_or(Value::Bits(0)), field("count")?);
        let (Some(Value::Object(array)), Value::Bits(coder @ 0..=1)) = (value, coder) else {
            return Ok(Some(Text::UNKNOWN));
        };
        let length = count.map_or(heap.length_of(world, array)?.bits().map(|it| it >> coder), Value::bits);
        let is_blurred = matches!(array, Ref::Real(id) if heap.blurred.contains(&id));
        let (Some(length), false) = (length, is_blurred) else { return Ok(Some(Text::UNKNOWN)) };
        let (mask, mut units) = (if class.slot("coder").is_some() { 0xff } else { 0xffff }, Vec::new());
        for index in 0..length.min(most as i64) {
            let mut element = |index: i64| heap.cell(world, array, index as u32).map(|it| Some(it.bits()? & mask));
            let unit = match coder {
                0 => element(index)?.map(|unit| unit as u16),
                _ => element(2 * index)?
                    .zip(element(2 * index + 1)?)
                    .map(|(first, second)| u16::from_ne_bytes([first as u8, second as u8])),
            };
            let Some(unit) = unit else { break };
            units.push(unit);
        }
        let extent = if units.len() as i64 == length { Extent::Whole } else { Extent::Start };
        Ok(Some(Text { units, extent }))
    }

    /// Whether it covers this string or builder.
    pub fn covers_object(&self, world: &mut World, heap: &Heap, object: Ref) -> Result<bool, Refusal> {
        let limits: &[usize] = if self.extent == Extent::Part { &[TEXT_LIMIT, SEARCH_LIMIT] } else { &[TEXT_LIMIT] };
        for &most in limits {
            if Text::read(world, heap, object, most)?.is_some_and(|text| self.covers(&text)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(random: &mut fastrand::Rng, lengths: std::ops::Range<usize>) -> String {
        (0..random.usize(lengths)).map(|_| random.char('a'..='c')).collect()
    }

    fn whole(text: &str) -> Text {
        Text::new(Extent::Whole, &text.encode_utf16().collect::<Vec<_>>())
    }

    /// Something that is true of the text.
    fn glimpse(random: &mut fastrand::Rng, text: &str) -> Text {
        let (units, end) = (whole(text).units, random.usize(..=text.len()));
        match random.u8(..3) {
            0 => whole(text),
            1 => Text::new(Extent::Start, &units[..end]),
            _ => Text::new(Extent::Part, &units[random.usize(..=end)..end]).shortened(),
        }
    }

    #[test]
    fn each_operation_covers_what_it_gives_on_a_real_text() {
        let random = &mut fastrand::Rng::with_seed(14);
        for _ in 0..20_000 {
            let (text, other) = (word(random, 0..9), word(random, 0..5));
            let (target, replacement) = (word(random, 1..4), word(random, 0..4));
            let (known, next) = (glimpse(random, &text), glimpse(random, &other));
            let replaced = |is_once| known.replaced(&whole(&target).units, &whole(&replacement).units, is_once);
            let results = [
                (known.followed_by(&next), format!("{text}{other}")),
                (known.join(&next), text.clone()),
                (known.join(&next), other.clone()),
                (replaced(false), text.replace(&target, &replacement)),
                (replaced(true), text.replacen(&target, &replacement, 1)),
            ];
            let index = random.usize(..4);
            let rest = known.after(index).map(|rest| (rest, text[index..].to_owned()));
            for (result, real) in results.into_iter().chain(rest) {
                assert!(result.covers(&whole(&real)), "{result:?} for {real}, from {known:?} of {text}");
            }
        }
    }
}
