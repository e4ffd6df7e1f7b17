//! Output that a Python script printed as a bytes literal.

/// The bytes that a line stands for, if all of it is a literal.
pub fn decode(line: &[u8]) -> Option<Vec<u8>> {
    let [b'b', quote @ (b'\'' | b'"'), inside @ .., end] = line.trim_ascii_end() else {
        return None;
    };
    if end != quote {
        return None;
    }
    let mut bytes = Vec::with_capacity(inside.len());
    let mut rest = inside.iter().copied();
    while let Some(byte) = rest.next() {
        if byte == *quote {
            return None;
        }
        if byte == b'\\' {
            bytes.push(escaped_byte(&mut rest)?);
        } else {
            bytes.push(byte);
        }
    }
    Some(bytes)
}

/// Reads what follows a backslash. These are all the escapes that `repr` writes.
fn escaped_byte(rest: &mut impl Iterator<Item = u8>) -> Option<u8> {
    match rest.next()? {
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'x' => {
            let digits = [rest.next()?, rest.next()?];
            u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok()
        }
        byte @ (b'\\' | b'\'' | b'"') => Some(byte),
        _ => None,
    }
}
