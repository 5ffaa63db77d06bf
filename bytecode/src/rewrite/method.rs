//! Rewrites one `Code` attribute, and remembers how to undo that.

use super::bytes::{Constants, Reader, Writer};
use super::frames::{self, Header};
use super::layout::Layout;
use super::route::{Route, Tag, retries};
use super::runtime;
use crate::class_file::Handler;
use crate::flow::{Flow, Loop};
use crate::{Code, Malformed};

/// HotSpot compiles no method that is longer.
const JIT_LIMIT: usize = 8_000;

const ICONST_0: u8 = 0x03;
const ILOAD: u8 = 0x15;
const ISTORE: u8 = 0x36;
const IINC: u8 = 0x84;
const WIDE: u8 = 0xc4;

/// A method with probes, and the method that it was.
pub struct ProbedMethod {
    pub original: Vec<u8>,
    pub probed: Vec<u8>,
    /// How many locals were added after the original ones.
    pub counters: u16,
    pub route: Route,
    /// Where each original instruction now is.
    offsets: Vec<u16>,
}

impl ProbedMethod {
    /// The offset of the probe that fires when the method is entered.
    pub const ENTRY: u16 = 0;

    /// The original instruction at this offset of the probed code, or the one that the insertion there precedes.
    pub fn index_at(&self, offset: u16) -> u32 {
        self.offsets.partition_point(|&start| start < offset).min(self.offsets.len() - 1) as u32
    }

    /// The original offset of the instruction that [`ProbedMethod::index_at`] gives.
    pub fn original_offset(&self, offset: u16) -> u16 {
        self.route.offsets[self.index_at(offset) as usize]
    }

    pub fn is_inserted(&self, offset: u16) -> bool {
        self.offsets.binary_search(&offset).is_err()
    }
}

/// Rewrites the methods of one class.
pub(super) struct Rewriter<'a> {
    pub constants: Constants<'a>,
    pub this_class: u16,
    pub counts_iterations: bool,
    pub last_tag: Tag,
}

