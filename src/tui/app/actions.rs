//! What each key does.

use super::{App, Effect, Overlay, Pane};
use crate::analysis::words::count;
use crate::model::Span;
use crate::source::reason;
use crate::tui::keys::{Action, Way};
use crate::tui::log::place_in;
use crate::tui::outside;
use crate::tui::panes::{self, Target};
use crate::tui::prompt::Purpose;

/// Terminals drop a longer request to copy.
const MOST_COPIED: usize = 70_000;

impl App {
    pub(super) fn act(&mut self, action: Action) {
        match action {
            Action::Line(_)
            | Action::Page(_)
            | Action::HalfPage(_)
            | Action::Edge(_)
            | Action::Sideways(_)
            | Action::Fold => match self.focus {
                Pane::Log => self.act_in_log(action),
                pane => self.act_in_list(pane, action),
            },
            Action::Cause
            | Action::FirstError
            | Action::Error(_)
            | Action::Warning(_)
            | Action::Job(_)
            | Action::Run(_) => self.jump(action),
            Action::Match(way) => self.go_to_match(way),
            Action::GoTo => self.open_prompt(Purpose::Line),
            Action::Search => self.open_prompt(Purpose::Search),
            Action::Filter => self.open_prompt(Purpose::Filter),
            Action::SearchFailure => self.search_for_failure(),
            Action::Diff => self.toggle_diff(),
            Action::AllFolds | Action::Wrap | Action::Stamps | Action::Symbols | Action::Raw => {
                self.change_display(action)
            }
            Action::Pane(way) => self.change_focus(way),
            Action::Grid if self.update.report.runs.len() > 1 => {
                self.message = Some("with several runs, the matrix is jobs by runs".into())
            }
            Action::Grid => self.matrix.as_list ^= true,
            Action::OnlyFailed => self.matrix.only_failed ^= true,
            Action::Zoom => self.layout.zoomed ^= true,
            Action::ToggleMatrix => self.layout.toggle(Pane::Matrix),
            Action::ToggleFailures => self.layout.toggle(Pane::Failures),
            Action::Follow => self.follow(),
            Action::Rerun => self.rerun(),
            Action::Interrupt => match self
                .options
                .build
                .as_ref()
                .filter(|build| build.is_running())
            {
                Some(build) => {
                    build.interrupt();
                    self.message = Some("stopping the build; Ctrl-c again kills it".into());
                }
                None => self.effects.push(Effect::Quit),
            },
            Action::Select => {
                self.anchor = self
                    .here()
                    .map(|(_, line)| line)
                    .filter(|_| self.anchor.is_none())
            }
            Action::Copy => self.copy(),
            Action::Edit => self.edit(),
            Action::Notes => self.overlay = Some((Overlay::Notes, 0)),
            Action::Help => self.overlay = Some((Overlay::Help, 0)),
            Action::Cancel => self.cancel(),
            Action::Redraw => self.effects.push(Effect::Redraw),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.effects.push(Effect::Quit),
        }
    }

    fn jump(&mut self, action: Action) {
        self.moved();
        match action {
            Action::FirstError => self.go_to_first_error(),
            Action::Error(way) => self.go_to_next_mark(way, false),
            Action::Warning(way) => self.go_to_next_mark(way, true),
            Action::Job(way) => self.go_to_job(way),
            Action::Run(way) => self.go_to_run(way),
            _ => self.go_to_cause(),
        }
    }

    pub(super) fn act_in_log(&mut self, action: Action) {
        if action == Action::Edge(Way::Forward) {
            return self.follow();
        }
        self.moved();
        let had_effect = self.with_view(|view, lens| {
            match action {
                Action::Line(way) => view.step(lens, way),
                Action::Page(way) => {
                    view.scroll(lens, way.sign() * (lens.height as isize - 1).max(1))
                }
                Action::HalfPage(way) => {
                    view.scroll(lens, way.sign() * (lens.height as isize / 2).max(1))
                }
                Action::Edge(way) => view.go_to_edge(lens, way),
                Action::Sideways(way) => {
                    view.left = view
                        .left
                        .saturating_add_signed(way.sign() * (lens.width as isize / 2))
                }
                _ => return view.toggle_fold(lens),
            }
            true
        });
        if had_effect == Some(false) && self.filter.is_some() {
            self.cancel_filter();
        }
        self.follow_cursor();
    }

    fn act_in_list(&mut self, pane: Pane, action: Action) {
        let page = self
            .layout
            .area(pane)
            .map_or(1, |area| area.height.saturating_sub(3).max(1)) as isize;
        let by = match action {
            Action::Line(way) => way.sign(),
            Action::Page(way) | Action::HalfPage(way) => way.sign() * page,
            Action::Edge(way) => way.sign() * (isize::MAX / 2),
            Action::Sideways(way) if pane == Pane::Matrix => {
                return self.choose(panes::sideways(self, way));
            }
            Action::Fold
                if pane == Pane::Matrix
                    && self.matrix.toggle_steps(&self.update.report, self.cell) =>
            {
                return;
            }
            Action::Fold => {
                self.choose(panes::neighbour(self, pane, 0));
                self.focus = Pane::Log;
                return;
            }
            _ => return,
        };
        self.choose(panes::neighbour(self, pane, by));
    }

