//! Writes each frame to the terminal at once, in codes that it knows.

use std::io::{self, Write};

const ESCAPE: &str = "\x1b[";
// A colour's codes are its plane, its form, and then an index or three channels.
const FOREGROUND: u16 = 38;
const BACKGROUND: u16 = 48;
const INDEXED: u16 = 5;
const RGB: u16 = 2;

/// crossterm spells even the first sixteen colours in the 256-colour form, which a terminal with only sixteen does
/// not know, so they are respelled here.
#[derive(Default)]
pub struct Frames {
    unwritten: Vec<u8>,
}

impl Write for Frames {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unwritten.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let frame = std::mem::take(&mut self.unwritten);
        let frame = String::from_utf8_lossy(&frame);
        let mut parts = frame.split(ESCAPE);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part.trim_start_matches(|next: char| next.is_ascii_digit() || next == ';');
            text += ESCAPE;
            if rest.starts_with('m') {
                text += &respell(&part[..part.len() - rest.len()]);
                text += rest;
            } else {
                text += part;
            }
        }
        write_now(text.as_bytes())
    }
}

pub fn write_now(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// `codes` are those of one escape that sets a style, such as `1;38;5;9`.
fn respell(codes: &str) -> String {
    let codes: Vec<u16> = codes
        .split(';')
        .map(|code| code.parse().unwrap_or(0))
        .collect();
    let mut rest = &codes[..];
    let mut spelled = Vec::new();
    while !rest.is_empty() {
        let length = match *rest {
            [_, INDEXED, _, ..] => 3,
            [_, RGB, _, _, _, ..] => 5,
            _ => 1,
        };
        match rest[..length] {
            [plane @ (FOREGROUND | BACKGROUND), INDEXED, index @ 0..16] => {
                spelled.push(short_code(plane, index))
            }
            _ => spelled.extend(&rest[..length]),
        }
        rest = &rest[length..];
    }
    let words: Vec<String> = spelled.iter().map(u16::to_string).collect();
    words.join(";")
}

/// The eight basic colours' codes start 8 below their plane's, and the bright ones' 60 further on.
fn short_code(plane: u16, index: u16) -> u16 {
    let basic = plane - 8 + index % 8;
    let is_bright = index >= 8;
    if is_bright { basic + 60 } else { basic }
}