impl Rewriter<'_> {
    /// `None` for a method without a loop.
    pub fn rewrite(&mut self, header: &Header, attribute: &[u8]) -> Result<Option<(Vec<u8>, ProbedMethod)>, Malformed> {
        let mut reader = Reader(attribute);
        let (max_stack, max_locals, original) = (reader.u16()?, reader.u16()?, reader.sized()?);
        let code = Code::decode(original)?;
        if super::backward_jumps(&code).next().is_none() {
            return Ok(None);
        }
        let mut exception_table = reader.rows::<4>()?;
        let handlers = handlers(&exception_table, &code);
        let flow = Flow::new(&code, &handlers);
        let mut loops = flow.loops();
        loops.retain(|shape| !handlers.iter().any(|handler| retries(handler, shape.head)));
        if loops.is_empty() {
            return Ok(None);
        }

        let route = Route::new(&code, &flow, &handlers, &loops, &mut self.last_tag)?;
        let counters = if self.counts_iterations { loops.len() as u16 } else { 0 };
        let too_many = || Malformed("it has too many locals or operands".into());
        let sizes = [
            max_stack.checked_add(counters.min(1)).ok_or_else(too_many)?,
            max_locals.checked_add(counters).ok_or_else(too_many)?,
        ];
        let mut prologue = self.probe(Route::ARRIVAL)?;
        let mut insertions = vec![Vec::new(); code.instructions.len()];
        if self.counts_iterations {
            self.add_counters(&loops, max_locals, &mut prologue, &mut insertions)?;
        }
        for (insertion, tag) in insertions.iter_mut().zip(&route.tags) {
            insertion.extend(tag.map_or(Ok(Vec::new()), |tag| self.probe(tag))?);
        }
        let layout = Layout::new(&code, original, prologue, &insertions)?;
        if original.len() <= JIT_LIMIT && layout.bytes.len() > JIT_LIMIT {
            return Err(Malformed("it would grow too long for the JIT compiler".into()));
        }

        for offset in exception_table.iter_mut().flat_map(|row| &mut row[..3]) {
            *offset = layout.start(*offset)?;
        }
        let mut tables = Vec::new();
        for (name, table) in reader.attributes()? {
            let table = match self.constants.text(name)? {
                b"StackMapTable" => {
                    let arguments = frames::arguments(header, self.this_class, &mut self.constants)?;
                    frames::rewrite(table, arguments, &layout, max_locals, counters)?
                }
                b"LineNumberTable" => move_rows::<2>(table, |row| row[0] = layout.debug_start(row[0]))?,
                b"LocalVariableTable" | b"LocalVariableTypeTable" => move_rows::<5>(table, |row| {
                    let start = layout.debug_start(row[0]);
                    (row[0], row[1]) = (start, layout.debug_start(row[0].saturating_add(row[1])) - start);
                })?,
                // The JVM reads no other, and their offsets would be wrong.
                _ => continue,
            };
            tables.push((name, table));
        }
        let mut attribute = Vec::new();
        attribute.words(&sizes);
        attribute.sized(&layout.bytes);
        attribute.rows(&exception_table);
        attribute.words(&[tables.len() as u16]);
        tables.iter().for_each(|(name, table)| attribute.attribute(*name, table));
        let Layout { bytes: probed, offsets, .. } = layout;
        Ok(Some((attribute, ProbedMethod { original: original.to_vec(), probed, counters, route, offsets })))
    }

    /// A loop is entered at most once in an iteration of the loop around it, so that loop's head resets its counter.
    fn add_counters(
        &mut self,
        loops: &[Loop],
        first_slot: u16,
        prologue: &mut Vec<u8>,
        insertions: &mut [Vec<u8>],
    ) -> Result<(), Malformed> {
        let count = runtime::call(&mut self.constants, runtime::HOOKS, runtime::COUNT, "(I)V")?;
        for (position, shape) in loops.iter().enumerate() {
            let slot = first_slot + position as u16;
            let reset = [vec![ICONST_0], on_local(ISTORE, &[slot])].concat();
            prologue.extend(&reset);
            if let Some(outer) = loops[..position].iter().rfind(|outer| outer.contains(shape.head)) {
                insertions[outer.head as usize].extend(reset);
            }
            let increment = [on_local(IINC, &[slot, 1]), on_local(ILOAD, &[slot]), count.clone()];
            insertions[shape.head as usize].extend(increment.concat());
        }
        Ok(())
    }

    fn probe(&mut self, tag: Tag) -> Result<Vec<u8>, Malformed> {
        runtime::call(&mut self.constants, runtime::PROBES, &runtime::probe_name(tag), "()V")
    }
}

fn on_local(opcode: u8, operands: &[u16]) -> Vec<u8> {
    if operands[0] <= u8::MAX.into() {
        return [opcode].into_iter().chain(operands.iter().map(|&operand| operand as u8)).collect();
    }
    let mut instruction = vec![WIDE, opcode];
    instruction.words(operands);
    instruction
}

/// Their classes do not matter here. An offset that is no instruction's is refused when the table is moved.
fn handlers(exception_table: &[[u16; 4]], code: &Code) -> Vec<Handler> {
    let index = |offset: u16| code.offsets.partition_point(|&start| start < offset) as u32;
    let handler = |&[start, end, target, _]: &[u16; 4]| {
        Some(Handler { start: index(start), end: index(end), target: code.index_at(target)?, class: None })
    };
    exception_table.iter().filter_map(handler).collect()
}

fn move_rows<const N: usize>(table: &[u8], move_row: impl FnMut(&mut [u16; N])) -> Result<Vec<u8>, Malformed> {
    let (mut rows, mut moved) = (Reader(table).rows::<N>()?, Vec::new());
    rows.iter_mut().for_each(move_row);
    moved.rows(&rows);
    Ok(moved)
}
