//! A `BufferedWriter` in front of the JDK's own streams. Where its buffer stands decides only when the bytes go out, so
//! the buffer is given up, and every call counts as a write to the device.
//!
//! An encoder that reports bad text would throw for it at some later call. So such a writer is followed only while all
//! that it is given, and all that it still holds, is known to be good. Its fields being [`Value::Grown`] says so.

use super::streams::{Chain, has_stock_encoder, link};
use super::{Call, DECLINED, DONE, Modelled, output};
use crate::machine::{Access, Extent, Ref, Stop, Value};

const WRITERS: [&str; 2] = ["java/io/OutputStreamWriter", "java/io/FileWriter"];
/// Each takes every unit below its limit, whatever comes before and after it.
const ENCODERS: [(&str, i64); 3] = [
    ("sun/nio/cs/UTF_8$Encoder", 0xd800),
    ("sun/nio/cs/ISO_8859_1$Encoder", 0x100),
    ("sun/nio/cs/US_ASCII$Encoder", 0x80),
];

struct Writer {
    buffered: Ref,
    chain: Chain,
    /// None if the encoder replaces what it cannot encode.
    unit_limit: Option<i64>,
}

pub fn write(machine: &mut Access, call: &Call) -> Modelled {
    // A trace of an earlier release may lack these objects.
    let Ok(Some(writer)) = Writer::of(machine, call.arguments[0]) else { return DECLINED };
    let is_good = match call.arguments[1..] {
        [] => true,
        [unit] if call.method.descriptor == "(I)V" => writer.takes(unit.bits().map(|unit| unit & 0xffff)),
        [text] => writer.takes_text(machine, text)?,
        [text, Value::Bits(start @ 0..), Value::Bits(count @ 0..)] => {
            let known = machine.text_of(text)?.map_or(0, |text| text.start().len() as i64);
            start + count <= known && writer.takes_text(machine, text)?
        }
        _ => false,
    };
    if !is_good || !writer.give_up_buffer(machine)? {
        return DECLINED;
    }
    writer.chain.write(machine)?;
    writer.chain.descriptor().map_or(Ok(()), |descriptor| output::write_to(machine, descriptor))?;
    DONE
}

impl Writer {
    fn of(machine: &mut Access, receiver: Value) -> Result<Option<Writer>, Stop> {
        let Value::Object(buffered @ Ref::Real(_)) = receiver else { return Ok(None) };
        if !machine.class(buffered)?.is("java/io/BufferedWriter") {
            return Ok(None);
        }
        let Value::Object(inner) = machine.read_named(buffered, "out")? else { return Ok(None) };
        let class = machine.class(inner)?;
        if !WRITERS.iter().any(|name| class.is(name)) || !has_stock_encoder(machine, inner)? {
            return Ok(None);
        }
        let coder = machine.follow(inner, "se")?;
        let is_open = match machine.class(coder)?.slot("closed") {
            Some(_) => machine.read_named(coder, "closed")? == false.into(),
            None => machine.read_named(coder, "isOpen")? == true.into(),
        };
        let stream = machine.read_named(coder, "out")?;
        let Some(chain) = Chain::of(machine, stream)? else { return Ok(None) };
        if !is_open || !chain.is_open(machine)? {
            return Ok(None);
        }
        let encoder = machine.follow(coder, "encoder")?;
        let Some(replaces) = replaces(machine, encoder)? else { return Ok(None) };
        if replaces {
            return Ok(Some(Writer { buffered, chain, unit_limit: None }));
        }
        let (class, has_leftover) = (machine.class(encoder)?, machine.read_named(coder, "haveLeftoverChar")?);
        let strict = ENCODERS.iter().find(|(name, _)| class.is(name) && has_leftover == false.into());
        Ok(strict.map(|&(_, limit)| Writer { buffered, chain, unit_limit: Some(limit) }))
    }

    fn takes(&self, unit: Option<i64>) -> bool {
        self.unit_limit.is_none_or(|limit| unit.is_some_and(|unit| unit < limit))
    }

    fn takes_text(&self, machine: &mut Access, string: Value) -> Result<bool, Stop> {
        let Some(text) = machine.text_of(string)? else { return Ok(false) };
        let is_good = text.units.iter().all(|&unit| self.takes(Some(unit.into())));
        Ok(is_good && (text.extent == Extent::Whole || self.unit_limit.is_none()))
    }

    /// False if it may hold bad text, or is not well-formed.
    fn give_up_buffer(&self, machine: &mut Access) -> Result<bool, Stop> {
        const FIELDS: [&str; 3] = ["cb", "nextChar", "nChars"];
        let [buffer, used, room] = FIELDS.map(|name| machine.peek_named(self.buffered, name));
        let (buffer, used, room) = match [buffer?, used?, room?] {
            [Value::Grown, Value::Grown, Value::Grown] => return Ok(true),
            [Value::Object(buffer), Value::Bits(used), Value::Bits(room)] => (buffer, used, room),
            _ => return Ok(false),
        };
        if machine.length(buffer)? != Value::Bits(room) || room == 0 || !(0..=room).contains(&used) {
            return Ok(false);
        }
        for index in (0..used as u32).filter(|_| self.unit_limit.is_some()) {
            if !self.takes(machine.read_element(buffer, index, false)?.bits()) {
                return Ok(false);
            }
        }
        machine.scribble(buffer, Value::Any)?;
        FIELDS.iter().try_for_each(|name| machine.write_named(self.buffered, name, Value::Grown))?;
        Ok(true)
    }
}

/// Whether the encoder puts a stand-in for all bad text. None if that is not as it was at the hold, or may change: what
/// the buffer took under one rule could fail under the other.
fn replaces(machine: &mut Access, encoder: Ref) -> Result<Option<bool>, Stop> {
    let mut replaces = true;
    for name in ["malformedInputAction", "unmappableCharacterAction"] {
        let (at_hold, now) = (link(machine, encoder, name)?, machine.read_named(encoder, name)?);
        let Some(action) = at_hold.filter(|&action| now == action.into()) else { return Ok(None) };
        let replace = machine.class(action)?.static_field("REPLACE");
        replaces &= replace.map(|field| machine.peek_static(field)).transpose()? == Some(now);
    }
    Ok(Some(replaces))
}
