//! Translates the build machine's paths into paths that work in another checkout.

use std::sync::Arc;

use crate::model::Reproduce;
use crate::rules::Wording;
use crate::text::path::{is_absolute, resolved};
use crate::text::shell::{self, not_an_option};

/// Where a command runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Folder {
    Root,
    /// Relative to the root.
    Inside(String),
    /// An absolute path, in a log that does not show where its checkout is.
    Absolute(String),
}

impl Folder {
    pub fn with_command(&self, command: &str) -> Reproduce {
        let mut reproduce = Reproduce {
            command: command.into(),
            directory: None,
            is_narrower: false,
        };
        match self {
            Self::Root => {}
            Self::Inside(directory) => reproduce.directory = Some(not_an_option(directory)),
            Self::Absolute(path) => {
                reproduce.command = format!("cd {} && {command}", shell::quote(path)).into();
            }
        }
        reproduce
    }

    /// Empty for the root.
    pub fn path(&self) -> &str {
        match self {
            Self::Root => "",
            Self::Inside(path) | Self::Absolute(path) => path,
        }
    }

    fn parts(&self) -> Vec<&str> {
        match self {
            Self::Inside(directory) => directory.split('/').collect(),
            Self::Root | Self::Absolute(_) => Vec::new(),
        }
    }
}

pub struct PathMapper<'a> {
    /// The checkout's root on the build machine, if the log names it.
    pub root: Option<Arc<str>>,
    pub wording: &'a Wording,
}

impl PathMapper<'_> {
    /// The parts of an absolute path after the root. `None` if it is not known to be in the checkout.
    fn parts_inside(&self, path: &str) -> Option<Vec<String>> {
        let path = path.replace('\\', "/");
        let named = self.root.as_ref().map(|root| root.replace('\\', "/"));
        let usual = self.wording.checkout_of(&path);
        let mut roots = named.iter().chain(&usual);
        let rest = roots.find_map(|root| path_under(root, &path))?;
        let parts = rest.split('/').filter(|part| !part.is_empty());
        Some(parts.map(str::to_owned).collect())
    }

    /// The folder that a tool says it works in.
    pub fn folder(&self, path: &str) -> Folder {
        if is_absolute(path) && self.parts_inside(path).is_none() {
            return Folder::Absolute(path.to_owned());
        }
        self.enter(&Folder::Root, path)
    }

    /// Where `cd path` leads. A path that leaves the checkout, or that needs a shell to expand it, gives the root.
    pub fn enter(&self, from: &Folder, path: &str) -> Folder {
        if path == "-" || path.contains(['$', '~', '`', '*']) {
            return Folder::Root;
        }
        let inside = if is_absolute(path) {
            self.parts_inside(path).unwrap_or_default().join("/")
        } else {
            resolved(&from.parts().join("/"), path)
        };
        if inside.is_empty() {
            return Folder::Root;
        }
        Folder::Inside(inside)
    }

    /// An absolute path made relative to the root, if it is known to be in the checkout.
    pub fn path_from_root(&self, path: &str) -> Option<String> {
        Some(self.parts_inside(&resolved("", path))?.join("/"))
    }

    /// A path from the log, as an argument for a command that runs in `folder`.
    pub fn path_from(&self, folder: &Folder, path: &str) -> String {
        if let Folder::Absolute(_) = folder {
            return not_an_option(path);
        }
        let Some(inside) = self.parts_inside(path) else {
            return not_an_option(path);
        };
        let here = folder.parts();
        let shared = here
            .iter()
            .zip(&inside)
            .take_while(|(one, other)| one == other)
            .count();
        let mut parts = vec![".."; here.len() - shared];
        parts.extend(inside[shared..].iter().map(String::as_str));
        if parts.is_empty() {
            return ".".into();
        }
        not_an_option(&parts.join("/"))
    }

    /// The words of a command, with the paths in the checkout made relative to `folder`.
    pub fn relative_words(&self, words: &[String], folder: &Folder) -> Vec<String> {
        let make_relative = |word: &String| {
            if !is_absolute(word) {
                return word.clone();
            }
            let path = self.path_from(folder, word);
            // A program needs a slash, or it is looked for in the PATH.
            if path.contains('/') || path.starts_with('.') {
                path
            } else {
                format!("./{path}")
            }
        };
        words.iter().map(make_relative).collect()
    }
}

/// The rest of a path that is `root` or lies in it.
fn path_under<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(root.trim_end_matches('/'))?;
    if rest.is_empty() {
        return Some(rest);
    }
    rest.strip_prefix('/')
}
