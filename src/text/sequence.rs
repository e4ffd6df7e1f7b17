//! What the readers of control sequences share.

/// How `gh` and `cat -v` write the start of a control sequence.
pub const CARET_START: &str = "^[[";
pub const START: &str = "\x1b[";

/// A sequence's first parameter, which is 0 if it is left out.
pub fn first_parameter(parameters: &vte::Params) -> usize {
    match parameters.iter().next() {
        Some(&[first, ..]) => usize::from(first),
        _ => 0,
    }
}
