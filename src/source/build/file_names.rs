//! What a file's name says of who writes it.

use std::path::Path;

use crate::text::pattern;

fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// Code, or a build's recipe.
pub fn is_source(path: &Path) -> bool {
    let names = pattern!(
        r"(?x) \.(?:
            c | cc | cpp | cxx | h | hh | hpp | hxx | cu | mm? | S | asm | f90 | rs | go | zig | nim | swift | dart
          | java | kts? | scala | groovy | clj | cs | fs | vb | hs | mli? | exs? | erl | elm | jl | R | lua | pl | pm | t
          | pyi? | pyx | rb | php | [cm]?[jt]s | [jt]sx | vue | svelte | s?css | sh | bash | bats | ps1
          | sql | proto | feature | tex | tf | nix | s?v | vhdl?
          | mk | cmake | gradle | bazel | bzl | csproj | toml | ini | cfg | ya?ml
        )$
        | ^(?: (?:GNUm|M|m)akefile | [Jj]ustfile | (?:Docker|Gem|Rake)file | BUILD | CMakeLists\.txt | meson\.build
          | go\.mod | package\.json | pom\.xml )$"
    );
    names.is_match(&name_of(path))
}

/// Text that people write as often as builds do, unless it is named as a build's.
pub fn is_data(path: &Path) -> bool {
    let name = name_of(path);
    let data = pattern!(r"\.(?:[ct]sv|def|golden|html|inc?|json[5cl]?|md|rst|txt|xml)$|^\.env");
    let output = pattern!(
        r"(?x) ^TEST- | (?: ^ | [-_.] )
        (?: artifact | build | coverage | generated | junit | log | out | output | report | result | stamp )
        s? [-_.0-9]"
    );
    data.is_match(&name) && !output.is_match(&name)
}

pub fn is_output_folder(path: &Path) -> bool {
    pattern!(r"^(?:_?build|coverage|dist|node_modules|out|target)$").is_match(&name_of(path))
}

/// An editor's swap file, backup or lock.
pub fn is_editor_file(path: &Path) -> bool {
    pattern!(r"^\..*\.(?:sw[pox]|kate-swp)$|[~#]$|^\.#|^\.DS_Store$").is_match(&name_of(path))
}
