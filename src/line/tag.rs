//! The `##[name]` with which GitHub Actions and Azure Pipelines say what a line is.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Error,
    Warning,
    Notice,
    Debug,
    Command,
    Section,
    Group,
    EndGroup,
}

/// A tag, and how many bytes of its line it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeadingTag {
    pub tag: Tag,
    pub length: usize,
}

impl Tag {
    const ALL: [Self; 8] = [
        Self::Error,
        Self::Warning,
        Self::Notice,
        Self::Debug,
        Self::Command,
        Self::Section,
        Self::Group,
        Self::EndGroup,
    ];

    fn spelling(self) -> &'static str {
        match self {
            Self::Error => "##[error]",
            Self::Warning => "##[warning]",
            Self::Notice => "##[notice]",
            Self::Debug => "##[debug]",
            Self::Command => "##[command]",
            Self::Section => "##[section]",
            Self::Group => "##[group]",
            Self::EndGroup => "##[endgroup]",
        }
    }

    /// The tag that `line` starts with.
    pub fn leading(line: &[u8]) -> Option<LeadingTag> {
        if !line.starts_with(b"##[") {
            return None;
        }
        let tag = Self::ALL
            .into_iter()
            .find(|tag| line.starts_with(tag.spelling().as_bytes()))?;
        let length = tag.spelling().len();
        Some(LeadingTag { tag, length })
    }
}
