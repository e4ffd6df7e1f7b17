//! Imports flow as the tables of `docs/architecture.md` say. Test code may use any layer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::{Sandbox, project};

#[test]
fn imports_flow_as_the_architecture_page_says() {
    let code = ProductCode::read(project("").into());
    for parent in ["src", "src/diagnose", "src/remote", "src/tui"] {
        let faults = code.upward_imports(parent);
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// A path from the crate's root: `crate::text::width` is `["text", "width"]`.
type ItemPath = Vec<String>;

struct Import {
    module: ItemPath,
    item: ItemPath,
}

/// The modules that `src/lib.rs` leads to, without those marked `#[cfg(test)]`.
struct ProductCode {
    root: PathBuf,
    modules: BTreeSet<ItemPath>,
    /// Every path that starts with `crate`, `super` or `self`, whether in a `use` or not.
    imports: Vec<Import>,
}

impl ProductCode {
    fn read(root: PathBuf) -> Self {
        let mut code = Self {
            root,
            modules: BTreeSet::new(),
            imports: Vec::new(),
        };
        code.scan(tokens_of(&code.root.join("src/lib.rs")), &[]);
        code
    }

    /// Checks the table of the modules in the folder `parent`. Each may use only those in earlier rows.
    ///
    /// A file with no row passes its imports on to its users. What the parent itself defines or re-exports is above
    /// every row.
    fn upward_imports(&self, parent: &str) -> Vec<String> {
        let rows = self.rows_of(parent);
        let parent: ItemPath = parent.split('/').skip(1).map(String::from).collect();
        let child = |name: &str| [&parent[..], &[name.to_owned()]].concat();
        let mut faults = Vec::new();
        for (layer, row) in &rows {
            let mut reached = BTreeSet::from([layer.as_str()]);
            let mut pending = vec![child(layer)];
            while let Some(user) = pending.pop() {
                for Import { module, item } in &self.imports {
                    if !module.starts_with(&user) || !item.starts_with(&parent) {
                        continue;
                    }
                    let used = item.get(parent.len()).map_or("", String::as_str);
                    if reached.contains(used) || rows.get(used).is_some_and(|other| other < row) {
                        continue;
                    }
                    if !rows.contains_key(used) && self.modules.contains(&child(used)) {
                        reached.insert(used);
                        pending.push(child(used));
                    } else {
                        let (module, item) = (module.join("::"), item.join("::"));
                        faults.push(format!("{layer} is below crate::{item}, used in {module}"));
                    }
                }
            }
        }
        faults
    }

    /// The row of each module in `parent` that the page lists. Fails unless that is at least every folder.
    fn rows_of(&self, parent: &str) -> BTreeMap<String, usize> {
        let page = fs::read_to_string(self.root.join("docs/architecture.md")).unwrap();
        let prefix = format!("{parent}/");
        let folder = self.root.join(parent);
        let mut rows = BTreeMap::new();
        // Matches: "| `src/remote/checkout.rs`, `src/remote/session` | Their job |"
        let first_cells = page
            .lines()
            .filter_map(|line| line.strip_prefix('|')?.split('|').next());
        for (row, cell) in first_cells.enumerate() {
            let names = cell
                .split('`')
                .filter_map(|path| path.strip_prefix(&prefix));
            for name in names.filter(|name| !name.contains('/')) {
                assert!(folder.join(name).exists(), "there is no {prefix}{name}");
                rows.entry(name.trim_end_matches(".rs").to_owned())
                    .or_insert(row);
            }
        }
        for entry in fs::read_dir(&folder).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            let needs_row = entry.path().is_dir() && name != "tests";
            assert!(
                !needs_row || rows.contains_key(&name),
                "the page lacks {prefix}{name}"
            );
        }
        rows
    }

    fn scan(&mut self, tokens: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        let mut is_test_only = false;
        while let [first, after @ ..] = rest {
            let from_first = std::mem::replace(&mut rest, after);
            match (first, after) {
                (TokenTree::Group(group), _) => {
                    is_test_only |= is_test_attribute(&group.stream());
                    self.scan(group.stream(), module);
                }
                // The `crate` of `pub(crate)` imports nothing.
                (TokenTree::Ident(word), [TokenTree::Group(_), more @ ..]) if word == "pub" => {
                    rest = more
                }
                (TokenTree::Ident(word), _) if word == "pub" => {}
                (TokenTree::Ident(word), [name, body, more @ ..]) if word == "mod" => {
                    rest = more;
                    if !std::mem::take(&mut is_test_only) {
                        self.scan_module([module, &[name.to_string()]].concat(), body);
                    }
                }
                (TokenTree::Ident(word), _) => {
                    is_test_only = false;
                    if word == "crate" || word == "super" || word == "self" {
                        rest = self.scan_path(from_first, module, module.to_vec());
                    }
                }
                _ => {}
            }
        }
    }

    /// `body` is the module's block, or the `;` of one that has its own file.
    fn scan_module(&mut self, module: ItemPath, body: &TokenTree) {
        let folder = self.root.join("src").join(module.join("/"));
        let file = folder.with_extension("rs");
        let tokens = match body {
            TokenTree::Group(block) => block.stream(),
            _ if file.exists() => tokens_of(&file),
            _ => tokens_of(&folder.join("mod.rs")),
        };
        self.scan(tokens, &module);
        self.modules.insert(module);
    }

    /// Follows the path at the start of `tokens` from `item`, into any braces. Returns the tokens after it.
    fn scan_path<'a>(
        &mut self,
        mut tokens: &'a [TokenTree],
        module: &[String],
        mut item: ItemPath,
    ) -> &'a [TokenTree] {
        while let [first, after @ ..] = tokens {
            match first {
                TokenTree::Ident(word) if word == "crate" => item.clear(),
                TokenTree::Ident(word) if word == "super" => _ = item.pop(),
                TokenTree::Ident(word) if word == "self" => {}
                TokenTree::Ident(word) => item.push(word.to_string()),
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let list = Vec::from_iter(group.stream());
                    let branches = list.split(|token| is_punctuation(token, ','));
                    for branch in branches.filter(|branch| !branch.is_empty()) {
                        self.scan_path(branch, module, item.clone());
                    }
                    return after;
                }
                _ => break,
            }
            tokens = after;
            match after {
                [one, two, more @ ..] if is_punctuation(one, ':') && is_punctuation(two, ':') => {
                    tokens = more
                }
                _ => break,
            }
        }
        let module = module.to_vec();
        self.imports.push(Import { module, item });
        tokens
    }
}

