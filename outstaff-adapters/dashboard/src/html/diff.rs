//! A unified diff, as files of numbered lines.

use maud::{Markup, PreEscaped, html};
use outstaff_core::text::{clip, printable};

use super::parts::{Tone, pill};
use super::syntax::Syntax;

/// The browser lays out only the blocks that are in view.
const BLOCK: usize = 50;

/// The most lines that a page shows, over all of its files.
const MOST_LINES: usize = 20_000;

/// The most characters of a line. Longer ones were written by a program.
const LONGEST_LINE: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Hunk,
    Kept,
    Added,
    Removed,
}

struct Line<'a> {
    kind: Kind,
    old: Option<u32>,
    new: Option<u32>,
    text: &'a str,
}

#[derive(Default)]
struct File<'a> {
    path: String,
    /// What happened to it besides its lines, such as a rename.
    notes: Vec<&'a str>,
    lines: Vec<Line<'a>>,
}

pub(crate) struct Diff<'a>(Vec<File<'a>>);

/// What a page adds to a diff that can be commented on: whatever goes under a line of a file as it is now.
pub(crate) type Annotations<'a> = &'a dyn Fn(&str, u32) -> Option<Markup>;

impl<'a> Diff<'a> {
    pub(crate) fn read(patch: &'a str) -> Self {
        let (mut files, mut old, mut new) = (Vec::<File<'_>>::new(), 0, 0);
        let next = |number: &mut u32| Some(std::mem::replace(number, number.saturating_add(1)));
        for line in patch.lines() {
            if let Some(names) = line.strip_prefix("diff --git ") {
                files.push(File { path: second_name(names), ..File::default() });
                continue;
            }
            let Some(file) = files.last_mut() else { continue };
            if let Some((ranges, context)) = line.strip_prefix("@@ -").and_then(|rest| rest.split_once(" @@")) {
                let start = |range: &str| range.split(',').next().and_then(|it| it.parse().ok()).unwrap_or(0);
                (old, new) = ranges.split_once(" +").map_or((0, 0), |(old, new)| (start(old), start(new)));
                file.lines.push(Line { kind: Kind::Hunk, old: None, new: None, text: context.trim() });
            } else if file.lines.is_empty() {
                file.take_header(line);
            } else {
                let (kind, old, new) = match line.as_bytes().first() {
                    Some(b'+') => (Kind::Added, None, next(&mut new)),
                    Some(b'-') => (Kind::Removed, next(&mut old), None),
                    Some(b' ') => (Kind::Kept, next(&mut old), next(&mut new)),
                    Some(_) => (Kind::Hunk, None, None),
                    None => continue,
                };
                file.lines.push(Line { kind, old, new, text: if kind == Kind::Hunk { line } else { &line[1..] } });
            }
        }
        Self(files)
    }

    /// Whether it shows this line of a file as it is now.
    pub(crate) fn shows(&self, path: &str, number: u32) -> bool {
        self.shown().any(|(file, lines)| file.path == path && lines.iter().any(|line| line.new == Some(number)))
    }

    fn shown(&self) -> impl Iterator<Item = (&File<'a>, &[Line<'a>])> {
        self.0.iter().scan(MOST_LINES, |room, file| {
            let lines = &file.lines[..file.lines.len().min(*room)];
            *room -= lines.len();
            Some((file, lines))
        })
    }

    pub(crate) fn render(&self, annotations: Option<Annotations<'_>>) -> Markup {
        html! {
            @if self.0.is_empty() { p.quiet { "It changes nothing." } }
            @for (file, lines) in self.shown() {
                details.file open[!lines.is_empty()] data-path=(file.path) {
                    summary {
                        bdi.path { (printable(&file.path)) }
                        @for note in &file.notes { (pill(Tone::Plain, printable(note))) }
                        span.tally {
                            span.plus { "+" (file.count(Kind::Added)) } " " span.minus { "−" (file.count(Kind::Removed)) }
                        }
                    }
                    @let first = lines.iter().find_map(|line| line.new);
                    @for block in lines.chunks(BLOCK) {
                        div.block.full[block.len() == BLOCK] {
                            @for line in block { (line.render(&file.path, annotations, line.new == first)) }
                        }
                    }
                    @if lines.len() < file.lines.len() {
                        p.quiet { "A page shows " (MOST_LINES) " lines. Fetch the branch to see the rest." }
                    }
                }
            }
        }
    }
}

impl<'a> File<'a> {
    fn take_header(&mut self, line: &'a str) {
        if let Some(name) = line.strip_prefix("rename to ") {
            self.path = unquoted(name);
        }
        self.notes.extend(match line.split_once(' ') {
            Some(("new", rest)) if rest.starts_with("file") => Some("new"),
            Some(("new", _)) => Some(line),
            Some(("deleted", _)) => Some("deleted"),
            Some(("Binary", _)) => Some("binary"),
            Some(("rename", rest)) if rest.starts_with("from") => Some(line),
            _ => None,
        });
    }

    fn count(&self, kind: Kind) -> usize {
        self.lines.iter().filter(|line| line.kind == kind).count()
    }
}

impl Line<'_> {
    /// One line of a file takes the Tab key; the arrows reach the others.
    fn render(&self, path: &str, annotations: Option<Annotations<'_>>, takes_tab: bool) -> Markup {
        let text = clip(self.text, LONGEST_LINE);
        let (text, mut code) = (printable(&text), String::new());
        match Syntax::of(path).filter(|_| self.kind != Kind::Hunk) {
            Some(syntax) => syntax.write(&text, &mut code),
            None => maud::Render::render_to(&*text, &mut code),
        }
        let class = match self.kind {
            Kind::Hunk => "line hunk",
            Kind::Kept => "line",
            Kind::Added => "line added",
            Kind::Removed => "line removed",
        };
        html! {
            div class=(class) {
                i { @if let Some(old) = self.old { (old) } }
                @match (self.new, annotations) {
                    (Some(new), Some(_)) => button tabindex=(if takes_tab { 0 } else { -1 }) title="Comment" { (new) },
                    (new, _) => i { @if let Some(new) = new { (new) } },
                }
                code { (PreEscaped(code)) }
            }
            @if let Some(added) = self.new.zip(annotations).and_then(|(new, under)| under(path, new)) { (added) }
        }
    }
}

/// The path in `a/PATH b/PATH`. The two are the same, and so of one length, unless a later line names a rename.
fn second_name(names: &str) -> String {
    let name = unquoted(names.get(names.len() / 2 + 1..).unwrap_or(names));
    name.strip_prefix("b/").map_or_else(|| name.clone(), str::to_owned)
}

/// Git writes an unusual name as a C string.
fn unquoted(name: &str) -> String {
    let Some(mut rest) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')).map(str::as_bytes) else {
        return name.to_owned();
    };
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b, c, ..] => (((a & 7) << 6) | ((b & 7) << 3) | (c & 7), 4),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (*byte, 2),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
