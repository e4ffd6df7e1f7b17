//! A finding's frames: the places in its stack trace, or in its chain of instantiations, includes or calls.

use super::lines::LogLine;
use super::places::{self, location_in};
use super::symbols;
use crate::line::LinePart;
use crate::model::{Frame, Location};
use crate::rules::{Phrase, PhraseRole, Wording};
use crate::text::path::file_name;
use crate::text::pattern;
use crate::text::width::clip;

const LONGEST_NAME: usize = 200;
/// Past this many frames, only the project's own are kept, up to twice as many in all.
const MOST_FRAMES: usize = 150;

#[derive(Default)]
pub struct Trace {
    pub frames: Vec<Frame>,
    /// The frames lead through templates, so the error's own place says little about the mistake.
    pub is_instantiation: bool,
    /// The error is in a library's header, and the log shows no project code that led there.
    pub is_in_library: bool,
    /// The file that was being compiled.
    pub unit: Option<String>,
}

impl Trace {
    pub fn own_frame(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.is_own)
    }

    /// The first place that is the project's own, or else the first that is a file.
    pub fn location(&self, wording: &Wording) -> Option<Location> {
        let own = self.own_frame();
        let is_file = |frame: &&Frame| !wording.is_nowhere(&frame.location.file);
        let frame = own.or_else(|| self.frames.iter().find(is_file))?;
        Some(frame.location.clone())
    }

    /// Marks frames in Java-style packages as a library's, unless they share the failed `test`'s domain, as `com.acme`.
    pub fn disown_other_domains(&mut self, test: &str) {
        let is_of_test = |function: &&str| {
            let class = function.rsplit('.').nth(1).unwrap_or_default();
            class.starts_with(char::is_uppercase) && test.starts_with(class)
        };
        let mut functions = self
            .frames
            .iter()
            .filter_map(|frame| frame.function.as_deref());
        let qualified = functions.find(is_of_test).unwrap_or(test);
        if !is_in_package(qualified) {
            return;
        }
        let own_domain = domain_of(qualified).map(str::to_owned);
        for frame in &mut self.frames {
            if let Some(function) = &frame.function
                && is_in_package(function)
            {
                frame.is_own &= domain_of(function) == own_domain.as_deref();
            }
        }
    }
}

/// Reads the frames in a finding's lines. `named` is the place that the line at `headline` gives.
pub fn read(
    lines: &[LogLine],
    headline: usize,
    named: Option<Location>,
    wording: &Wording,
) -> Trace {
    let mut frames = in_stacks(lines, wording);
    let (above, below) = lines.split_at(headline.min(lines.len()));
    // If an error has a chain above it, any chain below it belongs to a note.
    let mut origins = chain(above, PhraseRole::Origin, wording);
    if origins.is_empty() {
        origins = chain(below, PhraseRole::Origin, wording);
    }
    let mut includes = chain(above, PhraseRole::Include, wording);
    let unit = unit_of(&includes, &origins, named.as_ref(), wording);
    let is_instantiation = !origins.is_empty();
    // Including a template does not instantiate it.
    let leading = if is_instantiation {
        &origins
    } else {
        &includes
    };
    let is_led_by_own_code = leading.iter().any(|frame| frame.is_own);
    let is_in_library_header = |place: &Location| is_library_header(&place.file, wording);
    let is_in_library = !is_led_by_own_code && named.as_ref().is_some_and(is_in_library_header);
    if let Some(innermost) = includes.first_mut() {
        innermost.heading = Some("Included from".into());
    }
    frames.append(&mut origins);
    frames.append(&mut includes);

    if let Some(location) = named {
        let line = lines.get(headline).map_or(0, |line| line.at.line);
        put_first(location, line, &mut frames, wording);
    }
    drop_excess(&mut frames);
    Trace {
        frames,
        is_instantiation,
        is_in_library,
        unit,
    }
}

