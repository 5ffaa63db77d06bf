//! Every model, by the methods that it stands for.

use hangproof_bytecode::BOXES;

use super::Family::{self, Appending, Chance, Growth, Input, Memory, Output, PartialText, Pure, Text, Tidying};
use super::{
    Call, Model, Modelled, arrays, calendars, chance, checksums, classes, fuzzing, growth, handles, inputs, log4j,
    logback, logging, nothing, numbers, objects, output, partial_text, paths, sources, text, threads, unsafe_access,
    writers, zlib,
};
use crate::machine::Access;

type Names = &'static [&'static str];

const fn model(family: Family, classes: Names, methods: Names, run: fn(&mut Access, &Call) -> Modelled) -> Model {
    Model { family, classes, methods, run }
}

const OBJECT: Names = &["java/lang/Object"];
const SYSTEM: Names = &["java/lang/System"];
const BUILDER: Names = &["java/lang/AbstractStringBuilder"];
const CLASS: Names = &["java/lang/Class"];
const THREAD: Names = &["java/lang/Thread"];
const MATH: Names = &["java/lang/Math", "java/lang/StrictMath"];
const FLOATS: Names = &["java/lang/Float", "java/lang/Double"];
/// Not `Character`, whose `toString(int)` throws for what is no code point.
const NUMBERS: Names = &["java/lang/Integer", "java/lang/Long", "java/lang/Float", "java/lang/Double"];
const ARRAY: Names = &["java/lang/reflect/Array"];
const UNSAFE: Names = &["jdk/internal/misc/Unsafe", "sun/misc/Unsafe"];
/// On x86-64 they are as strong as the others.
const WEAK_UPDATES: Names = if cfg!(target_arch = "x86_64") { &[] } else { &["weakCompareAndSet"] };
const REFERENCES: Names = &["java/lang/ref/Reference", "java/lang/ref/PhantomReference"];
const PRINT_STREAM: Names = &["java/io/PrintStream"];
const LOCKS: Names = &[
    "java/util/concurrent/locks/ReentrantLock",
    "java/util/concurrent/locks/ReentrantReadWriteLock$ReadLock",
    "java/util/concurrent/locks/ReentrantReadWriteLock$WriteLock",
];
const GENERATORS: Names = &[
    "java/util/Random",
    "java/util/SplittableRandom",
    "java/util/concurrent/ThreadLocalRandom",
    "java/util/random/RandomGenerator",
];
const DISPATCHERS: Names =
    &["sun/nio/ch/FileDispatcherImpl", "sun/nio/ch/UnixFileDispatcherImpl", "sun/nio/ch/SocketDispatcher"];

