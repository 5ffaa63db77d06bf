//! When two references may be one object, and the objects that compiled code makes otherwise than bytecode does.
//!
//! Different references are different objects, with two exceptions. An anonymous object may be one that the JVM keeps
//! for reuse. A stand-in for an interned string may be any equal string.

use hangproof_bytecode::step::Domain;
use hangproof_world::wrong_answer;

use super::{Machine, Ref, Stop, Value};

const COMPILED_EXACT: [&str; 6] =
    ["addExact", "subtractExact", "multiplyExact", "incrementExact", "decrementExact", "negateExact"];

impl Machine<'_> {
    #[inline]
    pub(super) fn decide_identity(&mut self, left: Value, right: Value) -> Result<bool, Stop> {
        match (left, right) {
            (Value::Text(_), Value::Null) | (Value::Null, Value::Text(_)) => Ok(false),
            _ if !left.is_known() || !right.is_known() => self.fork(),
            _ if self.doubted.is_some_and(|doubted| left == doubted.into() || right == doubted.into()) => self.fork(),
            (Value::Object(left), Value::Object(right))
                if left != right && (self.is_open(left) || self.is_open(right)) && self.are_alike(left, right)? =>
            {
                self.fork()
            }
            _ => Ok(left == right),
        }
    }

    /// Whether it may be an object that the machine also knows by another reference.
    #[inline]
    fn is_open(&self, object: Ref) -> bool {
        match object {
            Ref::Real(id) => self.context.world.is_stand_in(id),
            Ref::Fresh(_) => self.heap.is_anonymous(object),
        }
    }

    fn are_alike(&mut self, left: Ref, right: Ref) -> Result<bool, Stop> {
        let (class, other) = (self.class(left)?, self.class(right)?);
        if class.id != other.id {
            return Ok(class.is_twin_lambda(&other));
        }
        Ok(!class.is("java/lang/String") || self.may_have_same_text(left, right)?)
    }

    fn may_have_same_text(&mut self, left: Ref, right: Ref) -> Result<bool, Stop> {
        // The JDK encodes equal strings alike.
        let (Value::Object(left), Value::Object(right)) =
            (self.string_field(left, "value")?, self.string_field(right, "value")?)
        else {
            return Ok(true);
        };
        let (Value::Bits(length), Value::Bits(other_length)) = (self.length(left)?, self.length(right)?) else {
            return Ok(true);
        };
        if length != other_length {
            return Ok(false);
        }
        for index in 0..length as u32 {
            self.spend(1)?;
            let units = (self.read_element(left, index, false)?, self.read_element(right, index, false)?);
            if matches!(units, (Value::Bits(left), Value::Bits(right)) if left != right) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// C2 replaces `addExact` and its like by one instruction, and on overflow may throw the exception that it keeps
    /// for division by zero.
    pub(super) fn throw_as_compiled(&mut self, exception: Ref) -> Stop {
        let method = &self.frame.method;
        if method.class.is("java/lang/Math") && COMPILED_EXACT.contains(&&*method.name) {
            return self.raise("java/lang/ArithmeticException");
        }
        Stop::Thrown(exception)
    }

    /// An empty builder's `toString` gives the literal. C2 joins the pieces itself, and then makes a new string.
    pub(super) fn return_as_compiled(&mut self, result: Value) -> Result<Value, Stop> {
        let method = &self.frame.method;
        let is_built = ["java/lang/StringBuilder", "java/lang/StringBuffer"].iter().any(|name| method.class.is(name));
        match result {
            Value::Object(string @ Ref::Real(_)) if is_built && method.name == "toString" => {
                self.equal_string(string).map(Value::from)
            }
            _ => Ok(result),
        }
    }

    /// A string with the same text, which may be this one or any other.
    pub(super) fn equal_string(&mut self, string: Ref) -> Result<Ref, Stop> {
        let mut contents = vec![("value", self.string_field(string, "value")?)];
        if self.class(string)?.slot("coder").is_some() {
            contents.push(("coder", self.string_field(string, "coder")?));
        }
        self.anonymous("java/lang/String", &contents)
    }

    fn string_field(&mut self, string: Ref, name: &str) -> Result<Value, Stop> {
        let field = self.class(string)?.slot(name).ok_or_else(wrong_answer)?;
        self.read_field(Some(string), field, false)
    }
}