/// The frame that stands for a folded stack: the innermost in the project's own code, or else the innermost of all.
pub fn best_frame(lines: &[&str], wording: &Wording) -> Option<Frame> {
    let line = |text: &&str| LogLine {
        at: LinePart::start_of(0),
        text: (*text).to_owned(),
    };
    let lines: Vec<LogLine> = lines.iter().map(line).collect();
    let trace = read(&lines, lines.len(), None, wording);
    trace.own_frame().or(trace.frames.first()).cloned()
}

/// Whether a name has the form of `shop.Cart.add`.
fn is_in_package(name: &str) -> bool {
    let is_package = |part: &str| {
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        part.starts_with(|first: char| first.is_ascii_lowercase()) && part.bytes().all(is_in_word)
    };
    let mut parts = name.split('.');
    let is_class = |part: &str| part.starts_with(|first: char| first.is_ascii_uppercase());
    parts.next().is_some_and(is_package)
        && parts.find(|part| !is_package(part)).is_some_and(is_class)
}

/// `com.acme.` of `com.acme.shop.Cart.add`.
fn domain_of(function: &str) -> Option<&str> {
    let domain = pattern!(r"^(?:com|org|io|net)\.(?:github\.)?\w+\.").find(function)?;
    Some(domain.as_str())
}

/// The file that was being compiled: the outermost of the include chain. If that is a library's header, the project's
/// file that instantiated the template.
fn unit_of(
    includes: &[Frame],
    origins: &[Frame],
    named: Option<&Location>,
    wording: &Wording,
) -> Option<String> {
    let outermost = match includes.last() {
        Some(frame) => &frame.location,
        None => named?,
    };
    if !is_library_header(&outermost.file, wording) {
        return Some(outermost.file.clone());
    }
    let origin = origins.iter().rfind(|frame| frame.is_own)?;
    Some(origin.location.file.clone())
}

fn drop_excess(frames: &mut Vec<Frame>) {
    let mut kept = 0;
    frames.retain(|frame| {
        let has_room = kept < MOST_FRAMES || (frame.is_own && kept < 2 * MOST_FRAMES);
        if has_room {
            kept += 1;
        }
        has_room
    });
}

fn is_library_header(path: &str, wording: &Wording) -> bool {
    is_header(path) && wording.is_library(path)
}

/// Whether a path is a C or C++ header's. The standard library's headers have no extension.
pub fn is_header(path: &str) -> bool {
    const EXTENSIONS: [&str; 9] = ["h", "hh", "hpp", "hxx", "cuh", "inc", "inl", "ipp", "tcc"];
    match file_name(path).rsplit_once('.') {
        Some((_, extension)) => EXTENSIONS.contains(&extension),
        None => true,
    }
}

/// Makes the error's own place the first frame.
fn put_first(location: Location, line: u64, frames: &mut Vec<Frame>, wording: &Wording) {
    let is_same = |frame: &Frame| {
        frame.location.line == location.line && frame.location.file_name() == location.file_name()
    };
    let mut first = Frame {
        is_own: wording.is_own(&location.file),
        location: location.clone(),
        function: None,
        line,
        heading: None,
    };
    if let Some(position) = frames.iter().position(is_same) {
        first.function.clone_from(&frames[position].function);
        first.is_own &= frames[position].is_own;
        if position == 0 {
            frames.remove(0);
        }
    }
    frames.insert(0, first);
}

/// A part of a trace: one exception of a chain, or one thread.
#[derive(Default)]
struct TraceSection {
    heading: Option<String>,
    frames: Vec<Frame>,
    is_innermost_last: bool,
    /// Sections with a higher precedence come first.
    precedence: usize,
}