#[rustfmt::skip]
pub const MODELS: &[Model] = &[
    model(Pure, MATH, &["sqrt("], numbers::square_root),
    model(Pure, MATH, &["abs(F", "abs(D"], numbers::absolute),
    model(Pure, MATH, &["sin(", "cos(", "tan(", "asin(", "acos(", "atan(", "atan2(", "sinh(", "cosh(", "tanh(", "exp(",
        "expm1(", "log(", "log10(", "log1p(", "pow(", "cbrt(", "hypot(", "IEEEremainder("], numbers::evaluate),
    model(Pure, FLOATS, &["floatToRawIntBits(", "doubleToRawLongBits("], numbers::to_bits),
    model(Pure, FLOATS, &["intBitsToFloat(", "longBitsToDouble("], numbers::from_bits),
    model(Pure, &["java/lang/StringUTF16"], &["native isBigEndian("], numbers::is_big_endian),
    model(Pure, &["java/util/zip/CRC32", "java/util/zip/Adler32"], &["native update(II)", "native updateBytes(",
        "native updateBytes0("], checksums::update),
    model(Pure, OBJECT, &["getClass("], classes::get_class),
    model(Pure, CLASS, &["native isInstance(", "native isAssignableFrom("], classes::relate),
    model(Pure, CLASS, &["native isInterface(", "native isArray(", "native isPrimitive(", "native isHidden(",
        "native getModifiers(", "native getSuperclass(", "native initClassName(", "native getName0(",
        "native getComponentType("], classes::describe),
    model(Pure, &["jdk/internal/reflect/Reflection", "sun/reflect/Reflection"], &["getCallerClass()"], classes::caller),
    model(Pure, THREAD, &["currentThread(", "currentCarrierThread("], threads::current),
    model(Pure, THREAD, &["holdsLock("], threads::holds_lock),
    model(Pure, &["java/lang/invoke/MethodHandleImpl"], &["profileBoolean("], handles::profiled),
    model(Pure, &["java/lang/invoke/Invokers"], &["checkCustomized("], nothing),
    model(Pure, &["java/lang/Thread", "java/security/AccessController"], &["ensureMaterializedForStackWalk("], nothing),
    model(Pure, &["jdk/internal/vm/Continuation"], &["native pin(", "native unpin("], nothing),
    model(Pure, &["sun/nio/ch/NativeThread"], &["native current"], nothing),

    model(Text, BOXES, &["valueOf(Z", "valueOf(B", "valueOf(C", "valueOf(S", "valueOf(I", "valueOf(J",
        "valueOf(F", "valueOf(D"], text::boxed),
    model(Text, NUMBERS, &["toString(I)", "toString(J)", "toString(F)", "toString(D)", "toHexString(I)",
        "toHexString(J)"], text::printed),
    model(Text, &["java/lang/String"], &["valueOf(C)"], text::printed),
    model(Text, &["java/lang/String"], &["format(", "formatted("], text::formatted),
    model(Text, &["java/lang/StringBuilder", "java/lang/StringBuffer"], &["toString("], text::built),
    model(Text, &["java/lang/NullPointerException"], &["getMessage("], text::null_pointer_message),

    model(Memory, OBJECT, &["clone("], objects::clone),
    model(Memory, OBJECT, &["notify(", "notifyAll("], threads::notify),
    model(Memory, SYSTEM, &["arraycopy("], arrays::copy),
    model(Memory, ARRAY, &["getLength("], arrays::length),
    model(Memory, ARRAY, &["newArray("], arrays::new_array),
    model(Memory, ARRAY, &["get("], arrays::get),
    model(Memory, ARRAY, &["set("], arrays::set),
    model(Memory, &["java/lang/String"], &["intern("], text::intern),
    model(Memory, &["java/lang/Throwable"], &["fillInStackTrace(I)"], objects::fill_in_stack_trace),
    model(Memory, &["java/lang/Throwable"], &["initCause(", "addSuppressed("], objects::amend_exception),
    model(Memory, REFERENCES, &["refersTo0("], objects::refers_to),
    model(Memory, REFERENCES, &["clear0("], objects::clear),
    model(Memory, UNSAFE, &["native allocateInstance("], objects::allocate_instance),
    model(Memory, UNSAFE, &["native get"], unsafe_access::get),
    model(Memory, UNSAFE, &["native put"], unsafe_access::put),
    model(Memory, UNSAFE, &["native compareAnd"], unsafe_access::compare_and_set),
    model(Memory, UNSAFE, WEAK_UPDATES, unsafe_access::weak_compare_and_set),
    model(Memory, UNSAFE, &["copyMemory0("], unsafe_access::copy),
    model(Memory, UNSAFE, &["loadFence(", "storeFence(", "fullFence(", "storeStoreFence(", "unpark("], nothing),
    model(Memory, &["java/util/zip/Inflater"], &["native inflateBytesBytes("], zlib::inflate),
    model(Memory, &["java/util/zip/Deflater"], &["native deflateBytesBytes("], zlib::deflate),
    model(Memory, THREAD, &["interrupt0(", "clearInterruptEvent("], nothing),
    model(Memory, LOCKS, &["lock(", "lockInterruptibly(", "unlock("], threads::count_lock),

    model(Output, PRINT_STREAM, &["write(I)", "write([BII)", "flush("], output::print_bytes),
    model(Output, PRINT_STREAM, &["write([C)", "write(Ljava/lang/String;)", "writeln(", "newLine("], output::print_text),
    model(Output, PRINT_STREAM, &["format("], output::format),
    model(Output, &["java/io/FileOutputStream"], &["native write"], output::write_file),
    model(Output, &["java/io/BufferedWriter"], &["write(I)", "write(Ljava/lang/String;II)", "flush()"], writers::write),
    model(Output, &["java/io/Writer"], &["write(Ljava/lang/String;)"], writers::write),
    model(Output, &["java/lang/Throwable"], &["printStackTrace(Ljava/io/PrintStream;)"], output::print_stack_trace),
    model(Output, &["java/util/logging/LogRecord"], &["<init>("], logging::new_record),
    model(Output, &["java/util/logging/Logger"], &["doLog(Ljava/util/logging/LogRecord;)"], logging::publish),

    model(Growth, &["java/util/ArrayList", "java/util/Vector"], &["add(Ljava/lang/Object;)", "addElement("], growth::add),
    model(Growth, &["java/util/ArrayList"], &["add(ILjava/lang/Object;)"], growth::insert),
    model(Growth, &["java/util/ArrayList"], &["addAll(Ljava/util/Collection;)"], growth::add_all),
    model(Growth, &["java/util/ArrayDeque"], &["addFirst(", "addLast("], growth::add_not_null),
    model(Growth, &["java/io/ByteArrayOutputStream"], &["write("], growth::write),

    model(Appending, BUILDER, &["append(Z)", "append(C)", "append(I)", "append(J)",
        "append(F)", "append(D)", "append(Ljava/lang/String;)"], partial_text::of_builder),
    model(PartialText, BUILDER, &["insert(IC)", "insert(ILjava/lang/String;)", "delete(II)",
        "replace(IILjava/lang/String;)", "length()", "charAt(", "indexOf(Ljava/lang/String;"], partial_text::of_builder),
    model(PartialText, &["java/lang/String"], &["equals(", "hashCode()", "concat(", "replace(Ljava/lang/CharSequence;",
        "replaceAll(", "replaceFirst(", "substring(", "length()", "isEmpty(", "charAt(", "startsWith(Ljava/lang/String;)",
        "contains(", "indexOf(I)", "indexOf(II)", "indexOf(Ljava/lang/String;)", "indexOf(Ljava/lang/String;I)"],
        partial_text::of_string),

    model(Chance, GENERATORS, &["nextInt(", "nextLong(", "nextBoolean()", "nextFloat()", "nextDouble()"], chance::draw),
    model(Chance, MATH, &["floor(D", "ceil(D", "rint(D"], chance::rounded),
    model(Tidying, &["java/util/Calendar"], &["set(II)"], calendars::renumber_stamps),
    model(Tidying, &["java/util/Calendar"], &["setTimeInMillis("], calendars::set_time),
    model(Tidying, &["java/util/GregorianCalendar"], &["setGregorianChange(J)"], calendars::set_cutover),

    model(Input, OBJECT, &["hashCode("], inputs::identity_hash),
    model(Input, SYSTEM, &["identityHashCode("], inputs::identity_hash),
    model(Input, SYSTEM, &["currentTimeMillis(", "nanoTime("], inputs::clock),
    model(Input, &["jdk/internal/misc/VM"], &["getNanoTimeAdjustment("], inputs::clock),
    model(Input, &["java/lang/ref/SoftReference"], &["get("], inputs::soft_referent),
    model(Input, &["java/lang/ref/ReferenceQueue"], &["poll()"], inputs::poll_queue),
    model(Input, &["java/io/FileInputStream"], &["read0(", "readBytes("], sources::read),
    model(Input, DISPATCHERS, &["read0(", "pread0("], sources::read),
    model(Input, &["java/io/RandomAccessFile"], &["native read"], sources::read),
    model(Input, &["java/io/FileInputStream"], &["available0(", "native available("], sources::available),
    model(Input, &["java/io/UnixFileSystem"], &["native getBooleanAttributes0(", "native getLength",
        "native getLastModifiedTime", "native checkAccess"], sources::file_state),
    model(Input, &["sun/nio/fs/UnixNativeDispatcher"], &["open(Lsun", "opendir(Lsun", "stat(Lsun", "stat2(Lsun",
        "lstat(Lsun", "access(Lsun", "exists(Lsun"], paths::look_up),
    model(Input, &["java/io/FileInputStream"], &["native open0("], paths::open),
    model(Input, THREAD, &["native isAlive("], inputs::liveness),
    model(Input, THREAD, &["sleep(J)", "native sleep0(", "native sleepNanos0("], threads::sleep),
    model(Input, OBJECT, &["wait(J)"], threads::wait),
    model(Input, THREAD, &["yield("], threads::pause),
    model(Input, UNSAFE, &["park("], threads::pause),
    model(Input, fuzzing::COVERAGE, &["recordCoverage(I)V"], fuzzing::callback),
    model(Input, fuzzing::DATA_FLOW, fuzzing::TRACERS, fuzzing::callback),
];

/// Each of these makes sure that its class is the library's.
pub const LIBRARY_MODELS: &[Model] = &[
    model(Output, &[logback::LOGGER], &["buildLoggingEventAndAppend("], logback::append),
    model(Output, &[log4j::LOGGER], &["logMessage("], log4j::log_message),
];
