//! The sizes of inputs. `--shrink=N` divides those that go through here, to try a section quickly.

use std::sync::LazyLock;

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

static DIVISOR: LazyLock<u64> = LazyLock::new(|| {
    let divisor_in = |word: String| Some(word.strip_prefix("--shrink=")?.parse().unwrap());
    std::env::args().find_map(divisor_in).unwrap_or(1)
});

pub fn shrunk(size: u64) -> u64 {
    size.div_ceil(*DIVISOR)
}

/// Such as `1 GiB` or `128 MiB`.
pub fn in_words(bytes: u64) -> String {
    match (bytes + MIB / 2) / MIB {
        mebibytes if mebibytes.is_multiple_of(1024) && mebibytes > 0 => {
            format!("{} GiB", mebibytes / 1024)
        }
        mebibytes => format!("{mebibytes} MiB"),
    }
}
