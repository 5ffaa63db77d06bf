//! What HotSpot knows of a class and JVMTI does not tell, read from HotSpot's own records of the code that runs.
//!
//! Every index is one into the constant pool that JVMTI shows. A redefinition keeps the old entries where they were.

use super::structs::{Address, Vm, WORD};
use crate::jvm::Result;

const FIRST_JDK_WITH_NESTS: u32 = 11;
const FIRST_JDK_WITH_NEST_HOST_AMONG_COUNTS: u32 = 15;
/// No loader has this many classes, so a longer list is circular.
const LONGEST_CLASS_LIST: usize = 1 << 22;
const LONGEST_ARRAY: u64 = 1 << 22;

/// HotSpot's `InstanceKlass`.
#[derive(Clone, Copy)]
pub(super) struct Klass<'v> {
    pub vm: &'v Vm,
    pub address: Address,
}

/// The parts of a `Code` attribute other than the bytecode.
pub(super) struct MethodRecord {
    pub name: u16,
    pub descriptor: u16,
    pub code_size: usize,
    pub max_stack: u16,
    pub max_locals: u16,
    /// As in a class file's exception table.
    pub handlers: Vec<[u16; 4]>,
    /// As in a `LocalVariableTable`.
    pub variables: Vec<[u16; 5]>,
}

impl<'v> Klass<'v> {
    pub fn methods(self) -> Result<Vec<MethodRecord>> {
        let (vm, layout) = (self.vm, MethodLayout::of(self.vm)?);
        let methods = self.pointers(vm.get(self.address, "InstanceKlass::_methods")?)?;
        methods.into_iter().map(|method| layout.read(vm, vm.get(method, "Method::_constMethod")?)).collect()
    }

    /// Each as in a `BootstrapMethods` attribute: the method, the number of arguments, and the arguments.
    pub fn bootstrap_methods(self) -> Result<Vec<Vec<u16>>> {
        let vm = self.vm;
        let array = vm.get(vm.get(self.address, "InstanceKlass::_constants")?, "ConstantPool::_operands")?;
        let operands = words(&self.elements(array, "Array<u2>::_data", 2)?);
        // The array begins with the 32-bit position of each entry.
        let position = |entry: usize| {
            Some(usize::from(*operands.get(2 * entry)?) | usize::from(*operands.get(2 * entry + 1)?) << 16)
        };
        let entry = |number| {
            let start = position(number)?;
            operands.get(start..start + 2 + usize::from(*operands.get(start + 1)?)).map(<[u16]>::to_vec)
        };
        let entries: Option<_> = (0..position(0).unwrap_or(0) / 2).map(entry).collect();
        entries.ok_or_else(|| "its bootstrap methods are laid out in a new way".into())
    }

    /// Zero if it names none. Releases that do not export the field have it beside one that they do.
    pub fn nest_host(self, java_version: u32) -> Result<u16> {
        let at = |field| self.vm.at(self.address, field);
        let address = match at("InstanceKlass::_nest_host_index") {
            Ok(address) => address,
            Err(_) if java_version < FIRST_JDK_WITH_NESTS => return Ok(0),
            Err(_) if java_version < FIRST_JDK_WITH_NEST_HOST_AMONG_COUNTS => {
                at("InstanceKlass::_inner_classes")? + 2 * WORD
            }
            Err(_) => at("InstanceKlass::_static_oop_field_count")? - 4,
        };
        Ok(self.vm.number(address, 2)? as u16)
    }

    pub fn nest_members(self, java_version: u32) -> Result<Vec<u16>> {
        if java_version < FIRST_JDK_WITH_NESTS {
            return Ok(Vec::new());
        }
        let at = |field| self.vm.at(self.address, field);
        let field =
            at("InstanceKlass::_nest_members").or_else(|_| at("InstanceKlass::_inner_classes").map(|it| it + WORD));
        Ok(words(&self.elements(self.vm.word(field?)?, "Array<u2>::_data", 2)?))
    }

    /// The body of each field's `RuntimeVisibleAnnotations`, in the class file's order. Empty if no field has any.
    pub fn field_annotations(self) -> Result<Vec<Vec<u8>>> {
        let vm = self.vm;
        let all = vm.get(self.address, "InstanceKlass::_annotations")?;
        if all == 0 {
            return Ok(Vec::new());
        }
        let fields = self.pointers(vm.word(vm.at(all, "Annotations::_fields_annotations").unwrap_or(all + WORD))?)?;
        fields.into_iter().map(|array| self.elements(array, "Array<u1>::_data", 1)).collect()
    }

