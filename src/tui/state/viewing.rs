//! The way from the state to the log's view: which lines it shows, and the lens that it shows them through.

use super::State;
use super::search::{Filter, FilterKind};
use crate::model::{LogId, Span};
use crate::search::SearchPattern;
use crate::tui::log::{Item, Lens, Narrowing, TextSize, View};
use crate::tui::theme::Theme;

impl State {
    /// The line or the closed fold that the cursor is on.
    pub fn cursor_item(&self) -> Option<Item> {
        self.read_view(View::cursor_item)?
    }

    /// Asks the view something.
    pub fn read_view<T>(&self, read: impl FnOnce(&View, &Lens) -> T) -> Option<T> {
        let view = self.view.as_ref()?;
        Some(read(view, &self.lens(view)))
    }

    pub fn move_view(&mut self, change: impl FnOnce(&mut View, &Lens)) {
        // The lens borrows the state, so the view is taken out of it meanwhile.
        if let Some(mut view) = self.view.take() {
            let lens = self.lens(&view);
            change(&mut view, &lens);
            self.view = Some(view);
        }
    }

    /// For the selected job's lines and findings.
    pub fn job_theme(&self) -> &Theme {
        if self.job().is_some() && !self.report().runs.is_current(self.cell) {
            return &self.past_theme;
        }
        &self.settings.theme
    }

    fn lens(&self, view: &View) -> Lens<'_> {
        let log = view.log;
        let narrowing = self.narrowing(log, view.cursor);
        Lens {
            report: self.report(),
            log: &self.report().logs[log],
            display: self.display,
            narrowing,
            pattern: self.highlighted_pattern(),
            quotes: &self.quotes,
            theme: self.job_theme(),
            size: TextSize {
                columns: self.text_size.columns.max(TextSize::SMALLEST.columns),
                rows: self.text_size.rows.max(TextSize::SMALLEST.rows),
            },
        }
    }

    fn highlighted_pattern(&self) -> Option<&SearchPattern> {
        if let Some(active) = &self.searching.active {
            return Some(&active.pattern);
        }
        match &self.filter.as_ref()?.kind {
            FilterKind::Matching(pattern) => Some(pattern),
            _ => None,
        }
    }

    fn narrowing(&self, log: LogId, cursor: u64) -> Narrowing<'_> {
        if let Some(filter) = &self.filter {
            return Narrowing::Filter {
                search: &filter.search,
                within: self.filtered_span(filter, log, cursor),
                context: self.context,
            };
        }
        match self.clipped_to(log, cursor) {
            Some(spans) => Narrowing::Job(spans),
            None => Narrowing::None,
        }
    }

    /// The lines of a log that a filter chooses from.
    pub fn filtered_span(&self, filter: &Filter, log: LogId, cursor: u64) -> Span {
        if let FilterKind::New(span) = filter.kind
            && span.log == log
        {
            return span;
        }
        let spans = self.clipped_to(log, cursor).unwrap_or_default();
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else {
            return Span::all_of(log);
        };
        let all = Span {
            first: first.first,
            ..*last
        };
        self.report().logs[log].with_later_lines(all)
    }

    /// The selected job's lines in a log, if the view is clipped to those.
    fn clipped_to(&self, log: LogId, cursor: u64) -> Option<&[Span]> {
        let job = self.job_holding(log, cursor)?;
        if self.display.whole_file || !self.is_shared(log) {
            return None;
        }
        let first = job.spans.partition_point(|span| span.log < log);
        let end = job.spans.partition_point(|span| span.log <= log);
        Some(&job.spans[first..end])
    }

    /// Whether a log has the lines of another job than the selected one.
    pub fn is_shared(&self, log: LogId) -> bool {
        let spans = self.report().runs.job_spans(log);
        spans.iter().any(|other| other.cell != self.cell)
    }
}