/// The sections of a trace that have frames, the most relevant first.
fn sections(lines: &[LogLine], wording: &Wording) -> Vec<TraceSection> {
    let mut sections = Vec::new();
    let mut section = TraceSection::default();
    let mut since_frame = 0;
    for (index, line) in lines.iter().enumerate() {
        if let Some(phrase) = wording.frame(&line.text) {
            if let Some(frame) = frame_of(phrase, line, &lines[since_frame..index], wording) {
                section.is_innermost_last = phrase.innermost_last;
                section.frames.push(frame);
                since_frame = index + 1;
            }
        } else if index > 0
            && let Some(next) = section_at(&line.text, index, wording)
        {
            sections.push(std::mem::replace(&mut section, next));
        }
    }
    sections.push(section);
    sections.retain(|section| !section.frames.is_empty());
    sections.sort_by_key(|section| std::cmp::Reverse(section.precedence));

    sections
}

/// The frames of all the stack traces in `lines`, each trace innermost first.
fn in_stacks(lines: &[LogLine], wording: &Wording) -> Vec<Frame> {
    let sections = sections(lines, wording);
    let has_several = sections.len() > 1;
    let mut frames = Vec::new();
    for mut section in sections {
        if section.is_innermost_last {
            section.frames.reverse();
        }
        if has_several {
            // The section printed first has no heading. If another is sorted above it, it takes the finding's first
            // line.
            if section.heading.is_none() && !frames.is_empty() {
                section.heading = lines.first().map(|line| heading_of(&line.text));
            }
            section.frames[0].heading = section.heading;
        }
        frames.append(&mut section.frames);
    }
    frames
}

/// The section that starts on the line at `index`, if one does.
fn section_at(text: &str, index: usize, wording: &Wording) -> Option<TraceSection> {
    // The last cause printed is the root of the others, and a handler's error outranks the one that it caught.
    let precedence = if wording.has(PhraseRole::CausedBy, text) || wording.follows_handled(text) {
        index
    } else if wording.is_trace_link(text) {
        0
    } else {
        wording.find(PhraseRole::Section, text)?.precedence.into()
    };
    Some(TraceSection {
        heading: Some(heading_of(text)),
        precedence,
        ..TraceSection::default()
    })
}

fn heading_of(text: &str) -> String {
    clip(text.trim().trim_end_matches(':'), LONGEST_NAME)
}

/// The frames of a chain of instantiations or includes, innermost first.
fn chain(lines: &[LogLine], role: PhraseRole, wording: &Wording) -> Vec<Frame> {
    let mut frames = Vec::new();
    let mut is_innermost_last = true;
    for line in lines {
        if let Some(phrase) = wording.find(role, &line.text)
            && let Some(mut frame) = frame_of(phrase, line, &[], wording)
        {
            // Only the path counts: the rest of the line is types, which may name any library.
            frame.is_own = wording.is_own(&frame.location.file);
            is_innermost_last &= phrase.innermost_last;
            frames.push(frame);
        }
    }
    if is_innermost_last {
        frames.reverse();
    }
    frames
}

/// The frame on `line`. Its function may be named in `above`, the lines since the previous frame.
fn frame_of(
    phrase: &Phrase,
    line: &LogLine,
    above: &[LogLine],
    wording: &Wording,
) -> Option<Frame> {
    let mut location = None;
    if phrase.pattern.names_a_place() {
        location = location_in(&phrase.pattern.groups(&line.text)?);
    }
    let spelled = || {
        let mut places = places::in_text(&line.text, wording).into_iter();
        places.find(|place| place.line.is_some())
    };
    let location = location.or_else(spelled)?;
    let mut function = None;
    if let Some(pattern) = &phrase.function {
        let mut lines = [line].into_iter().chain(above.iter().rev());
        let groups = lines.find_map(|line| pattern.groups(&line.text));
        let name = groups.as_ref().and_then(|groups| groups.get("function"));
        function = name.map(|name| clip(&symbols::tidy(name), LONGEST_NAME));
    }
    Some(Frame {
        is_own: !wording.is_library(&line.text) && wording.is_own(&location.file),
        location,
        function,
        line: line.at.line,
        heading: None,
    })
}