    /// The versions that redefinitions have replaced and that frames may still run. They come before the class itself
    /// in their loader's list, where JDK 8 exports neither the start nor the links.
    pub fn earlier_versions(self) -> Result<Vec<Klass<'v>>> {
        let vm = self.vm;
        let owner = vm.at(0, vm.either("InstanceKlass::_class_loader_data", "Klass::_class_loader_data"))?;
        let (link, loader) = (vm.at(0, "Klass::_next_link").unwrap_or(owner - WORD), vm.word(self.address + owner)?);
        let start = vm.at(loader, "ClassLoaderData::_klasses");
        let mut address =
            vm.word(start.or_else(|_| vm.at(loader, "ClassLoaderData::_next").map(|it| it - 4 * WORD))?)?;
        let (name, mut versions) = (vm.get(self.address, "Klass::_name")?, Vec::new());
        for _ in 0..LONGEST_CLASS_LIST {
            if address == self.address {
                return Ok(versions);
            }
            if vm.get(address, "Klass::_name")? == name {
                versions.push(Klass { address, ..self });
            }
            address = vm.word(address + link)?;
        }
        Err("its earlier versions cannot be listed".into())
    }

    fn pointers(self, array: Address) -> Result<Vec<Address>> {
        let bytes = self.elements(array, "Array<Method*>::_data", WORD)?;
        Ok(bytes.as_chunks().0.iter().map(|&pointer| Address::from_ne_bytes(pointer)).collect())
    }

    /// A null array is an empty one.
    fn elements(self, array: Address, data: &str, size: u64) -> Result<Vec<u8>> {
        let length = if array == 0 { 0 } else { self.vm.get(array, "Array<int>::_length")? };
        if length > LONGEST_ARRAY {
            return Err("one of its arrays has no plausible length".into());
        }
        self.vm.bytes(self.vm.at(array, data)?, (length * size) as usize)
    }
}

/// A `ConstMethod` ends with optional parts, which its flags announce. These are the flags of each, from the last.
struct MethodLayout {
    flags_field: &'static str,
    annotations: [u64; 4],
    generic_signature: u64,
    /// With the size of a row in 16-bit words. The number of rows comes after them.
    tables: [(u64, usize); 4],
}

impl MethodLayout {
    fn of(vm: &Vm) -> Result<MethodLayout> {
        let flag = |name: &str| {
            vm.constant(&format!("ConstMethod::_has_{name}"))
                .or_else(|_| vm.constant(&format!("ConstMethodFlags::_misc_has_{name}")))
        };
        let table = |name, row| -> Result<_> { Ok((flag(name)?, vm.size(row)? as usize / 2)) };
        Ok(MethodLayout {
            flags_field: vm.either("ConstMethod::_flags", "ConstMethod::_flags._flags"),
            annotations: [
                flag("method_annotations")?,
                flag("parameter_annotations")?,
                flag("type_annotations")?,
                flag("default_annotations")?,
            ],
            generic_signature: flag("generic_signature")?,
            tables: [
                table("method_parameters", "MethodParametersElement")?,
                table("checked_exceptions", "CheckedExceptionElement")?,
                table("exception_table", "ExceptionTableElement")?,
                table("localvariable_table", "LocalVariableTableElement")?,
            ],
        })
    }

    fn read(&self, vm: &Vm, method: Address) -> Result<MethodRecord> {
        let size = vm.get(method, "ConstMethod::_constMethod_size")?.min(LONGEST_ARRAY);
        let words = words(&vm.bytes(method, (size * WORD) as usize)?);
        let strange = || "its methods are laid out in a new way";
        // All the flags that matter here are among the first 16.
        let field = |name| -> Result<u16> { Ok(*words.get(vm.at(0, name)? as usize / 2).ok_or_else(strange)?) };
        let flags = u64::from(field(self.flags_field)?);
        let mut rest = &words[..];
        let mut take = |count: usize| {
            let (before, last) = rest.split_at(rest.len().checked_sub(count).ok_or_else(strange)?);
            rest = before;
            Ok::<_, &str>(last)
        };
        take(self.annotations.iter().filter(|&flag| flags & flag != 0).count() * WORD as usize / 2)?;
        take(usize::from(flags & self.generic_signature != 0))?;
        let mut tables = [&[][..]; 4];
        for (table, (flag, row)) in tables.iter_mut().zip(self.tables) {
            if flags & flag != 0 {
                let rows = usize::from(take(1)?[0]);
                *table = take(rows * row)?;
            }
        }
        let [_, _, handlers, variables] = tables;
        let variable = |&[start, length, name, descriptor, _, slot]: &[u16; 6]| [start, length, name, descriptor, slot];
        Ok(MethodRecord {
            name: field("ConstMethod::_name_index")?,
            descriptor: field("ConstMethod::_signature_index")?,
            code_size: field("ConstMethod::_code_size")?.into(),
            max_stack: field("ConstMethod::_max_stack")?,
            max_locals: field("ConstMethod::_max_locals")?,
            handlers: handlers.as_chunks().0.to_vec(),
            variables: variables.as_chunks().0.iter().map(variable).collect(),
        })
    }
}

fn words(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().map(|&word| u16::from_ne_bytes(word)).collect()
}
