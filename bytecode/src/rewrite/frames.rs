//! Rewrites a `StackMapTable` for moved instructions and added counters. Every frame is written in full.

use std::iter;

use super::bytes::{Constants, Reader, Writer};
use super::layout::Layout;
use crate::{Malformed, access};

const TOP: Item = Item(0, None);
const INTEGER: Item = Item(1, None);
const FLOAT: Item = Item(2, None);
const DOUBLE: Item = Item(3, None);
const LONG: Item = Item(4, None);
const UNINITIALIZED_THIS: Item = Item(6, None);
const OBJECT: u8 = 7;
const UNINITIALIZED: u8 = 8;
const FULL_FRAME: u8 = 255;

/// A verification type: its tag, and its class or the offset of its `new`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Item(u8, Option<u16>);

pub(super) struct Header<'a> {
    pub access: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// The locals at a method's entry.
pub(super) fn arguments(header: &Header, this_class: u16, constants: &mut Constants) -> Result<Vec<Item>, Malformed> {
    let mut locals = Vec::new();
    if header.access & access::STATIC == 0 {
        locals.push(if header.name == b"<init>" { UNINITIALIZED_THIS } else { Item(OBJECT, Some(this_class)) });
    }
    let mut rest = Reader(header.descriptor);
    rest.u8()?;
    loop {
        let start = rest.0;
        while rest.0.starts_with(b"[") {
            rest.u8()?;
        }
        if rest.u8()? == b'L' {
            while rest.u8()? != b';' {}
        }
        locals.push(match &start[..start.len() - rest.0.len()] {
            b")" => return Ok(locals),
            b"F" => FLOAT,
            b"D" => DOUBLE,
            b"J" => LONG,
            [_] => INTEGER,
            [b'L', class @ .., b';'] | class => Item(OBJECT, Some(constants.add_class(class)?)),
        });
    }
}

/// The `counters` are `int` locals, from the slot `first_counter` on.
pub(super) fn rewrite(
    table: &[u8],
    mut locals: Vec<Item>,
    layout: &Layout,
    first_counter: u16,
    counters: u16,
) -> Result<Vec<u8>, Malformed> {
    let malformed = || Malformed("its stack map is malformed".into());
    let (mut reader, mut rewritten) = (Reader(table), Vec::new());
    let count = reader.u16()?;
    rewritten.words(&[count]);
    // Each frame gives its distance from the offset after the frame before it.
    let (mut old_base, mut new_base) = (0u16, 0u16);
    for _ in 0..count {
        let kind = reader.u8()?;
        let distance = if kind < 128 { u16::from(kind % 64) } else { reader.u16()? };
        let mut operands = Vec::new();
        match kind {
            0..64 | 251 => {}
            64..128 | 247 => operands = read_items(&mut reader, Some(1), layout)?,
            248..251 => locals.truncate(locals.len().checked_sub(usize::from(251 - kind)).ok_or_else(malformed)?),
            252..FULL_FRAME => locals.extend(read_items(&mut reader, Some(u16::from(kind - 251)), layout)?),
            FULL_FRAME => {
                locals = read_items(&mut reader, None, layout)?;
                operands = read_items(&mut reader, None, layout)?;
            }
            _ => return Err(malformed()),
        }
        let old = old_base.checked_add(distance).ok_or_else(malformed)?;
        let new = layout.instruction(old).and(layout.start(old))?;
        rewritten.push(FULL_FRAME);
        rewritten.words(&[new - new_base]);
        (old_base, new_base) = (old + 1, new + 1);

        let mut all_locals = locals.clone();
        if counters > 0 {
            let used = locals.len() + locals.iter().filter(|&&item| item == LONG || item == DOUBLE).count();
            all_locals.extend(iter::repeat_n(TOP, usize::from(first_counter).checked_sub(used).ok_or_else(malformed)?));
            all_locals.extend(iter::repeat_n(INTEGER, counters.into()));
        }
        write_items(&mut rewritten, &all_locals);
        write_items(&mut rewritten, &operands);
    }
    Ok(rewritten)
}

/// With no `count`, the list starts with its own.
fn read_items(reader: &mut Reader, count: Option<u16>, layout: &Layout) -> Result<Vec<Item>, Malformed> {
    let count = count.map_or_else(|| reader.u16(), Ok)?;
    let read = |_| {
        Ok(match reader.u8()? {
            OBJECT => Item(OBJECT, Some(reader.u16()?)),
            UNINITIALIZED => Item(UNINITIALIZED, Some(layout.instruction(reader.u16()?)?)),
            tag => Item(tag, None),
        })
    };
    (0..count).map(read).collect()
}

fn write_items(table: &mut Vec<u8>, items: &[Item]) {
    table.words(&[items.len() as u16]);
    for Item(tag, operand) in items {
        table.push(*tag);
        table.words(operand.as_slice());
    }
}