    /// Goes to what a row of a pane stands for.
    pub(super) fn choose(&mut self, target: Option<Target>) {
        let Some(target) = target else { return };
        self.moved();
        match target {
            Target::Job(cell) => self.select(cell),
            Target::Step(cell, index, span) => {
                let cause = self
                    .update
                    .report
                    .job(cell)
                    .and_then(|job| job.cause())
                    .map(|cause| (cause.extent, cause.line));
                match (span, cause) {
                    (Some(span), Some((extent, line))) if span.holds(extent.log, line) => {
                        self.go(extent.log, line, extent.last)
                    }
                    (Some(span), _) => self.go(span.log, span.first, span.last),
                    (None, _) => self.message = Some("the input has no lines of this step".into()),
                }
                (self.cell, self.matrix.step) = (cell, Some(index));
            }
            Target::Failure(index) => self.go_to_failure(index),
            Target::Match(row, log, line) => {
                self.result = row;
                self.go(log, line, line);
            }
            Target::Line(line) => {
                self.view.iter_mut().for_each(|view| view.cursor = line);
                self.follow_cursor();
            }
        }
    }

    fn change_display(&mut self, action: Action) {
        let display = &mut self.display;
        let (setting, name) = match action {
            Action::AllFolds => (&mut display.unfolded, "all folds open"),
            Action::Wrap => (&mut display.wrap, "wrapping"),
            Action::Stamps => (&mut display.stamps, "timestamps"),
            Action::Symbols => (&mut display.original, "full paths and symbols"),
            _ => (&mut display.raw, "raw text"),
        };
        *setting ^= true;
        self.message = Some(format!("{name}: {}", if *setting { "on" } else { "off" }));
        self.with_view(|view, lens| {
            if action == Action::AllFolds {
                view.reset_folds();
            }
            view.left = 0;
            view.keep_cursor_in_sight(lens);
        });
    }

    fn change_focus(&mut self, way: Way) {
        // On a narrow screen, Tab first brings up the panes that stayed away.
        if Pane::ALL
            .iter()
            .all(|&pane| pane == Pane::Log || self.layout.area(pane).is_none())
        {
            self.focus = self.layout.summon(&self.update.report);
            return;
        }
        let shown: Vec<_> = Pane::ALL
            .into_iter()
            .filter(|&pane| self.layout.area(pane).is_some())
            .collect();
        let at = shown
            .iter()
            .position(|&pane| pane == self.focus)
            .unwrap_or(0) as isize;
        self.focus = shown[(at + way.sign()).rem_euclid(shown.len() as isize) as usize];
    }

    fn follow(&mut self) {
        self.moved();
        (self.following, self.focus) = (true, Pane::Log);
        self.with_view(|view, lens| view.go_to_edge(lens, Way::Forward));
        self.follow_cursor();
        // Back at the end of the build that is going on, the user is again taken to its cause.
        self.automatic = self.is_running() && self.update.report.opening() == Some(self.cell);
    }

    fn rerun(&mut self) {
        match self.options.build.as_ref().map(|build| build.start()) {
            Some(Ok(())) => (self.automatic, self.filter) = (true, None),
            Some(Err(error)) => {
                self.message = Some(format!("cannot run the command: {}", reason(&error)))
            }
            None => {
                self.message =
                    Some("r reruns a build that was started with: whyred run -- COMMAND".into())
            }
        }
    }

    fn cancel_filter(&mut self) {
        let line = self
            .with_view(|view, lens| view.cursor_item(lens))
            .flatten()
            .map(|item| item.first);
        self.filter = None;
        self.with_view(|view, lens| view.show(lens, line.unwrap_or(view.cursor), 0, false));
    }

    fn cancel(&mut self) {
        if self.anchor.take().is_some() || self.searching.active.take().is_some() {
            return;
        }
        if self.filter.is_some() {
            self.cancel_filter()
        } else {
            self.focus = Pane::Log
        }
    }

    fn copy(&mut self) {
        let Some(((log, _), item)) = self.here().zip(
            self.with_view(|view, lens| view.cursor_item(lens))
                .flatten(),
        ) else {
            return;
        };
        let (span, filtered) = match self.anchor.take() {
            Some(anchor) => (
                Span {
                    log,
                    first: anchor.min(item.first),
                    last: anchor.max(item.last),
                },
                true,
            ),
            None => (
                self.finding_here().map_or(
                    Span {
                        log,
                        first: item.first,
                        last: item.last,
                    },
                    |(_, span)| span,
                ),
                false,
            ),
        };
        let (mut text, mut copied, mut is_cut) = (String::new(), 0, false);
        self.with_view(|view, lens| {
            let next = |line: u64| match lens.filter.filter(|_| filtered) {
                Some((search, _)) => search.nth(
                    lens.report,
                    Span {
                        first: line,
                        ..span
                    },
                    0,
                ),
                None => Some(line).filter(|&line| line <= span.last),
            };
            for line in std::iter::successors(next(span.first), |line| next(line + 1)) {
                let own = view.text(lens.log, line);
                is_cut = copied > 0 && text.len() + own.len() > MOST_COPIED;
                if is_cut {
                    break;
                }
                text.extend([own.trim_end(), "\n"]);
                copied += 1;
            }
        });
        self.effects.push(Effect::Write(outside::clipboard(&text)));
        self.message = Some(format!(
            "copied {}{}",
            count(copied, "line"),
            if is_cut {
                ": a terminal takes no more"
            } else {
                ""
            }
        ));
    }

    fn edit(&mut self) {
        let named = self
            .with_view(|view, lens| place_in(&view.text(lens.log, view.cursor)))
            .flatten();
        let found = self.finding_here().map(|(finding, _)| finding);
        // On a headline the finding knows best; on a frame or a note, the line itself does.
        let on_headline =
            found.filter(|finding| Some((finding.extent.log, finding.line)) == self.here());
        let location = on_headline
            .and_then(|finding| finding.location.clone())
            .or(named)
            .or_else(|| found.or(self.pinned())?.location.clone());
        match location
            .ok_or_else(|| "this line names no source file".into())
            .and_then(|location| outside::editor(&location))
        {
            Ok(command) => self.effects.push(Effect::Run(command)),
            Err(why) => self.message = Some(why),
        }
    }
}
