//! Reads HotSpot's own data structures, by the tables of their layout that it exports for debuggers.
//!
//! The system reads the memory for it, so a wrong address is an error and not a crash. Nothing is written.

use std::ffi::CStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::jvm::{Failure, Result, os};

pub type Address = u64;

pub const WORD: u64 = 8;
const LONGEST_NAME: usize = 128;

pub struct Vm {
    /// A JVM that was given capabilities or has changed its user cannot open its own `/proc/self/mem`.
    memory: Option<File>,
    tables: &'static Tables,
}

#[derive(Default)]
struct Tables {
    /// By `Type::field`: its offset, or its address if it is static, and the name of its type.
    fields: FxHashMap<String, (u64, String)>,
    sizes: FxHashMap<String, u64>,
    constants: FxHashMap<String, i64>,
}

impl Vm {
    pub fn open() -> Result<Vm> {
        static NO_TABLES: OnceLock<Tables> = OnceLock::new();
        static TABLES: OnceLock<Result<Tables>> = OnceLock::new();
        let memory = File::open("/proc/self/mem").ok();
        let vm = Vm { memory, tables: NO_TABLES.get_or_init(Tables::default) };
        let tables = TABLES.get_or_init(|| vm.read_tables()).as_ref().map_err(Clone::clone)?;
        Ok(Vm { tables, ..vm })
    }

    /// May be shorter, where the mapping ends.
    pub fn some_bytes(&self, address: Address, most: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; most];
        let count = self.read(address, &mut bytes)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    pub fn bytes(&self, address: Address, count: usize) -> Result<Vec<u8>> {
        let bytes = if count == 0 { Vec::new() } else { self.some_bytes(address, count)? };
        if bytes.len() == count { Ok(bytes) } else { Err(no_memory()) }
    }

    /// A signed number of 1 to 8 bytes.
    pub fn number(&self, address: Address, size: u64) -> Result<i64> {
        let mut bytes = [0; WORD as usize];
        let part = bytes.get_mut(..size as usize).filter(|part| !part.is_empty()).ok_or_else(unreadable)?;
        if self.read(address, part)? < part.len() {
            return Err(no_memory());
        }
        let spare = 8 * (WORD - size);
        Ok(i64::from_le_bytes(bytes) << spare >> spare)
    }

    pub fn word(&self, address: Address) -> Result<Address> {
        self.number(address, WORD).map(|word| word as Address)
    }

    pub fn text(&self, address: Address) -> Result<String> {
        if address == 0 {
            return Ok(String::new());
        }
        let bytes = self.some_bytes(address, LONGEST_NAME)?;
        Ok(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned())
    }

    pub fn has(&self, field: &str) -> bool {
        self.tables.fields.contains_key(field)
    }

    /// The address of a field. A static one has the base 0.
    pub fn at(&self, base: Address, field: &str) -> Result<Address> {
        Ok(base.wrapping_add(self.tables.fields.get(field).ok_or_else(|| missing(field))?.0))
    }

    /// The value of a field that is a number or a pointer.
    pub fn get(&self, base: Address, field: &str) -> Result<u64> {
        let (_, type_name) = self.tables.fields.get(field).ok_or_else(|| missing(field))?;
        let size = if type_name.ends_with('*') { WORD } else { self.size(type_name)? };
        self.number(self.at(base, field)?, size).map(|number| number as u64)
    }

    /// The first of these names that this release has.
    pub fn either<'n>(&self, old: &'n str, new: &'n str) -> &'n str {
        if self.has(old) { old } else { new }
    }

    pub fn size(&self, type_name: &str) -> Result<u64> {
        self.tables.sizes.get(type_name.trim_start_matches("const ")).copied().ok_or_else(|| missing(type_name))
    }

    pub fn constant(&self, name: &str) -> Result<u64> {
        self.tables.constants.get(name).map(|&value| value as u64).ok_or_else(|| missing(name))
    }

    fn read(&self, address: Address, buffer: &mut [u8]) -> Result<usize> {
        let count = match &self.memory {
            Some(memory) => memory.read_at(buffer, address).ok(),
            None => os::read_own_memory(address as usize, buffer),
        };
        count.filter(|&count| count > 0).ok_or_else(no_memory)
    }

    fn read_tables(&self) -> Result<Tables> {
        let mut tables = Tables::default();
        let columns = ["TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address"];
        for [owner, name, type_name, is_static, offset, address] in self.rows("Struct", columns)? {
            let place = if self.number(is_static, 4)? != 0 { address } else { offset };
            let [owner, name, type_name] = [owner, name, type_name].map(|cell| self.text(self.word(cell)?));
            tables.fields.insert(format!("{}::{}", owner?, name?), (self.word(place)?, type_name?));
        }
        for [name, size] in self.rows("Type", ["TypeName", "Size"])? {
            tables.sizes.insert(self.text(self.word(name)?)?, self.word(size)?);
        }
        for [name, value] in self.rows("IntConstant", ["Name", "Value"])? {
            tables.constants.insert(self.text(self.word(name)?)?, self.number(value, 4)?);
        }
        Ok(tables)
    }

    /// The addresses of a table's cells. A row whose first cell is null ends it.
    fn rows<const N: usize>(&self, table: &str, columns: [&str; N]) -> Result<Vec<[Address; N]>> {
        let exported = |suffix: &str| {
            let name = format!("gHotSpotVM{table}{suffix}\0");
            let symbol = CStr::from_bytes_with_nul(name.as_bytes()).ok().and_then(os::jvm_symbol);
            self.word(symbol.ok_or("this JVM does not describe its data structures, as HotSpot does")? as Address)
        };
        let (mut row, stride, mut offsets) = (exported("s")?, exported("EntryArrayStride")?, [0; N]);
        for (offset, column) in offsets.iter_mut().zip(columns) {
            *offset = exported(&format!("Entry{column}Offset"))?;
        }
        let mut rows = Vec::new();
        while self.word(row + offsets[0])? != 0 {
            rows.push(offsets.map(|offset| row + offset));
            row += stride;
        }
        Ok(rows)
    }
}

fn missing(name: &str) -> Failure {
    Failure(format!("this release of HotSpot does not describe {name}"))
}

fn no_memory() -> Failure {
    "HotSpot's own records could not be read".into()
}

pub fn unreadable() -> Failure {
    "the thread's frames could not be read".into()
}
