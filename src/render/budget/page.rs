//! A document whose every line has a rank, so that it can be cut to any size.

use crate::text::count;
use crate::text::secrets::Masker;

/// Filling stops after this many items that did not fit.
const MOST_SKIPPED: usize = 12;
/// The noun for each `ItemKind`, in the order of its variants.
const NOUNS: [&str; 6] = ["failure", "job", "target", "log line", "command", "detail"];

/// The kind of an item, for the note on what was left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Failure,
    Job,
    Target,
    LogLine,
    Command,
    Detail,
}

pub enum BlockStyle {
    Plain,
    /// Lines of the log.
    Quoted,
}

/// What differs between the forms of a page.
#[derive(Clone, Copy)]
pub struct Layout {
    pub between_blocks: &'static str,
    /// Sets off lines of the log.
    pub quote: fn(&str) -> String,
    /// A row for a line of the log, from its number and its text.
    pub row: fn(u64, &str) -> String,
    /// The most columns of a line's text.
    pub widest_row: usize,
}

struct RankedItem {
    text: String,
    kind: ItemKind,
    /// Items with a lower rank are kept first.
    rank: u32,
    /// Log lines are skipped between this item and the next.
    is_before_gap: bool,
}

/// Items that are printed together, if any of them is.
struct ItemBlock {
    /// Printed above the items.
    intro: String,
    style: BlockStyle,
    /// The index of the block's first item.
    start: usize,
    /// The index of the section's heading. The block is dropped if that is.
    heading: Option<usize>,
}

pub struct RankedPage {
    pub layout: Layout,
    items: Vec<RankedItem>,
    blocks: Vec<ItemBlock>,
    heading: Option<usize>,
    /// The items that were never added, because a list was too long.
    unlisted: KindCounts,
}

/// A number for each `ItemKind`, in the order of `NOUNS`.
type KindCounts = [usize; NOUNS.len()];

impl RankedPage {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            items: Vec::new(),
            blocks: Vec::new(),
            heading: None,
            unlisted: KindCounts::default(),
        }
    }

    /// Starts a section, whose blocks are shown only if its heading is.
    pub fn start_section(&mut self, heading: String, kind: ItemKind, rank: u32) {
        self.heading = None;
        self.add_paragraph(heading, kind, rank);
        self.heading = Some(self.items.len() - 1);
    }

    pub fn end_section(&mut self) {
        self.heading = None;
    }

    pub fn start_block(&mut self, intro: &str, style: BlockStyle) {
        self.blocks.push(ItemBlock {
            intro: intro.to_owned(),
            style,
            start: self.items.len(),
            heading: self.heading,
        });
    }

    pub fn add(&mut self, text: String, kind: ItemKind, rank: u32) {
        let rank = rank.max(self.heading.map_or(0, |heading| self.items[heading].rank));
        self.items.push(RankedItem {
            text,
            kind,
            rank,
            is_before_gap: false,
        });
    }

    /// Starts a block whose first item is `text`.
    pub fn add_paragraph(&mut self, text: String, kind: ItemKind, rank: u32) {
        self.start_block("", BlockStyle::Plain);
        self.add(text, kind, rank);
    }

    pub fn add_gap(&mut self) {
        if let Some(last) = self.items.last_mut() {
            last.is_before_gap = true;
        }
    }

    pub fn leave_out(&mut self, kind: ItemKind, count: usize) {
        self.unlisted[kind as usize] += count;
    }

    pub fn mask_everywhere(&mut self, masker: &Masker) {
        masker.mask_known(self.items.iter_mut().map(|item| &mut item.text));
    }

    /// Renders as many items as fit into `budget` bytes, chosen in order of rank.
    pub fn within(&self, budget: u64) -> String {
        let budget = budget.try_into().unwrap_or(usize::MAX);
        let mut waiting: Vec<usize> = (0..self.items.len()).collect();
        waiting.sort_by_key(|&item| self.items[item].rank);
        let mut kept = vec![false; self.items.len()];
        let mut rest = &waiting[..];
        for _ in 0..MOST_SKIPPED {
            let fitting = self.count_fitting(&kept, rest, budget);
            for &item in &rest[..fitting] {
                kept[item] = true;
            }
            rest = rest.get(fitting + 1..).unwrap_or_default();
        }
        let text = self.render(&kept);
        if text.len() <= budget {
            return text;
        }
        let too_small = "Nothing fits.\n";
        if too_small.len() <= budget {
            too_small.into()
        } else {
            String::new()
        }
    }

    /// How many of the first `candidates` fit beside those that are `kept`.
    fn count_fitting(&self, kept: &[bool], candidates: &[usize], budget: usize) -> usize {
        let fits = |count: usize| {
            let mut with_them = kept.to_vec();
            for &item in &candidates[..count] {
                with_them[item] = true;
            }
            self.render(&with_them).len() <= budget
        };
        // Keeping everything removes the note on what was left out, so that may fit where a little less does not.
        if candidates.is_empty() || fits(candidates.len()) {
            return candidates.len();
        }
        let mut fitting = 0;
        let mut too_many = candidates.len();
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            if fits(middle) {
                fitting = middle;
            } else {
                too_many = middle;
            }
        }
        fitting
    }

    fn render(&self, kept: &[bool]) -> String {
        let mut paragraphs = Vec::new();
        let mut left_out = self.unlisted;
        for (position, block) in self.blocks.iter().enumerate() {
            // Items under a dropped heading are not counted as left out.
            if block.heading.is_some_and(|heading| !kept[heading]) {
                continue;
            }
            let next_block = self.blocks.get(position + 1);
            let end = next_block.map_or(self.items.len(), |next| next.start);
            let items = &self.items[block.start..end];
            let lines = block.lines(items, &kept[block.start..end], &mut left_out);
            if !lines.is_empty() {
                paragraphs.push(block.paragraph(&lines.join("\n"), &self.layout));
            }
        }
        paragraphs.extend(note_of_left_out(left_out));
        paragraphs.join(self.layout.between_blocks) + "\n"
    }
}

fn note_of_left_out(counts: KindCounts) -> Option<String> {
    let mut parts = Vec::new();
    for (number, noun) in counts.into_iter().zip(NOUNS) {
        if number > 0 {
            parts.push(count(number, noun));
        }
    }
    if parts.is_empty() {
        return None;
    }
    Some(format!("Left out for space: {}.", parts.join(", ")))
}

impl ItemBlock {
    /// The texts of the `items` that are `kept`. The others are counted in `left_out`.
    fn lines<'a>(
        &self,
        items: &'a [RankedItem],
        kept: &[bool],
        left_out: &mut KindCounts,
    ) -> Vec<&'a str> {
        let mut lines = Vec::new();
        let mut follows_gap = false;
        for (item, &is_kept) in items.iter().zip(kept) {
            if !is_kept {
                left_out[item.kind as usize] += 1;
                follows_gap = !lines.is_empty();
                continue;
            }
            if follows_gap && matches!(self.style, BlockStyle::Quoted) {
                lines.push("…");
            }
            lines.push(&item.text);
            follows_gap = item.is_before_gap;
        }
        lines
    }

    fn paragraph(&self, lines: &str, layout: &Layout) -> String {
        match self.style {
            BlockStyle::Plain => format!("{}{lines}", self.intro),
            BlockStyle::Quoted => format!("{}{}", self.intro, (layout.quote)(lines)),
        }
    }
}
