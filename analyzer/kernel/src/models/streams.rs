//! Where a stream leads, and whether only the JDK's code runs on the way.
//!
//! This rests on the listed classes calling nothing but the next stream and their encoder. Other threads cannot matter:
//! only closing changes where one of these streams leads, and a closed `PrintStream` prints nothing and throws nothing.

use hangproof_trace::question::FileName;
use hangproof_world::Location;

use crate::machine::{Access, Assumption, Ref, Stop, Value};

const WRAPPERS: [&str; 3] =
    ["java/io/PrintStream", "java/io/BufferedOutputStream", "java/util/logging/FileHandler$MeteredStream"];
const FILES: [&str; 2] = ["java/io/FileOutputStream", "java/lang/System$Out"];
/// `OutputStream.nullOutputStream()`.
const NOWHERE: &str = "java/io/OutputStream$1";
/// Each with the field that holds its channel.
const CHANNEL_STREAMS: [(&str, &str); 2] =
    [("java/nio/channels/Channels$1", "val$ch"), ("sun/nio/ch/ChannelOutputStream", "ch")];
const CHAIN_LIMIT: usize = 16;
/// The states of a `CharsetEncoder` in which it takes more text.
const ENCODING_STATES: [Value; 2] = [Value::Bits(0), Value::Bits(1)];

/// Streams of the JDK's own classes, through which all that is written leaves the JVM.
pub struct Chain {
    wrappers: Vec<Ref>,
    /// The `FileDescriptor` at the end, or else the stream that drops everything.
    end: Ref,
    is_file: bool,
    channel: Option<Ref>,
}

impl Chain {
    pub fn of(machine: &mut Access, stream: Value) -> Result<Option<Chain>, Stop> {
        let (mut wrappers, mut next) = (Vec::new(), stream);
        while let (Value::Object(stream @ Ref::Real(_)), true) = (next, wrappers.len() < CHAIN_LIMIT) {
            let class = machine.class(stream)?;
            if class.is(NOWHERE) {
                return Ok(Some(Chain { wrappers, end: stream, is_file: false, channel: None }));
            }
            if FILES.iter().any(|file| class.is(file)) {
                return Ok(link(machine, stream, "fd")?.map(|end| Chain {
                    wrappers,
                    end,
                    is_file: true,
                    channel: None,
                }));
            }
            if let Some(channel) = file_channel(machine, stream)? {
                wrappers.push(stream);
                let end = link(machine, channel, "fd")?;
                return Ok(end.map(|end| Chain { wrappers, end, is_file: true, channel: Some(channel) }));
            }
            if !WRAPPERS.iter().any(|wrapper| class.is(wrapper)) {
                break;
            }
            next = link(machine, stream, "out")?.map_or(Value::Null, Value::from);
            wrappers.push(stream);
        }
        Ok(None)
    }

    /// The chain of a `PrintStream` that is given text, which goes through its own encoder first.
    pub fn for_text(machine: &mut Access, stream: Value) -> Result<Option<Chain>, Stop> {
        let Some(chain) = Chain::of(machine, stream)? else { return Ok(None) };
        let Some(&printer) = chain.wrappers.first() else { return Ok(None) };
        let Some(writer) = link(machine, printer, "charOut")? else { return Ok(None) };
        Ok(has_stock_encoder(machine, writer)?.then_some(chain))
    }

    /// Whether the last stream is open. A write to a closed one throws, though the device is sound.
    pub fn is_open(&self, machine: &mut Access) -> Result<bool, Stop> {
        if self.channel.map(|it| machine.read_named(it, "closed")).transpose()?.is_some_and(|it| it != false.into()) {
            return Ok(false);
        }
        Ok(match self.is_file {
            true => machine.read_named(self.end, "fd")?.bits() >= Some(0),
            false => machine.read_named(self.end, "closed")? == Value::Bits(0),
        })
    }

    pub fn descriptor(&self) -> Option<Ref> {
        self.is_file.then_some(self.end)
    }

    /// Stands for any write or flush. What the streams have buffered or noted, such as an error, is unknown after it.
    pub fn write(&self, machine: &mut Access) -> Result<(), Stop> {
        machine.require_writable(Some(self.end))?;
        for &wrapper in &self.wrappers {
            machine.blur(wrapper)?;
        }
        if self.is_file {
            let number = machine.peek_named(self.end, "fd")?;
            machine.note_written(FileName::Descriptor(machine.require_bits(number)? as i32));
        }
        machine.assume(Assumption::Output);
        Ok(())
    }
}

/// The channel behind a stream of `Files.newOutputStream`. Any other is closed by an interrupt, or may refuse a write.
fn file_channel(machine: &mut Access, stream: Ref) -> Result<Option<Ref>, Stop> {
    let class = machine.class(stream)?;
    let Some((_, field)) = CHANNEL_STREAMS.iter().find(|(name, field)| class.is(name) && class.slot(field).is_some())
    else {
        return Ok(None);
    };
    let Some(channel) = link(machine, stream, field)? else { return Ok(None) };
    let class = machine.class(channel)?;
    let mut has = |name, wanted: bool| machine.peek_named(channel, name) == Ok(wanted.into());
    let is_plain = has("uninterruptible", true) && has("writable", true) && has("direct", false);
    Ok((class.is("sun/nio/ch/FileChannelImpl") && is_plain).then_some(channel))
}

/// Whether an `OutputStreamWriter` encodes with the JDK's code. A charset of the application's may hand out one of the
/// JDK's encoders and keep hold of it, so its state counts too.
pub fn has_stock_encoder(machine: &mut Access, writer: Ref) -> Result<bool, Stop> {
    let Some(inner) = link(machine, writer, "se")? else { return Ok(false) };
    let Some(encoder) = link(machine, inner, "encoder")? else { return Ok(false) };
    Ok(machine.class(encoder)?.is_jdk() && ENCODING_STATES.contains(&machine.peek_named(encoder, "state")?))
}

/// The object in a field that the loop has not changed since the hold.
pub fn link(machine: &mut Access, from: Ref, name: &str) -> Result<Option<Ref>, Stop> {
    let Ref::Real(id) = from else { return Ok(None) };
    let slot = machine.named_field(from, name)?.slot;
    let now = machine.peek(from, slot)?;
    Ok(if now == machine.at_hold(Location::of(id, slot))? { now.object() } else { None })
}
