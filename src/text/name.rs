//! The bytes that names are made of.

/// Whether a byte can be part of the name of a program, a package or a path.
#[inline]
pub fn is_in_name(byte: u8) -> bool {
    // Nearly every line starts with a name, and a table takes no branch for each kind of byte.
    const IS_NAME: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte: u8 = 0;
        while byte.is_ascii() {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'@');
            byte += 1;
        }
        table
    };
    IS_NAME[usize::from(byte)]
}
