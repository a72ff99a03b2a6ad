//! Reads a call's arguments in turn, or says what is wrong with one.

use super::FromArg;
use crate::error::{Error, Result, error};
use crate::js::output::{IntoJs, object, rethrow};
use crate::js::stack::Arg;

/// It keeps the failure itself, so that each of the many entries only has to stop at a `None`.
pub(in crate::js) struct Reader<'a> {
    all: &'a [Arg],
    next: usize,
    failure: Option<Error>,
}

impl<'a> Reader<'a> {
    pub fn new(all: &'a [Arg]) -> Self {
        Self { all, next: 0, failure: None }
    }

    #[inline(never)]
    pub fn required<T: FromArg<'a>>(&mut self) -> Option<T> {
        let arg = at(self.all, self.next);
        match T::from_arg(arg, self.all) {
            Ok(Some(value)) => {
                self.next += 1;
                return Some(value);
            }
            refused => self.refuse(refused.err(), T::expected),
        }
        None
    }

    #[inline(never)]
    pub fn optional<T: FromArg<'a>>(&mut self) -> Option<Option<T>> {
        if self.skips() { Some(None) } else { self.required().map(Some) }
    }

    #[inline(never)]
    pub fn or_else<T: FromArg<'a>>(&mut self, default: fn() -> T) -> Option<T> {
        if self.skips() { Some(default()) } else { self.required() }
    }

    /// Passes over the next argument if it was left out.
    #[inline(always)]
    fn skips(&mut self) -> bool {
        let missing = matches!(self.all.get(self.next), None | Some(Arg::Missing));
        self.next += usize::from(missing);
        missing
    }

    /// JavaScript has the parameters' names already, so a mismatch only gives it the place.
    #[cold]
    fn refuse(&mut self, error: Option<Error>, expected: fn() -> String) {
        self.failure = Some(error.unwrap_or_else(|| {
            rethrow(object(&[
                ("tenrecCode", "argument".into()),
                ("param", self.next.into_js()),
                ("cause", mismatch(expected, at(self.all, self.next)).into()),
            ]))
        }));
    }

    /// Why an argument was refused.
    pub fn failure(self) -> Error {
        self.failure.expect("an argument was refused")
    }
}

#[inline(always)]
fn at(all: &[Arg], index: usize) -> &Arg {
    all.get(index).unwrap_or(const { &Arg::Missing })
}

/// One value that is no entry's argument, and so comes with its name.
pub(in crate::js) fn required<'a, T: FromArg<'a>>(all: &'a [Arg], index: usize, name: &str) -> Result<T> {
    let arg = at(all, index);
    T::from_arg(arg, all)?.ok_or_else(|| error!(Argument, "call", "{name} {}", mismatch(T::expected, arg)))
}

fn mismatch(expected: fn() -> String, arg: &Arg) -> String {
    format!("must be {}, not {}", expected(), describe(arg))
}

fn describe(arg: &Arg) -> String {
    const MOST_ITEMS: usize = 6;
    match arg {
        Arg::Missing => "undefined".into(),
        Arg::Bool(value) => value.to_string(),
        Arg::Number(value) if value.fract() == 0.0 && value.abs() < 1e16 => value.to_string(),
        Arg::Number(value) => format!("{value:?}"),
        Arg::Tensor(_) => "a tensor".into(),
        Arg::Text(text) => format!("{:?}", text.chars().take(40).collect::<String>()),
        Arg::List(items) => {
            let shown: Vec<_> = items[..items.len().min(MOST_ITEMS)].iter().map(describe).collect();
            format!("[{}{}]", shown.join(", "), if items.len() > MOST_ITEMS { ", ..." } else { "" })
        }
        Arg::Resource(_) => "an object".into(),
        Arg::Other(value) => format!("this {}", value.js_typeof().as_string().unwrap_or_default()),
    }
}
