use hangproof_bytecode::Malformed;

/// Why something could not be settled, in words for the user. It leads to `unknown`, never to a proof.
/// It may name code, but holds no value of the program's, since `redact` lets it through.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub Box<str>);

impl From<Malformed> for Refusal {
    fn from(malformed: Malformed) -> Refusal {
        crate::refusal!("a class could not be read: {malformed}")
    }
}

#[macro_export]
macro_rules! refusal {
    ($($text:tt)*) => { $crate::Refusal(format!($($text)*).into()) };
}

/// Returns a [`Refusal`], converted to the function's error type.
#[macro_export]
macro_rules! refuse {
    ($($text:tt)*) => { return Err($crate::refusal!($($text)*).into()) };
}