fn tokens_of(file: &Path) -> TokenStream {
    match fs::read_to_string(file) {
        Ok(code) => code.parse().unwrap(),
        Err(error) => panic!("{}: {error}", file.display()),
    }
}

// Matches the inside of "#[cfg(test)]" and "#[cfg(all(test, unix))]".
fn is_test_attribute(tokens: &TokenStream) -> bool {
    let text = tokens.to_string().replace(' ', "");
    text == "cfg(test)" || text.starts_with("cfg(all(test,")
}

fn is_punctuation(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == wanted)
}

/// The faults of a made-up crate in which `src/middle/part.rs` holds `code`.
fn faults_with(code: &str) -> Vec<String> {
    let table = "| `src/low` |\n| `src/middle`, `src/peer.rs` |\n| `src/high` |\n";
    let modules = "mod high; mod low; mod middle; mod peer; mod leaf; mod glue;";
    let sandbox = Sandbox::new();
    sandbox
        .write("docs/architecture.md", table)
        .write("src/lib.rs", format!("{modules} pub use high::Report;"))
        .write("src/low/mod.rs", "")
        .write("src/peer.rs", "")
        .write("src/leaf.rs", "use crate::low::Line;")
        .write("src/glue.rs", "use crate::high::Report;")
        .write("src/high/mod.rs", "use crate::{glue, low, middle};")
        .write("src/middle/mod.rs", "#[cfg(test)] mod tests; mod part;")
        .write("src/middle/tests.rs", "use crate::high::Report;")
        .write("src/middle/part.rs", code);
    ProductCode::read(sandbox.path("")).upward_imports("src")
}

#[test]
fn an_upward_import_is_caught_in_any_form() {
    for code in [
        "use crate::high::Report;",
        "use crate::{high};",
        "use crate::{low::{Line, Page}, high::Report,};",
        "use super::super::high;",
        "use super::{super::high, Part};",
        "use crate::Report;",
        "use crate::*;",
        "use crate as root;",
        "use crate::peer::Part;",
        "use crate::glue::join;",
        "fn show() { println!(\"{}\", crate::high::NAME); }",
        "mod inner { use super::super::super::high; }",
        "#[cfg(test)]\nmod tests;\nuse crate::high;",
        "#[cfg(test)]\nmod tests { use super::*; }\nuse crate::high;",
        "#[cfg(test)]\nuse std::fs;\nmod inner { use crate::high; }",
        "#[cfg(not(test))]\nmod inner { use crate::high; }",
    ] {
        assert_eq!(faults_with(code).len(), 1, "{code}");
    }
}

#[test]
fn downward_imports_and_test_code_are_allowed() {
    for code in [
        "use crate::{leaf, low::Line, middle::Part};",
        "use super::{Part, super::low};",
        "pub(crate) mod inner { use super::super::Part; }",
        "/// See `crate::high`.\nconst NAME: &str = \"crate::high\";",
        "#[cfg(test)]\npub mod tests { use crate::high; }",
        "#[cfg(all(test, unix))]\nmod tests { use crate::Report; }",
    ] {
        assert_eq!(faults_with(code), [""; 0], "{code}");
    }
}
