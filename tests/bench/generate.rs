//! Large logs, shaped like those of real builds.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;
pub const NEEDLE: &str = "use of undeclared identifier";

const FAILURE: &str = "\
FAILED: lib/sched/clock.cpp.o
/src/lib/sched/clock.cpp:41:17: error: use of undeclared identifier 'tick'
   41 |   return load(tick);
      |               ^
1 error generated.
ninja: build stopped: subcommand failed.
";

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Progress lines and long commands with `-Werror`.
    Ninja,
    /// Short stamped lines with colour, groups and warnings.
    Actions,
}

fn lines(style: Style, n: u64) -> String {
    let part = n % 977;
    match (style, n % 250) {
        (Style::Ninja, 0) => format!(
            "/src/lib/part{part}/table.cpp:{}:9: warning: unused variable 'spare' [-Wunused-variable]\n",
            n % 400
        ),
        (Style::Ninja, step) if step % 10 == 1 => {
            let includes: String = (0..30)
                .map(|folder| format!("-I/build/include/part{folder}/generated "))
                .collect();
            format!(
                "/usr/bin/c++ {includes}-O2 -fexceptions -Werror=return-type -Werror=format -o part{part}.o -c /src/lib/part{part}.cpp\n"
            )
        }
        (Style::Ninja, step) if step % 2 == 0 => {
            format!(
                "[{n}/9999999] Building CXX object lib/part{part}/CMakeFiles/part{part}.dir/table.cpp.o\n"
            )
        }
        (Style::Ninja, _) => format!(
            "copying build/lib/part{part}/include/table.h to /opt/stage/include/part{part}\n"
        ),
        (Style::Actions, 0) => format!(
            "##[group]Run ./scripts/step{part}.sh\n\x1b[36;1m./scripts/step{part}.sh\x1b[0m\nshell: bash\n##[endgroup]\n"
        ),
        (Style::Actions, step) if step % 60 == 7 => {
            format!(
                "warning: package widget-{part} is deprecated, and error reports will be ignored\n"
            )
        }
        (Style::Actions, step) if step % 12 == 3 => {
            format!(
                "\x1b[32m✓\x1b[0m handles input {part} \x1b[2m({} ms)\x1b[0m\n",
                n % 90
            )
        }
        (Style::Actions, step) if step % 3 == 1 => {
            format!(
                "Downloading https://example.com/packages/widget-{part}-1.{}.0.tar.gz (12 kB)\n",
                part % 9
            )
        }
        (Style::Actions, _) => {
            format!("copying build/lib/widget_{part}/module.py to dist/widget_{part}\n")
        }
    }
}

/// Writes `bytes` of passing output, with one compiler error nine tenths of the way in if it `fails`.
pub fn log(path: &Path, style: Style, bytes: u64, mut fails: bool) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let (mut out, mut written) = (
        BufWriter::with_capacity(1 << 20, File::create(path).unwrap()),
        0,
    );
    let stamp = if style == Style::Actions {
        "2026-03-01T10:00:00.0000000Z "
    } else {
        ""
    };
    for n in 0.. {
        let mut text = lines(style, n);
        if written >= bytes / 10 * 9 && std::mem::take(&mut fails) {
            text = match style {
                Style::Ninja => FAILURE.into(),
                Style::Actions => format!(
                    "##[group]Run ninja\n##[endgroup]\n{FAILURE}##[error]Process completed with exit code 1.\n{}",
                    lines(style, 0)
                ),
            };
        }
        for line in text.split_inclusive('\n') {
            write!(out, "{stamp}{line}").unwrap();
            written += (stamp.len() + line.len()) as u64;
        }
        if written >= bytes {
            break;
        }
    }
    if style == Style::Actions {
        writeln!(out, "{stamp}Cleaning up orphan processes").unwrap();
    }
    out.into_inner().unwrap().sync_all().unwrap();
}

fn random_bytes() -> Vec<u8> {
    let states = std::iter::successors(Some(1u64), |state| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    });
    states
        .skip(1)
        .take(100_000_000)
        .map(|state| (state >> 56) as u8)
        .collect()
}

type Awkward = (&'static str, fn() -> Vec<u8>);

pub const AWKWARD: [Awkward; 6] = [
    ("a line of 100 MB", || {
        ("an error, ".repeat(10_000_000) + "\n" + FAILURE).into()
    }),
    ("50 million empty lines", || {
        ("\n".repeat(50_000_000) + FAILURE).into()
    }),
    ("a million distinct errors", || {
        ((0..1_000_000)
            .map(|n| format!("f{n}.c:1:1: error: v{n} is unknown\n"))
            .collect::<String>()
            + FAILURE)
            .into()
    }),
    ("a trace two million frames deep", || {
        ("java.lang.StackOverflowError\n".to_owned()
            + &"\tat a.Tree.walk(Tree.java:9)\n".repeat(2_000_000)
            + FAILURE)
            .into()
    }),
    ("half a million unclosed groups", || {
        ("##[group]Run part\n".repeat(500_000) + FAILURE).into()
    }),
    ("100 MB of random bytes", random_bytes),
];
